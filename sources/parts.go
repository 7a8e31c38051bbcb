package sources

import (
	"time"

	"tapdeck/sources/row"
)

// Parts divides a stream's rows into kinds that can be selected, such as activity types or apps. The zero value is all rows.
type Parts struct {
	// Names are the selected parts, such as activity type ids; nil is everything.
	// Coverage is kept per part, so a wider selection fetches only the addition.
	// A part "a/b" is a piece of the part "a", whose coverage holds for it too.
	Names []string
	// Only and Without tell the selection's rows from those of other parts in the table.
	Only    row.Match
	Without Prefixed
	// Remainder, if set, has the rows that last changed before the start read too: last of all, and by when they were
	// created, back to Windows.From. It is the part under which that coverage is kept. Names must then all be pieces of one.
	Remainder string
	// ShortLived is set if the vendor keeps some of the selected rows for a shorter time than others.
	ShortLived ShortLived
}

// Prefixed picks the rows whose Column starts with a text.
type Prefixed struct{ Column, Prefix string }

// ShortLived describes the rows that expire early. A backfill that takes days reads their oldest first.
type ShortLived struct {
	// What names them for the user, such as "Send Email, Visit Webpage".
	What string
	// Parts names them for the connector, even if Parts.Names is nil.
	Parts   []string
	KeptFor time.Duration
	// All means that no other rows are selected.
	All bool
}
