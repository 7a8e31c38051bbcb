version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: main → ui → sync → storage → sources → internal.
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - { pkg: tapdeck/sources, desc: the ground floor imports nothing above it }
            - { pkg: tapdeck/storage, desc: the ground floor imports nothing above it }
            - { pkg: tapdeck/sync, desc: the ground floor imports nothing above it }
            - { pkg: tapdeck/ui, desc: the ground floor imports nothing above it }
        sources:
          files: ["${base-path}/sources/**", "!$test"]
          deny:
            - { pkg: tapdeck/storage, desc: connectors know no SQL }
            - { pkg: tapdeck/sync, desc: connectors know no engine }
            - { pkg: tapdeck/ui, desc: connectors know no screen }
        storage:
          files: ["${base-path}/storage/**", "!$test"]
          deny:
            - { pkg: tapdeck/sync, desc: the engine imports storage }
            - { pkg: tapdeck/ui, desc: storage knows no screen }
        sync:
          files: ["${base-path}/sync/**", "!$test"]
          deny:
            - { pkg: tapdeck/ui, desc: the screen pulls snapshots }
        plan:
          files: ["**/sync/internal/plan/**", "!$test"]
          list-mode: strict
          allow: [cmp, encoding/json, fmt, maps, math, slices, strings, time, tapdeck/internal/problem, tapdeck/internal/span, tapdeck/sources$, tapdeck/sources/row]
        engine-parts:
          files: ["**/sync/internal/**", "!$test"]
          deny:
            - { pkg: tapdeck/sync$, desc: no part points back to the engine }
        no-vendor:
          files: ["${base-path}/storage/**", "${base-path}/sync/**", "${base-path}/ui/**", "**/sources/config/**", "!**/ui/cli/**", "!**/ui/internal/demo/**", "!$test"]
          deny:
            - { pkg: tapdeck/sources/marketo, desc: only cli names a connector }
            - { pkg: tapdeck/sources/pendo, desc: only cli names a connector }
            - { pkg: tapdeck/sources/rest, desc: only cli names a connector }
        no-singer:
          files: ["${base-path}/storage/**", "${base-path}/sync/**", "${base-path}/ui/**", "**/sources/config/**", "!**/ui/cli/**", "!**/sync/tap/**", "!$test"]
          deny:
            - { pkg: tapdeck/sources/singer, desc: only cli and the Singer sink know Singer }
        screen:
          files: ["${base-path}/ui/**", "!**/ui/cli/**", "!$test"]
          deny:
            - { pkg: tapdeck/ui/cli, desc: only main imports cli }
        views:
          files: ["**/ui/internal/**", "!$test"]
          deny:
            - { pkg: tapdeck/ui$, desc: a view knows its host by an interface }
            - { pkg: tapdeck/ui/internal/streams, desc: no view imports another }
            - { pkg: tapdeck/ui/internal/limits, desc: no view imports another }
            - { pkg: tapdeck/ui/internal/requests, desc: no view imports another }
            - { pkg: tapdeck/ui/internal/explore, desc: no view imports another }
            - { pkg: tapdeck/ui/internal/extract, desc: no view imports another }
            - { pkg: tapdeck/ui/internal/answerview, desc: no view imports another }
        unsafe:
          files: ["$all", "!**/storage/internal/sqlite/**", "!**/*_windows.go", "!**/sim/**", "!$test"]
          deny:
            - { pkg: unsafe, desc: it stays beside the C in storage/internal/sqlite }
            - { pkg: reflect, desc: it stays beside the C in storage/internal/sqlite }
        simulators:
          files: ["**/sim/**"]
          list-mode: lax
          allow: [tapdeck/internal/clock, tapdeck/internal/people, tapdeck/sources/marketo/sim, tapdeck/sources/pendo/sim]
          deny:
            - { pkg: tapdeck/, desc: a simulator shares no code with the client that it checks }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tapdeck]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
