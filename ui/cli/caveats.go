package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

// resultCaveats are the reasons not to take a result at its word.
func resultCaveats(result *query.Result, now time.Time) []string {
	return slices.Concat(result.Warnings, incomplete(result.Tables, result.Saved, now))
}

// incomplete warns of those of the tables that were read whose streams are not complete.
func incomplete(read []string, readSaved func() (storage.Saved, []string, error), now time.Time) (warnings []string) {
	saved, tables, err := readSaved()
	var snapshot sync.Snapshot
	if err == nil {
		snapshot, err = sync.Stored(saved, now)
	}
	if err != nil {
		return append(warnings, fmt.Sprintf("cannot tell whether %.200s is complete: %v", strings.Join(read, ", "), err))
	}
	for _, table := range tables {
		at := slices.IndexFunc(snapshot.Streams, func(s sync.StreamStatus) bool { return s.Name == table })
		if at < 0 {
			at, snapshot.Streams = len(snapshot.Streams), append(snapshot.Streams, sync.StreamStatus{Name: table, State: sync.Stopped})
		}
		snapshot.Streams[at].Edited = cmp.Or(saved.Edited[table], snapshot.Streams[at].Edited)
	}
	for _, sentence := range wording.Incomplete(snapshot.Streams, tables) {
		warnings = append(warnings, sentence+"; see `tapdeck status`")
	}
	return warnings
}

func warn(log *slog.Logger, warnings []string) {
	for _, warning := range warnings {
		log.Warn(warning)
	}
}

// missingTable says which stream would fill an unknown table. It needs no config.
func missingTable(ctx context.Context, path string, err error) error {
	unknown, ok := errors.AsType[*query.UnknownTableError](err)
	if !ok {
		return err
	}
	var offered []sync.StreamStatus
	for _, connector := range connectors {
		names := sourcesOf(ctx, path, connector)
		if len(names) == 0 {
			names = []string{connector.Type}
		}
		for _, source := range names {
			for _, s := range fixedStreams(connector) {
				offered = append(offered, sync.StreamStatus{Name: source + "_" + s.Name, Source: source})
			}
		}
	}
	return wording.MissingTable(err, offered, func(s sync.StreamStatus) string {
		stream := sources.Stream{Name: strings.TrimPrefix(s.Name, s.Source+"_")}
		next := fmt.Sprintf("list %s under sources.%s.streams in the config, and sync", stream.Name, s.Source)
		extract := storage.Table{Source: s.Source, Stream: stream, Extract: true}.Name()
		if at := slices.IndexFunc(unknown.Known, func(name string) bool { return strings.HasPrefix(name, extract) }); at >= 0 {
			return fmt.Sprintf("what extracts have fetched is in %s; for the whole table, %s", unknown.Known[at], next)
		}
		return "that stream is off, or not read yet; " + next
	})
}
