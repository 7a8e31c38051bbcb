// Package row turns values into typed rows, and hands them on in batches.
package row

import "slices"

// Type is what a column's values should be. One that is not is kept as sent.
type Type string

// The column types.
const (
	// Any keeps whichever type each value arrives in.
	Any     Type = "any"
	Text    Type = "text"
	Integer Type = "integer"
	// Number is a decimal; whole values stay exact integers.
	Number  Type = "number"
	Boolean Type = "boolean"
	// Time is UTC text in SecondsLayout, TimeMillis in MillisLayout and TimeMicros in MicrosLayout.
	Time       Type = "time"
	TimeMillis Type = "time_ms"
	TimeMicros Type = "time_us"
	// Date is YYYY-MM-DD, in no time zone.
	Date Type = "date"
	// JSON is an object or array, as text.
	JSON Type = "json"
	// List is an array. It is for Column.Declared only.
	List Type = "list"
)

// The stored forms of times. One width per column makes text order time order.
const (
	SecondsLayout = "2006-01-02T15:04:05Z"
	MillisLayout  = "2006-01-02T15:04:05.000Z"
	MicrosLayout  = "2006-01-02T15:04:05.000000Z"
)

// Layout returns the stored form of a time type, or "" for any other type.
func (t Type) Layout() string {
	switch t {
	case Time:
		return SecondsLayout
	case TimeMillis:
		return MillisLayout
	case TimeMicros:
		return MicrosLayout
	default:
		return ""
	}
}

// DerivedKey is the column for a key that a connector makes because the API has none.
const DerivedKey = "_key"

// Column is one field of a stream.
type Column struct {
	// Name is the API's spelling, or a dotted path if flattened.
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Declared is what the source claims for a column of type Any, which its values may belie.
	// Only a sink that must name one type heeds it.
	Declared Type `json:"-"`
}

// NamesOf lists the columns' names, in order.
func NamesOf(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// MergeColumns keeps the first column of each name.
func MergeColumns(lists ...[]Column) (merged []Column) {
	seen := map[string]bool{}
	for _, c := range slices.Concat(lists...) {
		if !seen[c.Name] {
			seen[c.Name], merged = true, append(merged, c)
		}
	}
	return merged
}
