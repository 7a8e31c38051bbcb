package sources

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	"tapdeck/internal/clock"
)

// Errand is the Watcher of work that belongs to no stream, such as a check. It only logs and sleeps.
func Errand(name string, log *slog.Logger, clk clock.Clock) Watcher {
	return errand{name: name, log: log.With("stream", name), clock: clk}
}

type errand struct {
	name  string
	log   *slog.Logger
	clock clock.Clock
}

func (e errand) Stream() string    { return e.name }
func (e errand) Log() *slog.Logger { return e.log }
func (errand) Tag(_, _ string)     {}
func (errand) Phase(string)        {}
func (errand) Progress(_, _ int64) {}
func (errand) Waiting(Wait) func() { return func() {} }

func (e errand) Sleep(ctx context.Context, wait Wait) error {
	return e.clock.SleepUntil(ctx, wait.Until)
}

// Scratch is a Memory that lasts for one run. The zero value is ready.
type Scratch struct{ facts sync.Map }

// NewScratch returns a Scratch that starts with some facts.
func NewScratch(facts map[string]json.RawMessage) *Scratch {
	s := &Scratch{}
	for key, value := range facts {
		s.facts.Store(key, value)
	}
	return s
}

// Recall implements Memory.
func (s *Scratch) Recall(key string) json.RawMessage {
	fact, _ := s.facts.Load(key)
	value, _ := fact.(json.RawMessage)
	return value
}

// Remember implements Memory.
func (s *Scratch) Remember(_ context.Context, key string, value json.RawMessage) error {
	s.facts.Store(key, value)
	return nil
}
