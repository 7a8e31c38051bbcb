package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync"
)

// program is what every command of one invocation shares: its I/O, its config and its file.
type program struct {
	System
	configFlag, dbFlag string
	// log goes to stderr. A command may replace it.
	log *slog.Logger
	// logIsRead means that a program may read the log, even from a terminal.
	logIsRead bool
	// command is the one being run, for `_runs`.
	command string
}

func (p *program) onTerminal() bool { return isTerminal(p.In) && isTerminal(p.Out) }

// loadConfig finds and reads the config, with --db in place of its database.
func (p *program) loadConfig() (*config.Config, error) {
	path, err := config.Find(p.configFlag)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(path, connectors)
	if err == nil && p.dbFlag != "" {
		cfg.Database = p.dbFlag
	}
	return cfg, err
}

func (p *program) completeStreams(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, err := p.loadConfig(); err == nil {
		for _, s := range cfg.Sources {
			for _, stream := range s.Open(sources.Env{}).Streams {
				names = append(names, s.Name+"_"+stream.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// sourceNames are the usual ones and the config's, if there is one that can be read: an import needs none.
func (p *program) sourceNames() (names []string) {
	for _, connector := range connectors {
		names = append(names, connector.Type)
	}
	if path, err := config.Find(p.configFlag); err == nil {
		if cfg, err := config.Load(path, connectors); err == nil {
			for _, source := range cfg.Sources {
				names = append(names, source.Name)
			}
		}
	}
	return names
}

// databasePath serves the commands that only read the file, and so need no credentials.
func (p *program) databasePath() (string, error) {
	if p.dbFlag != "" {
		return p.dbFlag, nil
	}
	path, err := config.Find(p.configFlag)
	if errors.Is(err, config.ErrNoConfig) {
		return "", usagef("there is no config to name the database; give it with --db, as in --db %s", demoDatabase)
	} else if err != nil {
		return "", err
	}
	return config.DatabaseOf(path)
}

// stored is what a file says of its streams. It creates no file.
func (p *program) stored(path string) (sync.Snapshot, error) {
	saved, err := storage.Inspect(path)
	if err != nil {
		return sync.Snapshot{}, fileError(err)
	}
	return sync.Stored(saved, p.Clock.Now())
}

// zoneFor is the zone of typed days for the commands that need no config. It is the config's,
// unless --db names a file that is not that config's and that knows its own.
func (p *program) zoneFor(database string) (*time.Location, error) {
	path, err := config.Find(p.configFlag)
	var own string
	if err == nil {
		own, err = config.DatabaseOf(path)
	}
	if err != nil {
		return cmp.Or(query.ZoneOf(database), time.UTC), nil //nolint:nilerr // With --db, no config is needed.
	}
	configured, err := config.TimezoneOf(path)
	if p.dbFlag == "" || p.configFlag != "" || sameFile(own, database) {
		return configured, err
	}
	return cmp.Or(query.ZoneOf(database), configured, time.UTC), nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// inputs are what no output of this run may replace. The config counts even where --db makes it needless.
func (p *program) inputs(database string, others ...string) query.Inputs {
	path, _ := config.Find(p.configFlag)
	in := query.Inputs{Databases: []string{database}, Config: path, Others: append(config.FilesOf(path), others...)}
	if configured, _ := config.DatabaseOf(path); configured != "" {
		in.Databases = append(in.Databases, configured)
	}
	if stdin, isFile := fileOf(p.In); isFile {
		in.Others = append(in.Others, stdin.Name())
	}
	return in
}
