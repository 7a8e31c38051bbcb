package singer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// writer stores rows and states in the order that makes an interruption safe: a state never before the rows that it covers.
type writer struct {
	out     row.Output
	secrets credentials
	// unflushed are the streams that have rows waiting.
	unflushed []*streamDecoder
	// state is the latest, if it is not saved yet.
	state json.RawMessage
	// saved is the last one that was.
	saved   json.RawMessage
	backlog backlog
}

func (w *writer) add(ctx context.Context, s *streamDecoder, record []byte, at place) error {
	switch {
	case w.state == nil || len(s.declared.Key) > 0:
		return w.store(ctx, s, record, at)
	case w.backlog.add(s, record, at):
		return nil
	default:
		return w.flush(ctx)
	}
}

// setState keeps a state for the next flush.
func (w *writer) setState(ctx context.Context, state []byte) error {
	if err := w.storeBacklog(ctx); err != nil {
		return err
	}
	w.state = append(w.state[:0], state...)
	return nil
}

func (w *writer) flush(ctx context.Context) error {
	for _, s := range w.unflushed {
		s.waiting = false
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	state := w.state
	w.unflushed, w.state = w.unflushed[:0], nil
	if state == nil {
		return nil
	}
	if err := w.out.Checkpoint(ctx, w.secrets.seal(state)); err != nil {
		return err
	}
	w.saved = state
	err := w.storeBacklog(ctx)
	return cmp.Or(err, w.flush(ctx))
}

func (w *writer) storeBacklog(ctx context.Context) error {
	for _, r := range w.backlog.take() {
		if err := w.store(ctx, r.stream, r.object, r.place); err != nil {
			w.state = nil
			return err
		}
	}
	return nil
}

func (w *writer) store(ctx context.Context, s *streamDecoder, record []byte, at place) error {
	if !s.waiting {
		s.waiting, w.unflushed = true, append(w.unflushed, s)
	}
	err := s.Object(record)
	if known, refused := errors.AsType[*problem.Problem](err); refused {
		return &problem.Problem{What: fmt.Sprintf("in %s, %s", at.name(), known.What), Next: known.Next}
	} else if err != nil {
		return at.badLine("is not valid JSON", err)
	}
	return s.EndRow(ctx)
}
