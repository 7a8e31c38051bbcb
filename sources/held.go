package sources

import "tapdeck/internal/span"

// Held is what the file holds of a windowed stream, for another stream that is looked up by its values.
type Held struct {
	// Covered is the time that is complete for Parts, which are those of the latest pass, and for Fields.
	Covered       span.Ranges
	Parts, Fields []string
	Rows          int64
	// Page returns some rows as text, with nulls empty. It is nil in an estimate.
	Page func(HeldPage) ([][]string, error)
}

// HeldPage asks for the next live rows in order of key.
type HeldPage struct {
	// Fields must begin with the key, and After is its value in the last row so far.
	Fields []string
	After  string
	Most   int
	// Time, if set, is a field that must lie in Window. A row that has no time is in every window.
	Time   string
	Window span.Range
}
