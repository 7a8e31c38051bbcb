package sources

import "time"

// Versions is what the Output of a group can do for a source that replaces its tables whole. Rows are
// told apart by when they were written. Streams are named as to Task.Member, and every effect is durable on return.
type Versions interface {
	// Mark returns a time after that of every row so far, and not after that of any to come.
	Mark(stream string) (time.Time, error)
	// Began is such a time for the start of this read, or of the one that it resumes.
	Began() time.Time
	// Vouched is such a time for the latest Checkpoint or complete read.
	Vouched() time.Time
	// Supersede is a Sweep, without a second read, of the rows from before since.
	// A table without a key loses them at once, however many they are, unless the version is empty.
	Supersede(stream string, since time.Time) error
	// Discard removes the rows written in a range, if the table has no key.
	Discard(stream string, written Range) error
}
