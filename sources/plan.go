package sources

import (
	"cmp"
	"context"
	"time"

	"tapdeck/sources/row"
)

// Plan is what a stream's Prepare learned about the pass ahead. Every field is optional.
type Plan struct {
	// Columns are those that the account describes, beyond the declared ones.
	Columns []row.Column
	// Offered, if the selection can narrow Columns, are all that the account describes. They shape no table.
	Offered []row.Column
	// Closed means that reads bring no fields but the declared ones and Columns. When Columns gains one, all is read again to fill it.
	Closed bool
	Views  []View
	// Note is a standing remark for the user, such as an unusual cost.
	Note string
	// Skipped means that the stream has nothing to read here, for the reason in Note, and would fail if it were named.
	Skipped bool
	// Selection says in the config's words how it narrows the stream, such as
	// "activity_types: Click Email". It is empty if nothing is left out.
	Selection string
	// SelectionHash stands for settings that may pick rows in ways that the rows do not show, such as a request's parameters.
	// A row that was last read under other settings is neither swept nor counted.
	SelectionHash string

	// Windows is for a Windowed stream.
	Windows Windows
	// Parts is for a stream whose selection picks some kinds of row.
	Parts Parts
	// Metered is for a stream whose reads are charged by the byte.
	Metered Metered
}

// WithDefaults fills in what a connector has left out: one window at a time, of a day at most, that can shrink to a minute.
func (p Plan) WithDefaults() Plan {
	size := &p.Windows.Size
	size.Align = max(size.Align, time.Second)
	size.Longest = max(cmp.Or(max(size.Longest, 0), 24*time.Hour), size.Shortest, size.Align)
	size.Shortest = max(cmp.Or(size.Shortest, min(time.Minute, size.Longest)), size.Align)
	p.Metered.Probe = cmp.Or(p.Metered.Probe, size.Longest)
	if p.Windows.Slots == nil || p.Windows.Slots.isEmpty() {
		p.Windows.Slots = NewSlots(1, "Waiting for another window to finish")
	}
	return p
}

// View declares a view that spreads a JSON column of the stream into columns.
type View struct {
	// Name is turned to snake_case and given the source's prefix.
	Name string
	// Keep are the stream's columns to show as they are. The view shows
	// KeyAs in place of the stream's key column, if set.
	Keep  []string
	KeyAs string
	// JSON is the column to spread: an object or, with Each, an array of
	// objects that gives one row for each.
	JSON string
	Each bool
	// Fields are the object's members to show.
	Fields []row.Column
	// Only, if its Column is set, picks the rows.
	Only row.Match
	// Emails, if set, asks for the addresses of some of the people that the rows name, for an extract of the view.
	Emails func(ctx context.Context, w Watcher, ids []string) (map[string]string, error)
}
