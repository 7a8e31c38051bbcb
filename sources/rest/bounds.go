package rest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/internal/likeness"
)

// guesses are tried in turn on a server that wants a bound before any record has shown how it spells one.
var guesses = []spelling{
	{Format: isoFormat, Layout: time.RFC3339},
	{Format: unixFormat},
	{Format: unixMillisFormat},
	{Format: isoFormat, Layout: "2006-01-02 15:04"},
	{Format: dateFormat, Layout: time.DateOnly},
	{Format: isoFormat, Layout: time.RFC1123Z},
}

// cursorSample is a first page, with what its records show of the cursor.
type cursorSample struct {
	*cursorTracker
	page page
	// asked is the spelling of the bounds, if there were any.
	asked spelling
}

func (r *cursorReader) look(ctx context.Context, d *cursorTracker, s spelling) (g cursorSample, err error) {
	w := r.list.newWalk(d.watcher, d.args(s), func(object []byte) error {
		_, _, err := d.observe(object)
		return err
	})
	p, err := w.readFirst(ctx)
	if err == nil {
		err = d.conclude(p.last)
	}
	return cursorSample{d, p, s}, err
}

// spans are the bounds in which to look for a record, the likeliest to be accepted first. start may be zero.
func (r *cursorReader) spans(watcher sources.Watcher, s spelling, start time.Time) []*cursorTracker {
	now, since := r.list.gate.Now(), new(cursorValue)
	if !start.IsZero() && s.isTime() {
		*since = s.below(cursorAt(start))
	}
	all := r.track(watcher, since, nil)
	if !s.isTime() {
		return []*cursorTracker{all}
	}
	latest := r.bounded(watcher, s, span.Range{From: now.Add(-r.cursor.window / 2), To: now})
	if r.cursor.windowed() {
		all.to = latest.to
		return []*cursorTracker{latest, all}
	}
	latest.to = nil
	return []*cursorTracker{all, latest}
}

// search asks for first pages until one has a record. Without any, it gives the first that was accepted.
func (r *cursorReader) search(ctx context.Context, watcher sources.Watcher, start time.Time) (empty cursorSample, _ error) {
	type way struct {
		d *cursorTracker
		s spelling
	}
	var ways []way
	spellings := guesses
	if s, known := r.spellingSoFar(); known {
		spellings = []spelling{s}
	}
	for _, s := range spellings {
		for _, d := range r.spans(watcher, s, start) {
			ways = append(ways, way{d, s})
		}
	}
	// Bare, a list shows its spelling without a guess, and whether the filter hides everything.
	if bare := (way{d: r.track(watcher, nil, nil)}); !r.cursor.inPlace && (len(spellings) > 1 || !r.cursor.windowed()) {
		ways = append([]way{bare}, ways...)
	} else if !r.cursor.inPlace {
		ways = append(ways, bare)
	}
	var refusal, failure error
	accepted := map[spelling]bool{}
	for _, w := range ways {
		g, err := r.look(ctx, w.d, w.s)
		bare := w.d.from == nil
		switch {
		case err == nil && (g.page.records > 0 || (bare && empty.cursorTracker == nil && !r.cursor.windowed())):
			return g, nil
		case err == nil:
			accepted[w.s] = true
			if empty.cursorTracker == nil || empty.from == nil {
				empty = g
			}
		case isBadRequest(err) && len(spellings) > 1 && r.cursor.windowed() && w.s.Layout == "" && accepted[w.s]:
			// Nothing has shown whether it counts seconds or milliseconds, and the wrong one would find no records.
			failure = r.mistake("cursor.format", "is needed, since no recent record shows how the server writes a time", "set it to iso, date, unix or unix_ms")
		case isBadRequest(err):
			refusal = cmp.Or(refusal, err)
		case empty.cursorTracker != nil && ctx.Err() == nil && g.page.records == 0:
			// A server may fail in any way on a bound that it cannot read.
		case len(spellings) == 1 || bare || g.page.records > 0 || ctx.Err() != nil || isDenied(err):
			return g, err
		default:
			failure = cmp.Or(failure, err)
		}
	}
	if empty.cursorTracker == nil || failure != nil {
		return empty, cmp.Or(failure, refusal)
	}
	return empty, nil
}

// spellingSoFar is the configured one, or one that a record has shown, also to an earlier run.
func (r *cursorReader) spellingSoFar() (spelling, bool) {
	if s := r.shown.Load(); s != nil {
		return *s, true
	} else if r.cursor.format != "" {
		return spelling{}.as(r.cursor.format), true
	} else if r.list.memory == nil {
		return spelling{}, false
	}
	s := sources.Recall(r.list.memory, r.spellingMemory(), spelling{})
	return s, s.Format != ""
}

