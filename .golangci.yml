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
    # Imports run one way: cli → ui → sync → storage → sources.
    depguard:
      rules:
        sources:
          files: ["**/sources/**", "!$test"]
          deny:
            - { pkg: tapdeck/storage, desc: connectors know no SQL }
            - { pkg: tapdeck/sync, desc: connectors know no engine }
            - { pkg: tapdeck/ui, desc: connectors know no screen }
            - { pkg: tapdeck/internal/cli, desc: only main imports cli }
        storage:
          files: ["**/storage/**", "!$test"]
          deny:
            - { pkg: tapdeck/sync, desc: the engine imports storage }
            - { pkg: tapdeck/ui, desc: storage knows no screen }
            - { pkg: tapdeck/internal/cli, desc: only main imports cli }
        sync:
          files: ["**/sync/**", "!$test"]
          deny:
            - { pkg: tapdeck/ui, desc: the screen pulls snapshots }
            - { pkg: tapdeck/internal/cli, desc: only main imports cli }
        no-vendor:
          files: ["**/storage/**", "**/sync/**", "**/ui/**", "**/internal/config/**", "!$test"]
          deny:
            - { pkg: tapdeck/sources/marketo, desc: only cli names a connector }
            - { pkg: tapdeck/sources/pendo, desc: only cli names a connector }
            - { pkg: tapdeck/sources/singer, desc: only cli names a connector }
        ui:
          files: ["**/ui/**", "!$test"]
          deny:
            - { pkg: tapdeck/internal/cli, desc: only main imports cli }
            - { pkg: tapdeck/internal/config, desc: cli hands the screen what it needs }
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
