package sources

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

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

	RequestTimeout time.Duration
	RetryDelay     time.Duration
	MaxRetries     int
	Concurrency    int
	RateLimit      Rate
	Lag            time.Duration
	Interval       time.Duration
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

// Options reads the keys of one source's config. A mistake is recorded under
// its key and the fallback returned, so Configure needs no error handling.
// A key that nobody asks for is reported as unknown.
type Options interface {
	// Text returns "" for a missing key.
	Text(key string) string
	// Required is Text, but a missing key is a mistake. Its value is never quoted in a message.
	Required(key string) string
	// Choice matches one of the choices in any letter case; the first is the default.
	Choice(key string, choices ...string) string
	Int(key string, fallback, least, most int) int
	// Number takes a positive decimal number.
	Number(key string, fallback float64) float64
	Bool(key string, fallback bool) bool
	Duration(key string, fallback, least time.Duration) time.Duration
	// List takes a list or a single value, and returns nil for a missing key.
	List(key string) []string
	// Path returns a path that was given relative to the config, or "" for a missing key.
	Path(key string) string
	// Dir is the config's folder.
	Dir() string
	// Endpoint returns a base URL without a trailing slash or any of the paths
	// that people paste along with it, or nil for a missing key.
	Endpoint(key string, pastedPaths ...string) *url.URL
	// Reject records a mistake that only the connector can see.
	Reject(key, why string)
}

// NestedOptions is Options whose keys may hold maps.
type NestedOptions interface {
	// IsMap reports whether the key holds a map.
	IsMap(key string) bool
	// Nested returns the map under a key, and its keys in order. Any other value there is a mistake.
	Nested(key string) (Options, []string)
}

// Tree is Options for a connector whose config declares things, such as requests.
type Tree interface {
	Options
	NestedOptions
	// Keys are those that are written, in order of name.
	Keys() []string
	// Branch returns the map under a key. A key in it that nobody asks for is a mistake.
	Branch(key string) Tree
	// Pairs reads `params` or `headers`, whose names keep their case. A list gives a pair for each item.
	Pairs(key string) []Pair
	// JSON reads `body`, with its case and its types. It is nil for a missing key. The variables are those that were filled in.
	JSON(key string) (encoded json.RawMessage, variables []string)
}

// Pair is a name and a value. Variables are the parts of the value that came from the environment or the keychain.
type Pair struct {
	Name, Value string
	Variables   []string
}
