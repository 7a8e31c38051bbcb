package sources

import (
	"time"

	"tapdeck/internal/span"
)

// Repeats says which stored rows of a table without a key the source may have sent again.
type Repeats struct {
	// Since is when the rows began that may repeat older ones.
	Since time.Time `json:"since,omitzero"`
	// Written is when the older ones were stored.
	Written span.Ranges `json:"written,omitempty"`
	// Cursor, if set, is a field from whose last value a read resumes. Rows of that value come again, whenever they were stored.
	Cursor string `json:"cursor,omitempty"`
}

// Appender is what the Output of a group can do for its tables without a key.
type Appender interface {
	// DropRepeated removes the older copy of each such row that has come again. That is durable on return.
	DropRepeated(stream string, which Repeats) error
}
