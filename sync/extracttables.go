package sync

import (
	"fmt"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// An extract never writes to the sync's table. It fills one of its own, into which it first copies what the sync has of its range and selection.

// extractTable is where the extracts with a plan keep a stream's rows. Each choice of fields has its own, so that no row lacks one.
func extractTable(synced storage.Table, ahead sources.Plan) storage.Table {
	synced.Extract = true
	if synced.Stream.Kind == sources.Windowed && narrowsFields(ahead) {
		var fields []string
		for _, c := range ahead.Columns {
			fields = append(fields, c.Name)
		}
		slices.Sort(fields)
		synced.Suffix = fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(strings.Join(fields, ","))))
	}
	return synced
}

func narrowsFields(ahead sources.Plan) bool { return ahead.Offered != nil && ahead.Selection != "" }

// extractTables are those of one source that a run has used. They are safe for concurrent use.
type extractTables struct {
	saved  storage.Saved
	writer *commit.Writer
	clock  clock.Clock

	mu     sync.Mutex
	opened map[string]*commit.Tables
}

func (x *extractTables) open(table storage.Table, log *slog.Logger) (*commit.Tables, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.opened[table.Name()] == nil {
		tables, err := x.writer.Tables(table, x.saved, x.clock, log)
		if err != nil {
			return nil, err
		}
		if x.opened == nil {
			x.opened = map[string]*commit.Tables{}
		}
		x.opened[table.Name()] = tables
	}
	return x.opened[table.Name()], nil
}

// stored gives a copy of a table's bookmark, and its size.
func (x *extractTables) stored(table string) (*plan.Bookmark, int64, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if tables := x.opened[table]; tables != nil {
		return tables.Bookmark().Clone(), tables.Own.Rows.Load(), nil
	}
	return storedIn(x.saved, table)
}
