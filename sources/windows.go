package sources

import (
	"time"

	"tapdeck/internal/span"
)

// Windows says how a Windowed stream's time is divided into reads. Every field is optional.
type Windows struct {
	Size Sizing
	// Slots caps the windows that are read at once, across all streams that share it.
	Slots *Slots
	// Lag is how long rows may take to appear or settle.
	Lag time.Duration
	// Lookback is read again at most once a day.
	Lookback time.Duration
	// ReadAllAgain is for a stream that cannot ask what changed: each round
	// reads the whole range once more.
	ReadAllAgain bool
	// From, if set and earlier, replaces the configured start.
	From time.Time
	// FromIsOldest means that From only dates the oldest row, so an extract that has a start of its own needs nothing earlier.
	FromIsOldest bool
	Counting     Counting
}

// Sizing bounds the length of windows.
type Sizing struct {
	// Shortest is where halving stops; Longest is never exceeded.
	Shortest, Longest time.Duration
	// Align is the grid that window edges fall on, at least a second.
	Align time.Duration
}

// Counting says when a Windowed stream's past is compared with Stream.Count.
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

// Lane says which end of the timeline a window belongs to.
type Lane string

// The lanes of a windowed stream.
const (
	// Incremental reads from the cutoff to the present.
	Incremental Lane = "incremental"
	// Backfill reads from the cutoff back to the start, newest window first.
	Backfill Lane = "backfill"
)

// WindowedTask says where a Task's window lies among the others. Most windowed streams need none of it.
type WindowedTask struct {
	Lane Lane
	// Start is where the stream's wanted range begins. A read may store earlier rows than its window's, back to there.
	Start time.Time
	// ChangesFrom is set if the plan has a Parts.Remainder. A window before it asks when rows were created, not when they changed.
	ChangesFrom time.Time
	// Refill means that the window is read again for a field that its stored rows lack.
	Refill bool
	// ReleaseSlot lets another window start before this one has been loaded.
	// Calling it is optional, and harmless to repeat.
	ReleaseSlot func()
}

// InRemainder reports whether a window belongs to Parts.Remainder.
func (t WindowedTask) InRemainder(window span.Range) bool { return window.From.Before(t.ChangesFrom) }

// ReviseRequest is one call of Stream.Revise.
type ReviseRequest struct {
	// Fetched are the ranges that the file has, within which the vendor may have rewritten rows.
	Fetched span.Ranges
	// Task is for reading them again. Its Window is the time in which they were read, and it saves no position.
	Task Task
}
