package sources

import (
	"errors"
	"time"

	"tapdeck/sources/row"
)

// RowCount is how many rows a source has in a scope, by its own count.
type RowCount struct {
	// Scope picks the stored rows to compare it with. Its Window is empty for a stream that is not windowed.
	row.Scope
	Rows int64
	// Sums are those of Stream.Sums over the same rows.
	Sums []int64
	// Slack is how far a sum may be off, as one that was added up in floats is.
	Slack int64
	// ByKey means that the connector has looked each row up itself, through Holdings.Lacks, and
	// Missing of them are not stored. The file then agrees if none is, whatever else it holds.
	ByKey   bool
	Missing int64
}

// Counting says how a windowed stream is counted.
type Counting struct {
	// Unsettled is how long the vendor may add or change rows. Passes compare that much of the past, and read again what differs.
	Unsettled time.Duration
	// Weekly is how much of the past is compared once a week, for changes that are rarer.
	Weekly time.Duration
	// Every is the least time between two such comparisons, or zero for every pass.
	Every time.Duration
	// Longest is the most that one call of Count is given, by default Sizing.Longest.
	Longest time.Duration
}

// StoredRows is what the file has of a stream, for Stream.Count and Stream.Revise.
type StoredRows interface {
	// Rows counts the live rows in scope.
	Rows(row.Scope) (int64, error)
	// Lacks returns the keys, of a stream with a key of one column, that no stored row has.
	Lacks(keys []string) ([]string, error)
	// Keys returns the next live rows' keys in order, for a stream with a key of one column. The first come after "".
	Keys(after string, most int) ([]string, error)
}

// ErrUncountable is wrapped by the error of a Count that the source refuses, or answers with nonsense.
var ErrUncountable = errors.New("cannot be counted")
