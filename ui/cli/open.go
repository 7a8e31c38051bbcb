package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	gosync "sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/logs"
	"tapdeck/internal/recipes"
	"tapdeck/internal/ring"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui"
)

// fileOrNothing takes a word that names no file for a mistyped command.
func fileOrNothing(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if info, err := os.Stat(args[0]); (err == nil && !info.IsDir()) || strings.ContainsAny(args[0], `./\`) {
		if len(args) > 1 {
			return fmt.Errorf("tapdeck opens one file, and a command takes it as --db %s", args[0])
		}
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %.60q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("there is no command or file %.60q", args[0])
}

// openFile shows any SQLite file until the user quits. It needs no config, makes no call and writes nothing. why goes in the log.
func openFile(ctx context.Context, p *program, path, why string) error {
	defer storage.LeaveUntouched(path)()
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return usagef("there is no file %s; check the name", path)
	case err == nil && info.IsDir():
		return usagef("%s is a folder; name a SQLite file", path)
	}
	if _, err := query.SavedQueries(path); errors.Is(err, storage.ErrForeign) {
		return usagef("%s is not a SQLite file; tapdeck import loads a CSV, TSV or xlsx into one", path)
	} else if err != nil {
		return fileError(err)
	}
	if !p.onTerminal() {
		return usagef("the app needs a terminal; in scripts use `tapdeck query --db %s`", path)
	}
	lines := ring.New[logs.Entry](keptOnScreen)
	log := slog.New(logs.NewHandler(slog.LevelDebug, lines.Add))
	for line := range strings.Lines("Open read-only: 6 has the answers, and 4 the tables.\n" + why) {
		log.Info(strings.TrimSpace(line))
	}
	streams := &storedStreams{path: path, log: log}
	streams.read(p)
	following, stop := context.WithCancel(ctx)
	var follower gosync.WaitGroup
	defer follower.Wait()
	defer stop()
	follower.Go(func() {
		for wake.Awaits(time.After(time.Second), following.Done()) {
			streams.read(p)
		}
	})
	var ready []recipes.Recipe
	if len(streams.latest()) > 0 {
		ready = recipesNaming(sourcesIn(ctx, path))
	}
	err := ui.Run(ctx, ui.Options{
		Stored: func() sync.Snapshot { return sync.Snapshot{Now: p.Clock.Now(), Streams: streams.latest()} },
		Logs:   lines, Requests: ring.New[sources.Request](1), Database: path, Size: streams.size.Load,
		Recipes: ready, Timezone: query.ZoneOf(path), Inputs: p.inputs(path),
	})
	return cmp.Or(err, ctx.Err())
}

// storedStreams follows what a file says of its streams, so that the screen never waits for the file.
type storedStreams struct {
	path    string
	log     *slog.Logger
	streams atomic.Pointer[[]sync.StreamStatus]
	size    atomic.Int64
	// seen is the file's stamp when it was last read.
	seen string
}

func (s *storedStreams) latest() []sync.StreamStatus {
	if streams := s.streams.Load(); streams != nil {
		return *streams
	}
	return nil
}

// read does nothing while the file is as it was.
func (s *storedStreams) read(p *program) {
	size, stamp := storage.Stat(s.path)
	if stamp == s.seen {
		return
	}
	s.size.Store(size)
	switch snapshot, err := p.stored(s.path); {
	case errors.Is(err, storage.ErrUnavailable):
		return
	case err == nil:
		s.streams.Store(new(slices.DeleteFunc(snapshot.Streams, func(s sync.StreamStatus) bool { return storage.IsExtract(s.Name) })))
	case !errors.Is(err, storage.ErrForeign) && !errors.Is(err, fs.ErrNotExist):
		s.log.Warn(err.Error())
	}
	s.seen = stamp
}

// configMark stands for a config in the file, without giving away its path.
func configMark(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(cmp.Or(resolved, absolute))))
}

// mayFill reports that the file which --db names is the config's own, is new, or was last filled by this config from the same accounts.
func mayFill(cfg *config.Config) bool {
	if own, _ := config.DatabaseOf(cfg.Path); sameFile(own, cfg.Database) {
		return true
	}
	defer storage.LeaveUntouched(cfg.Database)()
	saved, err := storage.Inspect(cfg.Database)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	books := slices.Collect(maps.Values(saved.Bookmarks))
	filled := len(books) == 0
	for _, s := range cfg.Sources {
		if !slices.ContainsFunc(books, func(b storage.Bookmark) bool { return b.Source == s.Name }) {
			continue
		}
		source, noted := s.Open(sources.Env{}), sources.Recall(sources.NewScratch(saved.Memory[s.Name]), settingsMemory, notedSettings{})
		moved, err := storage.Moved(cfg.Database, s.Name, source.Host)
		if err != nil || moved || !sync.ReachedAsBefore(saved, s.Name, source) || (noted.Config != "" && noted.Config != configMark(cfg.Path)) {
			return false
		}
		filled = true
	}
	return filled
}
