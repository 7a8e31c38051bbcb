package sources

import (
	"time"

	"tapdeck/internal/span"
)

// Versions is what the Output of a group (see Stream.Members) can do for a source that replaces its tables whole, or
// sends rows again. Rows are told apart by when they were written. Streams are named as to Task.Member, and every
// effect is durable on return.
type Versions interface {
	// Mark returns a time after that of every row so far, and not after that of any to come.
	Mark(stream string) (time.Time, error)
	// Began is such a time for the start of this read, or of the one that it resumes.
	Began() time.Time
	// Checkpointed is such a time for the latest Checkpoint or complete read.
	Checkpointed() time.Time
	// Supersede is a Sweep, without a second read, of the rows from before since.
	// A table without a key loses them at once, however many they are, unless the version is empty.
	Supersede(stream string, since time.Time) error
	// Replace is Supersede for rows that only seem to be all. A large loss waits for the user even without a key.
	Replace(stream string, since time.Time) error
	// Discard removes the rows written in a range, if the table has no key.
	Discard(stream string, written span.Range) error
	// DropRepeated removes the older copy of each row that has come again, if the table has no key.
	DropRepeated(stream string, which Repeats) error
}

// Repeats says which stored rows of a table without a key the source may have sent again.
type Repeats struct {
	// Since is when the rows began that may repeat older ones.
	Since time.Time `json:"since,omitzero"`
	// Written is when the older ones were stored.
	Written span.Ranges `json:"written,omitempty"`
	// Cursor, if set, is a field from whose last value a read resumes. Rows of that value come again, whenever they were stored.
	Cursor string `json:"cursor,omitempty"`
}
