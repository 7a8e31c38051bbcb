// Package sim simulates Pendo's API over HTTP. It is strict where Pendo's
// behaviour is known, and offers each plausible behaviour where it is not.
package sim

import (
	"cmp"
	"time"
	_ "time/tzdata" // The default zone must load on machines without a zone database.

	"tapdeck/internal/clock"
)

const (
	// IntegrationKey is accepted unless Options.Key names another.
	IntegrationKey = "5f0c1d2e-simulated-integration-key"
	// DefaultApp is the only app served to a request that names none.
	DefaultApp = -323232
	// SecondApp holds a part of all generated data.
	SecondApp = 77
	// DefaultMaxSpan is the widest event query that Pendo advises.
	DefaultMaxSpan = 30 * 24 * time.Hour
)

// Options set the server's limits and quirks. The zero value has no rate
// limit, no concurrency cap and no faults.
type Options struct {
	Clock clock.Clock    // default: the machine's
	Key   string         // default: IntegrationKey
	Zone  *time.Location // the subscription's; default: New York
	Seed  uint64         // orders ties and picks random faults

	RateLimit    int           // requests in any RateWindow; 0 is unlimited
	RateWindow   time.Duration // default: one second
	NoRetryAfter bool          // a 429 does not say how long to wait
	Concurrency  int           // requests at once, beyond which the answer is 429
	Latency      time.Duration // passes on Clock before each answer

	// MaxSpan is the most that a query's first and last may lie apart,
	// whatever its filter and limit. Default: DefaultMaxSpan.
	MaxSpan time.Duration
	// TooWide answers a wider query: GatewayTimeout (default), RequestTimeout,
	// Silence or SilenceInBody.
	TooWide FaultKind
	Memory  MemoryLimit

	WrongRegion     bool // every request gets a plain-text 400
	Empty           EmptyResults
	Missing         MissingComparison
	MissingSortLast bool // a missing field sorts above every value, not below
	FoldCase        bool // strings order without case first, then by bytes

	UnknownSteps []string // steps of a pipeline, such as "group", that get a 400
	NoZeroCount  bool     // counting nothing gives no row

	FaultRate  float64     // the chance that a request meets a random fault
	FaultKinds []FaultKind // default: Throttled, ServerError, Reset, ResetInBody, CutOff
}

// MemoryLimit says which aggregations get "Query exceeded memory limit". A zero field is no limit.
type MemoryLimit struct {
	Status int // default: 400

	Limit   int  // the highest limit step, which every query then needs
	Sorted  int  // the most rows that can be sorted
	Matched int  // the most rows that a filter may keep, whatever the limit
	OneApp  bool // a query must name a single app
}

// EmptyResults is how an aggregation without rows is spelled.
type EmptyResults int

// The spellings of no rows.
const (
	EmptyNull EmptyResults = iota
	EmptyAbsent
	EmptyArray
)

// MissingComparison is the result of comparing a null or absent field.
type MissingComparison int

// The results of such a comparison, whichever its operator.
const (
	MissingFalse MissingComparison = iota
	MissingTrue
	MissingRandom // drawn anew each time
)

func (o Options) withDefaults() Options {
	if o.Clock == nil {
		o.Clock = clock.Real{}
	}
	o.Key = cmp.Or(o.Key, IntegrationKey)
	o.Zone = zoneOrDefault(o.Zone)
	o.RateWindow = cmp.Or(o.RateWindow, time.Second)
	o.MaxSpan = cmp.Or(o.MaxSpan, DefaultMaxSpan)
	o.TooWide = cmp.Or(o.TooWide, GatewayTimeout)
	if len(o.FaultKinds) == 0 {
		o.FaultKinds = []FaultKind{Throttled, ServerError, Reset, ResetInBody, CutOff}
	}
	return o
}

func zoneOrDefault(zone *time.Location) *time.Location {
	if zone != nil {
		return zone
	}
	return must(time.LoadLocation("America/New_York"))
}

// must is for errors that only a mistake in the calling code can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
