// Package sources is the contract between connectors and the rest of tapdeck.
// A connector declares streams and reads them. It knows no SQL and no screen.
package sources

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/internal/clock"
)

// Connector is one kind of source, such as Marketo.
type Connector struct {
	// Type is the value of a source's `type` key.
	Type string
	// Defaults fills the shared settings that the config leaves out.
	Defaults Settings
	// Configure reads the connector's own keys. Mistakes collect in Options.
	Configure func(Options, Settings) Opener
}

// Opener builds a configured source. It does no I/O, so it may be called with
// a zero Env just to list the streams.
type Opener func(Env) Source

// Source is one configured account.
type Source struct {
	// Host is the server's name without a port. It ties a file to an account.
	Host    string
	Streams []Stream
	// Now is the server's time as far as replies have shown it, never ahead of it.
	Now func() time.Time
}

// Env is what the program lends to a source.
type Env struct {
	// Name is the source's name in the config and the prefix of its tables.
	Name  string
	Clock clock.Clock
	// SpoolDir is where a download waits to be verified.
	SpoolDir string
	Memory   Memory
}

// Memory keeps a few facts about a source, such as today's spend, across runs.
type Memory interface {
	// Recall returns what Remember last stored under key, or nil.
	Recall(key string) json.RawMessage
	// Remember returns once the value is durable.
	Remember(ctx context.Context, key string, value json.RawMessage) error
}
