package sources

import (
	"context"
	"encoding/json"
	"sync"
)

// Memory keeps a few facts about a source, such as today's spend, across runs.
type Memory interface {
	// Recall returns what Remember last stored under key, or nil.
	Recall(key string) json.RawMessage
	// Remember returns once the value is durable.
	Remember(ctx context.Context, key string, value json.RawMessage) error
}

// Recall decodes a fact over start, which is what it returns if the fact was never stored.
func Recall[Fact any](memory Memory, key string, start Fact) Fact {
	_ = json.Unmarshal(memory.Recall(key), &start)
	return start
}

// Remember stores a fact that Recall can read.
func Remember[Fact any](ctx context.Context, memory Memory, key string, fact Fact) error {
	encoded, err := json.Marshal(fact)
	if err != nil {
		return err
	}
	return memory.Remember(ctx, key, encoded)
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
