package sources

import (
	"net/http"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/secret"
)

// Redacted stands in for a secret.
const Redacted = secret.Redacted

// RedactedLogin stands in for the user and password of basic authentication.
const RedactedLogin = "Basic " + Redacted + ":" + Redacted

// The parts of a request besides its headers.
const (
	InURL  = ":url"
	InBody = ":body"
)

// Request is one attempt at an HTTP call. It holds no secret.
type Request struct {
	// At is when it was sent, on the local clock.
	At                time.Time
	Source, Stream    string
	Method, URL, Body string
	Header            http.Header
	// Variables name, for each Redacted in a part or header, the environment variable that has its value, if one does.
	Variables map[string][]string `json:"-"`
	// TLS names the files with which the connection was made.
	TLS certs.Files `json:"-"`

	// Status is 0 if no answer came. Code is the vendor's own error code.
	Status int
	Code   string
	// Error is the start of a failed call's reply or, without one, the cause.
	Error string
	// Refused marks a failure that was a short-term limit.
	Refused bool
	// Crowded marks one whose limit was on the calls at once, not on their rate.
	Crowded bool

	// Waited is the time before sending, Latency that until the headers, and Duration that until the end.
	Waited, Latency, Duration time.Duration
	Attempt                   int
	Bytes                     int64
}

// Throttle is how fast a source calls. It is safe for concurrent use and never blocks.
type Throttle interface {
	Pace() Pace
	// SetCalls changes the calls in each window of the rate, and ends any slowing.
	SetCalls(calls int)
	SetConcurrency(calls int)
}

// Pace is a Throttle at one moment.
type Pace struct {
	Set Rate
	// Allowed is Set's calls, or fewer after being rate-limited. InWindow is how many of them are used.
	Allowed, InWindow int
	Open, Concurrency int
	// Hold has a Reason from a rate-limited call until a call is accepted again.
	Hold Wait
	// ByHeaders means that the server's limit headers set the pace, and Set applies only to calls that get none.
	ByHeaders bool
}

// Usage is what an account has used of its allowances.
type Usage struct {
	Gauges []Gauge
	// Resets is when the daily allowances do, on the local clock.
	Resets time.Time
	// Tallies are the vendor's own counts for today.
	Tallies []Tally
	// Days are its counts for the latest days, oldest first.
	Days   []DayUsage
	Shared SharedRate
}

// Gauge is one allowance.
type Gauge struct {
	Name        string
	Used, Limit int64
	// Bytes tells sizes from counts, and Daily marks what Usage.Resets applies to.
	Bytes, Daily bool
	// Resets is for one that is not daily, on the local clock.
	Resets time.Time
}

// Tally is a list of counts, largest first, as of a time that is zero if it was never read.
type Tally struct {
	Name   string
	AsOf   time.Time
	Counts []Count
}

// Count is one line of a Tally.
type Count struct {
	Name  string
	Count int64
}

// Finding is the result of one check of an account.
type Finding struct {
	// Subject is what was checked; Detail says more of a success.
	Subject, Detail string
	// Warning marks a success that the user should act on.
	Warning bool
	Err     error
}
