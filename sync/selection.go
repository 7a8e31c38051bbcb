package sync

import (
	"context"
	"slices"

	"tapdeck/sources"
)

// selection is a source as opened with one choice of rows, fields and dates. All of a source's selections share its pace and budgets.
type selection struct {
	open     sources.Opener
	settings sources.Settings
	streams  []sources.Stream
}

// openSelection opens the source once more. Without an opener it gives the selection in force.
func (src *source) openSelection(c Source, extract bool) *selection {
	if c.Open == nil {
		return src.current.Load()
	}
	env := src.env
	env.Streams, env.Extract = c.Settings.Streams, extract
	return &selection{open: c.Open, settings: c.Settings, streams: c.Open(env).Streams}
}

// of returns the selection's own declaration of a stream. One that was discovered stays as it is.
func (v *selection) of(stream sources.Stream) sources.Stream {
	at := slices.IndexFunc(v.streams, func(s sources.Stream) bool { return s.Name == stream.Name })
	if at < 0 {
		return stream
	}
	own := v.streams[at]
	own.Kind = stream.Kind
	return own
}

// Reconfigure gives a source another selection or start. The named stream begins anew at once, and the others with their next pass.
func (e *Engine) Reconfigure(c Source, stream string) {
	if src := e.source(c.Name); src != nil {
		src.current.Store(src.openSelection(c, false))
		e.streams.order(stream, true, func(o *orders) { o.retry = true })
	}
}

// Choices asks the account what a selector's key can name. It is nil if the source cannot say. Unlike a command it blocks.
func (e *Engine) Choices(ctx context.Context, source, key string) ([]sources.Choice, error) {
	src := e.source(source)
	if src == nil || src.Choices == nil {
		return nil, nil
	}
	return src.Choices(ctx, e.logWatcher(src), key)
}
