package sources

import (
	"encoding/json"
	"time"

	"tapdeck/internal/span"
)

// EstimateRequest is one call of Stream.Estimate.
type EstimateRequest struct {
	// Plan is what Prepare returned.
	Plan Plan
	// Start is the configured one.
	Start time.Time
	// Due is all that a windowed stream would read.
	Due span.Ranges
	// Remainder is the part of Due that belongs to Parts.Remainder, and Refill the rest of it that is read for a new field.
	Remainder, Refill span.Ranges
	// Positions are those of the reads that would be resumed. A stream that is not windowed has one at most, which may be its cursor.
	Positions []json.RawMessage
	// StoredRows is how many the table has.
	StoredRows int64
	// Sized means that earlier reads have shown what this selection is charged, so a sample would be wasted.
	Sized   bool
	Watcher Watcher
}

// Estimate is what the parts of a pass cost. The engine knows how many of each there would be, and counts the calls of Prepare itself.
type Estimate struct {
	// Read is one new window, or all that is left to read of a stream that is not windowed. Count is one call of Stream.Count.
	Read, Count Cost
	// Once is the rest of the pass, such as finishing the windows that are resumed, or pages beyond each window's first.
	Once Cost
	// OnceBytes is what the remainder would be charged.
	OnceBytes int64
	// Rows is how many would be fetched, if a cheap count has told.
	Rows *int64
	// Sample, if set, shows what the windows would be charged.
	Sample *Sample
	// AtLeast means that the calls are only a floor. Those of the last whole read then take their place, if they were more.
	AtLeast bool
}

// Sample is the size of what is due, as far as a cheap look at some of it shows.
type Sample struct {
	BytesPerHour float64
	// Thin means that it saw too little to have met the busy hours, and so is only a floor.
	Thin bool
}

// Cost is what some work takes at the source.
type Cost struct {
	Exports, Calls int
	// Wait is how long the work holds up the source's other exports, with those that run at once allowed for.
	Wait time.Duration
	// Takes is how long it lasts if it is done in turn.
	Takes time.Duration
}

// Plus returns the cost with another added so many times.
func (c Cost) Plus(times int, other Cost) Cost {
	return Cost{
		Exports: c.Exports + times*other.Exports, Calls: c.Calls + times*other.Calls,
		Wait: c.Wait + time.Duration(times)*other.Wait, Takes: c.Takes + time.Duration(times)*other.Takes,
	}
}
