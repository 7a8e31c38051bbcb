package sources

import (
	"context"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/recipes"
)

// Connector is one kind of source, such as Marketo.
type Connector struct {
	// Type is the value of a source's `type` key.
	Type string
	// Defaults fills the shared settings that the config leaves out. Without any,
	// all streams are read, hourly in the app, one call at a time and at any pace.
	Defaults Settings
	// Configure reads the connector's own keys. Mistakes collect in Options.
	Configure func(Options, Settings) Opener
	// Prompts are the keys that first-run setup asks for. Without any, setup does not offer the connector.
	Prompts []Prompt
	// Selectors are the connector's own keys that narrow streams.
	Selectors []Selector
	// Codes say in a few words what the vendor's error codes mean.
	Codes map[string]string
	// Recipes are its ready-made queries.
	Recipes recipes.Book
}

// Prompt asks for one key.
type Prompt struct {
	Key, Title string
	// Help says where to find the value.
	Help    string
	Secret  bool
	Choices []string
}

// Opener builds a configured source. It does no I/O, so it may be called with
// a zero Env just to list the streams.
type Opener func(Env) Source

// Source is one configured account.
type Source struct {
	// Host is the server's name without a port. It ties a file to an account.
	Host    string
	Streams []Stream

	// The rest is optional.

	// Now is the server's time as far as replies have shown it, never ahead of it.
	Now func() time.Time

	// Check tests the credentials, which is its first finding, and then what the streams need.
	Check func(context.Context, Watcher, []Stream) []Finding

	// Access is what leads to the account where Host does not, such as a key. Only its salted hash is kept.
	Access string
	// StreamAccess replaces Access where each stream has its own. Recognize then sees only the rows of those whose access has changed.
	StreamAccess map[string]string
	// Recognize is called before anything is written, if the file has rows of this source and
	// Access has changed or was never noted. It returns how the account differs from the one
	// that those rows came from, as a sentence without its full stop, or "" if it is the same.
	// If it cannot tell, it returns ErrNothingToCompare. With Models, it is also asked about other sources' rows.
	Recognize func(context.Context, Watcher, FileRows) (difference string, err error)
	// Identity is equal for two sources only if they are one account. Only its salted hash is kept.
	Identity string

	// Models are made in the file as soon as their tables are.
	Models []Model

	// Choices lists what the account has for a Selector's key to name, or nil.
	Choices func(ctx context.Context, w Watcher, key string) ([]Choice, error)

	Throttle Throttle
	// Usage does no I/O. RefreshUsage asks the vendor for the counts that it shows.
	Usage        func() Usage
	RefreshUsage func(context.Context, Watcher) error
	// Recap ends a run that nobody watches, with what is missing of those counts. It is told if calls were rate-limited.
	Recap func(ctx context.Context, w Watcher, refused bool) error
}

// FileRows shows a source's stored rows, as text, for telling accounts apart.
type FileRows interface {
	// Sample returns up to 1,000 distinct combinations of some fields from a stream's latest rows.
	// It leaves out those with a null, and returns none if the table or a field is not there.
	Sample(stream string, fields ...string) ([][]string, error)
	// Find returns, for each of some values of the key, the row's fields that are not null, or nil.
	// If the table has another key, it returns ErrNothingToCompare.
	Find(stream string, key []string, values [][]string) ([]map[string]string, error)
	// LastRead is when the source produced the stream's latest rows.
	LastRead(stream string) (time.Time, error)
}

// Env is what the program lends to a source.
type Env struct {
	// Name is the source's name in the config and the prefix of its tables.
	Name string
	// Streams are the names and globs that are selected.
	Streams []string
	Clock   clock.Clock
	// SpoolDir is where a download waits to be verified.
	SpoolDir string
	Memory   Memory
	// Session, if set, is the same each time that a run opens the source, as it does for another selection.
	Session *Session
	// Observe, if set, hears of every request. It must not block.
	Observe func(Request)
	// PastUsage is what earlier runs gave to KeepUsage, which is nil without a file and must not block.
	PastUsage []DayUsage
	KeepUsage func(DayUsage)
	// Extract means that the rows go to a table of their own, so what Memory says of the rows in the sync's does not hold.
	Extract bool
	// SampleKeys is for Check, and may be nil. It returns the keys of some of a stream's live entities in the file.
	SampleKeys func(stream string, most int) []string
	// Held, if set, shows what the file holds of another selected stream. Nothing is held if the rows go to no file.
	Held func(stream string) (Held, error)
	// Estimating means that only Discover, Prepare and Estimate will be called, and that they must create nothing at the source.
	Estimating bool
}
