package commit

import (
	"context"
	"encoding/json"

	"tapdeck/sources"
)

// Memory returns a source's memory, which starts with the facts that are saved.
func (w *Writer) Memory(source string, saved map[string]json.RawMessage) sources.Memory {
	return memory{Scratch: sources.NewScratch(saved), writer: w, source: source}
}

// memory's Scratch has the facts that are committed.
type memory struct {
	*sources.Scratch
	writer *Writer
	source string
}

func (m memory) Remember(ctx context.Context, key string, value json.RawMessage) error {
	return m.writer.commit(nil, func(sink Sink) error { return sink.Remember(m.source, key, value) }, func() {
		_ = m.Scratch.Remember(ctx, key, value) // It cannot fail.
	})
}