func (r *resource) spellingMemory() string { return "spelling:" + r.signature() }

// sample asks for one page, which shows the server's time and how it spells the cursor.
func (r *cursorReader) sample(ctx context.Context, watcher sources.Watcher, start time.Time) (spelling, error) {
	_, known := r.spellingSoFar()
	g, err := r.search(ctx, watcher, start)
	if err != nil {
		return spelling{}, err
	}
	s := cmp.Or(g.spelling, g.asked, guesses[0]).as(r.cursor.format)
	if g.from != nil && g.greatest != nil && s.isTime() && r.cursor.format == "" && s != g.asked {
		// A filter may not take what its own field has.
		own := g
		if !known {
			own, err = r.look(ctx, r.track(watcher, g.from, g.to), s)
		}
		if errors.Is(err, context.Canceled) {
			return s, err
		} else if g.asked.Fixed || err != nil || own.page.records == 0 {
			s = g.asked.inZoneOf(s)
			s.Fixed = true
		}
		if s.Fixed && s.Format == unixFormat && !known && g.to == nil && r.countsMilliseconds(ctx, watcher, s, *g.greatest) {
			s.Format = unixMillisFormat
		}
	}
	if g.greatest != nil {
		r.shown.Store(&s)
	}
	r.spelling.Store(&s)
	r.unfilteredMax.Store(g.greatest)
	return s, nil
}

// countsMilliseconds asks in seconds for what is later than a record. Read as milliseconds, that lets in earlier ones.
func (r *cursorReader) countsMilliseconds(ctx context.Context, watcher sources.Watcher, seconds spelling, known cursorValue) bool {
	g, err := r.look(ctx, r.track(watcher, new(cursorAt(known.time().Add(widening))), nil), seconds)
	return err == nil && g.unfiltered == r.cursor.from.name
}

func (r *cursorReader) knownSpelling(ctx context.Context, watcher sources.Watcher) (spelling, error) {
	if s := r.spelling.Load(); s != nil {
		return *s, nil
	}
	return r.sample(ctx, watcher, time.Time{})
}

// askAll has ask read the whole list below a parent, which may be nil.
func (l *list) askAll(ctx context.Context, watcher sources.Watcher, parent map[string]value, ask func(requestArgs) error) error {
	if l.byCursor != nil {
		return l.byCursor.askAll(ctx, watcher, ask)
	}
	return ask(requestArgs{parent: parent})
}

// feedSince compares the records from a time on: all, or if the server will not have so long a range, a window of them.
func (r *cursorReader) feedSince(ctx context.Context, watcher sources.Watcher, c *likeness.Comparison, s spelling, from time.Time) error {
	d := r.bounded(watcher, s, span.Range{From: from, To: r.list.gate.Now()})
	if !r.cursor.windowed() {
		d.to = nil
	}
	err := r.list.feed(ctx, watcher, c, d.args(s))
	if isBadRequest(err) && r.cursor.windowed() {
		return r.list.feed(ctx, watcher, c, r.bounded(watcher, s, span.Range{From: from, To: from.Add(r.cursor.window)}).args(s))
	}
	return err
}

// askAll has ask read the whole list: without bounds if the request and the server can do without, or else from the beginning.
func (r *cursorReader) askAll(ctx context.Context, watcher sources.Watcher, ask func(requestArgs) error) (err error) {
	if !r.cursor.inPlace {
		if err = ask(requestArgs{}); !isBadRequest(err) {
			return err
		}
	}
	s, known := r.spellingSoFar()
	if !known {
		var unknown error
		if s, unknown = r.sample(ctx, watcher, time.Time{}); unknown != nil {
			return cmp.Or(err, unknown)
		}
	}
	if r.cursor.inPlace && r.canDropBound() {
		if err = ask(requestArgs{}); err == nil || (!isBadRequest(err) && !r.needsBound(ctx, watcher, s)) {
			return err
		}
	}
	ways := []*cursorTracker{r.track(watcher, new(cursorValue), nil)}
	if !s.isTime() {
		// The bound may be exclusive, and a count may begin at 0.
		ways = slices.Insert(ways, 0, r.track(watcher, new(cursorValue(-1)), nil))
	} else if now := r.list.gate.Now(); r.cursor.windowed() {
		// The server may read the end in its own zone, or refuse one that is still to come.
		ways[0].to = new(s.above(cursorAt(now)))
		ways = slices.Insert(ways, 0, r.track(watcher, new(cursorValue), new(s.above(cursorAt(now.Add(widening))))))
	}
	for _, d := range ways {
		a := d.args(s)
		a.narrowed = false
		last := ask(a)
		if !isBadRequest(last) {
			return last
		}
		err = cmp.Or(err, last)
	}
	return err
}
