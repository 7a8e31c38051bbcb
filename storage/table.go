package storage

import (
	"encoding/json"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Table is a stream's table as the engine wants it.
type Table struct {
	// Source is the source's name in the config.
	Source string
	Stream sources.Stream
	// Columns are wanted besides the stream's declared ones.
	Columns []row.Column
	Views   []sources.View
	// Deletes is the stream whose DeletedBy or MergedBy names this one, if any.
	Deletes *sources.Stream
	// Exclude are the fields that are never stored.
	Exclude sources.Exclusion
	// Echoes are those of all the source's streams, by name, since an exclusion also holds for streams that are off.
	Echoes map[string]*sources.Echo
	// History bounds the versions that are kept of its rows.
	History sources.History
	// Selection, if known, changes whenever the config asks for other rows. Rows that such a change brings in are not dated as new.
	Selection string
	// Extract is set for the table in which extracts keep the stream's rows. Suffix tells apart several of them.
	Extract bool
	Suffix  string
}

// extractPrefix begins with an underscore, as no stream's or imported table can.
const extractPrefix = "_extract_"

// Name is the table's name. Unless it is an extract's, that is also the stream's full name.
func (t Table) Name() string {
	if t.Extract {
		return extractPrefix + t.Source + "_" + t.Stream.Name + t.Suffix
	}
	return t.Source + "_" + t.Stream.Name
}

// IsExtract reports whether a table holds what extracts have fetched.
func IsExtract(table string) bool { return strings.HasPrefix(table, extractPrefix) }

// Change is what a write did to a table.
type Change struct {
	// Rows is the number of rows in the table afterwards.
	Rows int64
	// Removed counts the rows that were removed.
	Removed int64
	// Columns are the table's. They are given by Define, and by a Write that adds to them.
	Columns []string
	// NewColumns were added to a table that already existed.
	NewColumns []string
	// KeyIgnored means that a key is declared for a table that was made without one.
	KeyIgnored bool
	// Warnings are for the user: a view of theirs that stands in the way, or one of our own tables that was made again.
	Warnings []string
}

// Bookmark is a stream's row in `_bookmarks`, with its rows in `_coverage`.
type Bookmark struct {
	Stream, Source string
	// State is the engine's own record.
	State json.RawMessage
	// Held are the ranges that the table holds completely.
	Held      span.Ranges
	UpdatedAt time.Time
	// Selection is what Held holds for, or "" for everything.
	Selection string
}

// Saved is what a file remembers of earlier runs.
type Saved struct {
	// Bookmarks and Rows are keyed by the stream's full name.
	Bookmarks map[string]Bookmark
	Rows      map[string]int64
	// Edited says, by table, what was done to it by hand that its bookmark does not yet allow for.
	Edited map[string]string
	// History has the tables with versions. Only Inspect gives it.
	History map[string]HistorySize
	// Memory is keyed by source and then by the source's own key.
	Memory map[string]map[string]json.RawMessage
	// Usage is the vendors' own counts for the latest days, by source.
	Usage map[string][]sources.DayUsage
}
