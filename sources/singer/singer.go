// Package singer runs any Singer tap as a source, and has what speaking Singer in either direction shares.
package singer

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/show"
	"tapdeck/sources"
)

// Connector is the source of type singer.
var Connector = sources.Connector{
	Type:      "singer",
	Defaults:  sources.Settings{Streams: []string{"*"}, Interval: time.Hour},
	Configure: configure,
}

// The flags by which taps take a catalog.
const catalogFlag, propertiesFlag = "--catalog", "--properties"

// tap is one configured program.
type tap struct {
	sources.Env
	command []string
	// dir is where it runs. configPath and catalogPath are the user's own files, or "".
	dir, configPath, catalogPath string
	// flag is how it takes a catalog, or "auto".
	flag string
	// access is as the config was read.
	access    string
	overrides overrides
	settings  sources.Settings
	// longestSilence is 0 for no limit.
	longestSilence time.Duration
}

func configure(keys sources.Options, settings sources.Settings) sources.Opener {
	file := func(key string) string {
		path := keys.Path(key)
		if path != "" {
			path, _ = filepath.Abs(path)
		}
		return path
	}
	t := tap{
		command: keys.List("command"), dir: keys.Dir(), configPath: file("config"), catalogPath: file("catalog"),
		flag:      keys.Choice("catalog_flag", "auto", catalogFlag, propertiesFlag),
		overrides: readOverrides(keys), settings: settings, longestSilence: keys.Duration("request_timeout", 0, time.Millisecond),
	}
	for _, key := range []string{certs.CAFile, certs.ClientCert, certs.ClientKey} {
		if keys.Text(key) != "" {
			keys.Reject(key, "cannot reach a tap, which makes its own connections; use the tap's own config, or a variable that it reads, such as REQUESTS_CA_BUNDLE")
		}
	}
	if t.command == nil {
		keys.Reject("command", "is required: the tap and its arguments, as a list")
	} else {
		t.access = t.describeAccess()
	}
	return t.open
}

// argument is a word of the command. Its flag is what precedes its =, or else the flag before it, or "".
type argument struct{ word, flag, value string }

func (t tap) arguments() (all []argument) {
	for i, word := range t.command[1:] {
		a := argument{word: word, value: word}
		if flag, value, joined := strings.Cut(word, "="); joined {
			a.flag, a.value = flag, value
		} else if strings.HasPrefix(t.command[i], "-") {
			a.flag = t.command[i]
		}
		all = append(all, a)
	}
	return all
}

// path resolves a path as the tap would.
func (t tap) path(given string) string {
	if filepath.IsAbs(given) {
		return given
	}
	return filepath.Join(t.dir, given)
}

func (t tap) readConfig() []byte {
	config, _ := os.ReadFile(t.configPath) // The tap reports a config that it cannot read.
	return config
}

func (t tap) open(env sources.Env) sources.Source {
	t.Env = env
	return sources.Source{
		Now:   func() time.Time { return env.Clock.Now() },
		Check: t.check, Access: t.access, Recognize: t.recognize,
		Streams: []sources.Stream{{
			Name: "*", Doc: "The streams of a Singer tap.", Kind: sources.Cursor, Members: t.members,
			Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) {
				return sources.Plan{SelectionHash: t.selectionHash()}, nil
			},
			Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
				return sources.Outcome{}, t.read(ctx, task)
			},
		}},
	}
}

func (t tap) members(ctx context.Context, w sources.Watcher) (streams []sources.Stream, err error) {
	c, err := t.catalog(ctx, w)
	known := t.recallTables(c)
	for _, e := range c.Streams {
		streams = append(streams, declare(known.nameOf(e), e.Name(), e.Schema, e.key()))
	}
	return streams, err
}

func (t tap) check(ctx context.Context, w sources.Watcher, _ []sources.Stream) []sources.Finding {
	streams, err := t.members(ctx, w)
	return []sources.Finding{{Subject: "discovery", Detail: show.Plural(int64(len(streams)), "stream"), Err: err}}
}
