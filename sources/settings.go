package sources

import (
	"cmp"
	"fmt"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/parse"
)

const (
	// MaxConcurrency is the most calls that a source may have under way.
	MaxConcurrency = 64
	// MaxCalls is the most calls in one window of a Rate.
	MaxCalls = 1_000_000
)

// Settings are the config keys that sources share.
type Settings struct {
	// Streams are lower-case names or globs without the source's prefix, most
	// important first. Connector.Configure sees neither them nor Starts.
	Streams []string
	Start   Start
	// Starts overrides Start for the named streams.
	Starts map[string]Start
	// End is the first instant after `end_date`, or zero.
	End time.Time
	// Timezone is that of days. Nil is UTC.
	Timezone *time.Location
	// Exclude are the fields that are never stored.
	Exclude Exclusion
	// OwnExclude are those of them that can be meant for no other source.
	OwnExclude Exclusion
	// History bounds the versions that are kept of each stream's rows.
	History Histories
	// TLS is `ca_file`, `client_cert` and `client_key`.
	TLS certs.Set

	RequestTimeout time.Duration
	RetryDelay     time.Duration
	MaxRetries     int
	Concurrency    int
	RateLimit      Rate
	Lag            time.Duration
	Interval       time.Duration
	// RateIsDefault means that the config has no `rate_limit`.
	RateIsDefault bool
}

// Start is a `start_date`: a fixed time or, if At is zero, an age.
type Start struct {
	At  time.Time     `json:"at,omitzero"`
	Age time.Duration `json:"age,omitzero"`
	// Months add to Age, and are those of Zone's calendar.
	Months int            `json:"months,omitzero"`
	Zone   *time.Location `json:"-"`
}

// From is the time that the setting comes to at now.
func (s Start) From(now time.Time) time.Time {
	if !s.At.IsZero() {
		return s.At.UTC()
	}
	return parse.Span{Months: s.Months, Length: s.Age}.Before(now.In(cmp.Or(s.Zone, time.UTC)))
}

// Equal reports whether two settings say the same.
func (s Start) Equal(other Start) bool {
	return s.At.Equal(other.At) && s.Age == other.Age && s.Months == other.Months
}

// Rate is a number of calls allowed in any sliding window of one length.
type Rate struct {
	Calls int
	Per   time.Duration
}

func (r Rate) String() string { return fmt.Sprintf("%d/%s", r.Calls, r.Per) }
