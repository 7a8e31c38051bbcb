package rest

import (
	"context"
	"fmt"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

func (l *list) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	census := sources.RowCount{Scope: row.Scope{Window: req.Window}}
	var err error
	switch {
	case l.parent != "":
		census.Rows, err = l.countChildren(ctx, req.Watcher)
	case l.cursor.windowed():
		census.Rows, err = l.countWindow(ctx, req.Watcher, req.Window)
	case l.cursor.given():
		census.Rows, err = l.countSinceStart(ctx, req)
	default:
		census.Rows, err = l.totalOf(ctx, req.Watcher, ask{})
	}
	return []sources.RowCount{census}, err
}

func (l *list) totalOf(ctx context.Context, watcher sources.Watcher, a ask) (int64, error) {
	w := &walk{list: l, watcher: watcher, asked: a, use: func([]byte) error { return nil }, seen: map[uint64]sighting{}}
	p, err := w.readFirst(ctx)
	total, known := p.totalAt(l.total)
	if err == nil && ((!known && p.records > 0) || total < int64(p.records)) {
		err = fmt.Errorf("its total is missing, or less than a page, so it %w", sources.ErrUncountable)
	}
	return total, err
}

// countSinceStart adds the stored rows from before the start, of which the server is not asked.
func (l *list) countSinceStart(ctx context.Context, req sources.CountRequest) (int64, error) {
	at, err := sources.Resume(req.Position, cursorPosition{})
	if err != nil {
		return 0, err
	}
	at.Through = nil
	d := &dating{list: l, from: at.lowerBound(0)}
	total, err := l.totalOf(ctx, req.Watcher, d.ask(at.Spelling))
	if err != nil || d.from == nil {
		return total, err
	}
	older, err := req.Stored.Rows(row.Scope{Window: span.Range{From: time.Unix(0, 0), To: l.moment(*d.from, at.Spelling)}})
	return total + older, err
}

// countWindow takes off the records that the bounds let in from just outside, which a look at each edge shows.
func (l *list) countWindow(ctx context.Context, watcher sources.Watcher, window span.Range) (int64, error) {
	s, err := l.knownSpelling(ctx, watcher)
	if err != nil {
		return 0, err
	}
	total, err := l.totalOf(ctx, watcher, l.bounded(watcher, s, window).ask(s))
	outside := map[string]bool{}
	lower, upper := span.Range{From: window.From, To: window.From}, span.Range{From: window.To, To: window.To}
	for _, edge := range []span.Range{lower, upper} {
		if err != nil || total == 0 {
			break
		}
		d := l.bounded(watcher, s, edge)
		w := &walk{list: l, watcher: watcher, asked: d.ask(s), use: func(object []byte) error {
			m, sent, err := d.mark(object)
			if d.unfiltered != "" {
				return fmt.Errorf("the server ignores %s, so it %w", d.unfiltered, sources.ErrUncountable)
			} else if at := l.moment(m, sent); (edge == lower && at.Before(window.From)) || (edge == upper && !at.Before(window.To)) {
				outside[l.keyText(object)] = true
			}
			return err
		}}
		err = w.run(ctx, progress{})
	}
	return total - int64(len(outside)), err
}

func (l *list) countChildren(ctx context.Context, watcher sources.Watcher) (sum int64, err error) {
	parents, err := l.parents(ctx, watcher)
	for _, p := range parents {
		total, err := l.totalOf(ctx, watcher, ask{parent: p.unpack().fields})
		if err != nil && !isGone(err) {
			return 0, err
		}
		sum += total
	}
	return sum, err
}
