package sources

import (
	"encoding/json"
	"errors"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources/row"
)

// CountRequest is one call of Stream.Count. Its fields are as in Task, unless they say otherwise.
type CountRequest struct {
	// Window is empty for a stream that is not windowed.
	Window span.Range
	Parts  []string
	// Position is a Cursor stream's last one.
	Position  json.RawMessage
	Plan      Plan
	Stored    StoredRows
	Forgotten func(field, value string) bool
	Watcher   Watcher
	// Locate means that what differs will be read again, so that finer pieces are worth their cost.
	Locate bool
	// ChangesFrom is as in WindowedTask.
	ChangesFrom time.Time
	// ExpectedBytes is what counting the window should take of a Metered stream's quota, or 0.
	ExpectedBytes int64
}

// RowCount is how many rows a source has in a scope, by its own count.
type RowCount struct {
	// Scope picks the stored rows to compare it with. Its Window is empty for a stream that is not windowed.
	row.Scope
	Rows int64
	// Sums are those of Stream.Sums over the same rows.
	Sums []int64
	// Slack is how far a sum may be off, as one that was added up in floats is.
	Slack int64
	// ByKey means that the connector has looked each row up itself, through StoredRows.Lacks, and
	// Missing of them are not stored. The file then agrees if none is, whatever else it holds.
	ByKey   bool
	Missing int64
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
