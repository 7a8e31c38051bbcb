package rest

import (
	"context"
	"fmt"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

func (r *cursorReader) prepareWindows(ctx context.Context, w sources.Watcher) (plan sources.Plan, err error) {
	r.list.warnings.reset()
	s, err := r.sample(ctx, w, time.Time{})
	if err == nil && !s.isTime() {
		err = r.mistake("cursor.end_param", "needs a field of times, and "+r.cursor.field+" has other numbers", "remove it, or give cursor a format")
	}
	if shown := r.shown.Load(); err == nil && shown != nil && r.list.memory != nil && *shown != sources.Recall(r.list.memory, r.spellingMemory(), spelling{}) {
		err = sources.Remember(ctx, r.list.memory, r.spellingMemory(), *shown)
	}
	if err == nil {
		r.checkZone(ctx, w, s)
	}
	part := ""
	if err == nil {
		part, err = r.part(ctx)
	}
	step := time.Duration(s.step()) * time.Microsecond
	plan = sources.Plan{
		SelectionHash: r.selectionHash(),
		Parts:         sources.Parts{Names: []string{part}},
		Windows:       sources.Windows{Lag: r.cursor.lag, Slots: r.list.gate.Reads(), Size: sources.Sizing{Shortest: max(step, min(time.Hour, r.cursor.window)), Longest: r.cursor.window}},
	}
	if r.total.given() {
		plan.Windows.Counting = sources.Counting{Unsettled: r.cursor.reread, Longest: 366 * day}
	}
	return plan, err
}

// checkZone asks once for the moment of a record that the sample had. If none comes, the server reads bounds in another zone, and all are widened.
func (r *cursorReader) checkZone(ctx context.Context, w sources.Watcher, s spelling) {
	known := r.unfilteredMax.Load()
	if known == nil || s.Format != isoFormat || r.margin.Load() != nil {
		return
	}
	d, came := r.track(w, new(s.below(*known)), new(s.above(*known)+s.step())), false
	_, err := r.list.newWalk(w, d.args(s), func(object []byte) error {
		m, _, err := d.observe(object)
		came = came || (m >= *d.from && m <= *d.to)
		return err
	}).readFirst(ctx)
	if err == nil && came {
		r.margin.Store(new(time.Duration))
	} else if err == nil {
		w.Log().Info("a known record did not come for its own time, so each window is read with a day more on both sides")
		r.margin.Store(new(widening))
	}
}

// part names the windows' coverage. It never comes back to an earlier name, whose rows the reads since then may have swept.
func (r *cursorReader) part(ctx context.Context) (name string, err error) {
	type asked struct {
		Of    string `json:"of"`
		Times int    `json:"times"`
	}
	key, last := "asked:"+r.name, asked{}
	if r.list.memory != nil {
		last = sources.Recall(r.list.memory, key, last)
		if last.Of != r.signature() {
			last = asked{r.signature(), last.Times + 1}
			err = sources.Remember(ctx, r.list.memory, key, last)
		}
	}
	return fmt.Sprint(r.signature(), "-", last.Times), err
}

func (r *cursorReader) readWindow(ctx context.Context, task sources.Task) (outcome sources.Outcome, err error) {
	s, err := r.knownSpelling(ctx, task.Watcher)
	if err != nil {
		return outcome, err
	}
	rows, d := r.list.newTable(task), r.bounded(task.Watcher, s, task.Window)
	w := r.list.newWalk(task.Watcher, d.args(s), func(object []byte) error { return d.add(ctx, rows, object) })
	w.lastChance = true
	if err := r.list.walkInto(ctx, task, rows, w); err != nil {
		return outcome, err
	}
	if w.Records == 0 {
		if err := r.checkEmpty(ctx, d, s); err != nil {
			return outcome, err
		}
	}
	return outcome, rows.Sweep(ctx, row.Scope{Window: task.Window})
}

func (r *cursorReader) bounded(watcher sources.Watcher, s spelling, window span.Range) *cursorTracker {
	from, to := cursorAt(window.From), cursorAt(window.To)
	if margin := r.margin.Load(); margin != nil {
		from, to = cursorAt(window.From.Add(-*margin)), cursorAt(window.To.Add(*margin))
	}
	if s.Format == dateFormat {
		// The server's dates may be the zone's or UTC's.
		from, to = min(from, cursorAt(parse.Wall(window.From.In(r.zone)))), max(to, cursorAt(parse.Wall(window.To.In(r.zone))))
	}
	return r.track(watcher, new(s.below(from)), new(s.above(to)))
}

// countWindow takes off the records that the bounds let in from just outside, which a look at each edge shows.
func (r *cursorReader) countWindow(ctx context.Context, watcher sources.Watcher, window span.Range) (int64, error) {
	s, err := r.knownSpelling(ctx, watcher)
	if err != nil {
		return 0, err
	}
	total, err := r.list.totalOf(ctx, watcher, r.bounded(watcher, s, window).args(s))
	outside := map[string]bool{}
	lower, upper := span.Range{From: window.From, To: window.From}, span.Range{From: window.To, To: window.To}
	for _, edge := range []span.Range{lower, upper} {
		if err != nil || total == 0 {
			break
		}
		d := r.bounded(watcher, s, edge)
		w := r.list.newWalk(watcher, d.args(s), func(object []byte) error {
			m, sent, err := d.observe(object)
			if d.unfiltered != "" {
				return fmt.Errorf("the server ignores %s, so it %w", d.unfiltered, sources.ErrUncountable)
			} else if at := m.moment(sent, r.zone); (edge == lower && at.Before(window.From)) || (edge == upper && !at.Before(window.To)) {
				outside[r.keyText(object)] = true
			}
			return err
		})
		err = w.run(ctx, progress{})
	}
	return total - int64(len(outside)), err
}
