package sync

import (
	"context"
	"encoding/json"

	"tapdeck/sources"
)

// memory implements sources.Memory on the writer. Scratch has the facts that are committed.
type memory struct {
	*sources.Scratch
	writer *writer
	source string
}

func (m memory) Remember(ctx context.Context, key string, value json.RawMessage) error {
	return m.writer.commit(nil, func(sink Sink) error { return sink.Remember(m.source, key, value) }, func() {
		_ = m.Scratch.Remember(ctx, key, value) // It cannot fail.
	})
}
