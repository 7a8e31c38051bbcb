package sources

import (
	"encoding/json"
	"net/url"
	"time"
)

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

	// The rest is for keys that hold maps.

	// IsMap reports whether the key holds a map.
	IsMap(key string) bool
	// Branch returns the map under a key. Any other value there is a mistake.
	Branch(key string) Options
	// Keys are those that are written, in order of name.
	Keys() []string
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
