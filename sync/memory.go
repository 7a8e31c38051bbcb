package sync

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
)

// memory implements sources.Memory on the writer.
type memory struct {
	writer *writer
	source string

	mu     sync.Mutex
	values map[string]json.RawMessage
}

func newMemory(w *writer, source string, saved map[string]json.RawMessage) *memory {
	m := &memory{writer: w, source: source, values: map[string]json.RawMessage{}}
	maps.Copy(m.values, saved)
	return m
}

func (m *memory) Recall(key string) json.RawMessage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

func (m *memory) Remember(_ context.Context, key string, value json.RawMessage) error {
	return m.writer.commit(nil, func(sink Sink) error { return sink.Remember(m.source, key, value) }, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.values[key] = value
	})
}
