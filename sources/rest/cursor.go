package rest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// timeColumn has the cursor's field in UTC, beside the field as it was sent.
var timeColumn = row.Column{Name: "cursor.time", Type: row.TimeMicros}

// endOfTime closes the scope of a read that has only a start.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// cursorPosition outlasts its read.
type cursorPosition struct {
	position
	// From is the start of the last whole read, if it had one, and WholeAt when that began.
	From    time.Time `json:"from,omitzero"`
	WholeAt time.Time `json:"whole_at,omitzero"`
	// Through is the value up to which every change has been read, but for the lag.
	Through  *mark    `json:"through,omitempty"`
	Spelling spelling `json:"spelling,omitzero"`
	// Began is set while a read is under way, and Greatest is the most that it has seen.
	Began    time.Time `json:"began,omitzero"`
	Greatest *mark     `json:"greatest,omitempty"`
}

// sample asks for one page, which shows the server's time and how it spells the cursor.
func (l *list) sample(ctx context.Context, watcher sources.Watcher) (spelling, error) {
	d := &dating{list: l, watcher: watcher}
	w := &walk{list: l, watcher: watcher, seen: map[uint64]sighting{}, use: func(object []byte) error {
		_, _, err := d.mark(object)
		return err
	}}
	p, err := w.readFirst(ctx)
	if err == nil {
		err = d.conclude(p.last)
	}
	s := cmp.Or(d.spelling, spelling{}.as(isoFormat)).as(l.cursor.format)
	l.spelling.Store(&s)
	l.witness.Store(d.greatest)
	return s, err
}

func (l *list) knownSpelling(ctx context.Context, watcher sources.Watcher) (spelling, error) {
	if s := l.spelling.Load(); s != nil {
		return *s, nil
	}
	return l.sample(ctx, watcher)
}

// dating follows the cursor's field through one read.
type dating struct {
	*list
	watcher sources.Watcher
	// from and to are the bounds that were sent, if any.
	from, to *mark

	spelling      spelling
	greatest      *mark
	latest        mark
	dated, others int64
	// unfiltered names a parameter that the server has not heeded.
	unfiltered string
}

func (d *dating) ask(s spelling) (a ask) {
	if d.from != nil {
		a = a.with(d.cursor.from, s.write(*d.from))
	}
	if d.to != nil {
		a = a.with(d.cursor.to, s.write(*d.to))
	}
	return a
}

func (d *dating) mark(object []byte) (m mark, s spelling, err error) {
	v := jsonrow.Lookup(object, d.cursor.field)
	if isNull(v) || string(v) == `""` {
		d.others++
		return m, s, nil
	}
	m, s, ok := readMark(v, d.cursor.format)
	if !ok || (d.spelling.Format != "" && s.isTime() != d.spelling.isTime()) {
		return m, s, d.mistake("cursor.field", fmt.Sprintf("has the value %.60s, which is not a time or a number like the others", v), "name another field, or give cursor a format")
	}
	d.dated, d.latest = d.dated+1, m
	if d.greatest == nil || m > *d.greatest {
		d.greatest, d.spelling = &m, s
	}
	// A bound that is spelt more coarsely than the field, as a date is, may stand for all of its step.
	if slack := s.as(d.cursor.format).step(); d.from != nil && m < *d.from-slack {
		d.unfiltered = d.cursor.from.name
	} else if d.to != nil && m > *d.to+slack {
		d.unfiltered = d.cursor.to.name
	}
	return m, s, nil
}

func (d *dating) add(ctx context.Context, rows *table, object []byte) error {
	m, s, err := d.mark(object)
	if err == nil && s.Format != "" && s.isTime() {
		var column int
		column, err = rows.Column(timeColumn)
		if err == nil {
			rows.Time(column, d.moment(m, s))
		}
	}
	if d.unfiltered != "" {
		d.warnOnce(d.watcher, d.unfiltered, fmt.Sprintf("the server seems to ignore the filter %q: it sends records whose %s is outside it, so every pass reads more than it needs; check resources.%s.cursor", d.unfiltered, d.cursor.field, d.name))
	}
	if err != nil {
		return err
	}
	return rows.add(ctx, object, nil)
}

// moment is when a value of the field lies. A date begins in the config's zone, as a typed one does.
func (l *list) moment(m mark, s spelling) time.Time {
	if s.Format == dateFormat {
		return parse.FromWall(m.time(), cmp.Or(l.Timezone, time.UTC))
	}
	return m.time()
}

// conclude fails if no record had the field. One of them is given to show what they have.
func (d *dating) conclude(record []byte) error {
	if d.others > 0 && d.dated == 0 && len(jsonrow.Lookup(record, d.cursor.field)) == 0 {
		return d.missingField("cursor.field", d.cursor.field, record)
	} else if d.others > 0 {
		d.warnOnce(d.watcher, "undated", fmt.Sprintf("some records have no %s, so the server's filter may leave them out", d.cursor.field))
	}
	return nil
}

// doubtEmpty fails a read that got nothing, if the list without the filter has a record well within the bounds, before it and after.
func (d *dating) doubtEmpty(ctx context.Context, s spelling) error {
	within := func(m *mark) bool {
		return m != nil && d.from != nil && *m > *d.from+s.step() && (d.to == nil || *m < *d.to-s.step())
	}
	if !within(d.witness.Load()) {
		return nil
	} else if _, err := d.sample(ctx, d.watcher); err != nil || !within(d.witness.Load()) {
		return err
	}
	return d.mistake("cursor", fmt.Sprintf("leaves out records that it should let in: the server sends none for %s=%s", d.cursor.from.name, textOf(s.write(*d.from))), "check its param and format")
}

// startOf is the configured start, or zero for none.
func (l *list) startOf(task sources.Task) time.Time {
	if !l.allDated && !slices.ContainsFunc(l.datedStreams, func(typed string) bool {
		return strings.ReplaceAll(strings.TrimPrefix(names.SnakeCase(typed), l.Name+"_"), "_", "") == strings.ReplaceAll(l.name, "_", "")
	}) {
		return time.Time{}
	}
	return task.Window.From
}

func (l *list) readChanges(ctx context.Context, task sources.Task) (outcome sources.Outcome, err error) {
	at, err := sources.Resume(task.Position, cursorPosition{})
	if err != nil {
		return outcome, err
	}
	afresh := cursorPosition{position: position{Of: l.signature()}}
	if at.Of != afresh.Of || (at.Walk.Ended && at.Through == nil) || l.startOf(task).Before(at.From) || (at.Began.IsZero() && l.gate.Now().Sub(at.WholeAt).Abs() >= l.cursor.reread) {
		at = afresh
	}
	through := at.Through
	greatest, err := l.readFrom(ctx, task, at)
	if err != nil || through == nil || (greatest != nil && *greatest >= *through) {
		return outcome, err
	}
	// The bound lets in the latest record of the last read. Either that has gone, or the server reads the filter another way.
	task.Watcher.Log().Info("the latest record did not come again; reading the whole list")
	greatest, err = l.readFrom(ctx, task, afresh)
	if err == nil && greatest != nil && *greatest >= *through {
		task.Watcher.Log().Warn(fmt.Sprintf("the filter %q leaves out records that it should let in, so the whole list was read; check param and format under resources.%s.cursor", l.cursor.from.name, l.name))
	}
	return outcome, err
}

// readFrom moves the cursor only once it has read to the end, since rows come in any order.
func (l *list) readFrom(ctx context.Context, task sources.Task, at cursorPosition) (greatest *mark, err error) {
	whole := at.Through == nil
	if whole && at.Began.IsZero() {
		at.From = l.startOf(task)
		if !at.From.IsZero() {
			if at.Spelling, err = l.sample(ctx, task.Watcher); err != nil {
				return nil, err
			} else if !at.Spelling.isTime() {
				at.From = time.Time{}
			}
		}
	}
	rows, began := l.newTable(task), l.Clock.Now()
	d := &dating{list: l, watcher: task.Watcher, from: at.lowerBound(l.cursor.lag), greatest: at.Greatest}
	w := &walk{list: l, watcher: task.Watcher, asked: d.ask(at.Spelling), lastChance: true}
	note := func() {
		// Only a reply has shown the server's time.
		at.Began = cmp.Or(at.Began, l.gate.Now().Add(began.Sub(l.Clock.Now())))
		if d.spelling.Format != "" {
			at.Spelling = d.spelling.as(l.cursor.format)
		}
		// A counter has no clock to go by, but a second walk sees every change up to the greatest value of the first.
		if at.Spelling.isTime() || !w.Again || at.Greatest == nil {
			at.Greatest = d.greatest
		}
	}
	var first []byte
	changes := liveChanges{walk: w}
	w.use = func(object []byte) error {
		if first == nil {
			first = bytes.Clone(object)
		}
		before := d.greatest
		err := d.add(ctx, rows, object)
		changes.note(d, before, at.Began)
		return err
	}
	w.save = func(p progress) error {
		note()
		at.Walk = p
		return rows.Checkpoint(ctx, at)
	}
	err = w.run(ctx, at.Walk)
	if err == nil {
		err = d.conclude(first)
	}
	if err == nil && whole && w.Records == 0 {
		err = d.doubtEmpty(ctx, at.Spelling)
	}
	if err != nil {
		return nil, err
	}
	note()
	if whole {
		scope := row.Scope{}
		at.WholeAt = at.Began
		if !at.From.IsZero() && at.Greatest != nil {
			scope.Window = span.Range{From: at.From, To: endOfTime}
		}
		if at.From.IsZero() || at.Greatest != nil {
			err = rows.Sweep(ctx, scope)
		}
	}
	if err != nil {
		return nil, err
	}
	at.advance(l.gate.Now())
	return d.greatest, rows.Checkpoint(ctx, at)
}

func (at *cursorPosition) lowerBound(lag time.Duration) *mark {
	var bound mark
	switch {
	case at.Through != nil && at.Spelling.isTime():
		bound = *at.Through - mark(lag.Microseconds())
	case at.Through != nil:
		bound = *at.Through
	case !at.From.IsZero():
		bound = markOf(at.From)
	default:
		return nil
	}
	return new(at.Spelling.below(bound))
}

// advance stops short of what changed during the read: an earlier page may have been read before such a change.
func (at *cursorPosition) advance(now time.Time) {
	if greatest := at.Greatest; greatest != nil {
		through := *greatest
		if s := at.Spelling; s.isTime() {
			// Without a zone, the field cannot be compared with the server's clock.
			if s.Format == isoFormat && !strings.ContainsAny(s.Layout, "Z7U") {
				through -= mark(now.Sub(at.Began).Microseconds())
			}
			through = min(through, markOf(at.Began))
		}
		if at.Through == nil || through > *at.Through {
			at.Through = &through
		}
	}
	at.Walk, at.Began, at.Greatest = progress{}, time.Time{}, nil
}

func (l *list) readWindow(ctx context.Context, task sources.Task) (outcome sources.Outcome, err error) {
	s, err := l.knownSpelling(ctx, task.Watcher)
	if err != nil {
		return outcome, err
	}
	rows, d := l.newTable(task), l.bounded(task.Watcher, s, task.Window)
	w := &walk{asked: d.ask(s), lastChance: true, use: func(object []byte) error { return d.add(ctx, rows, object) }}
	if err := l.walkInto(ctx, task, rows, w); err != nil {
		return outcome, err
	}
	if w.Records == 0 {
		if err := d.doubtEmpty(ctx, s); err != nil {
			return outcome, err
		}
	}
	return outcome, rows.Sweep(ctx, row.Scope{Window: task.Window})
}

func (l *list) bounded(watcher sources.Watcher, s spelling, window span.Range) *dating {
	from, to := markOf(window.From), markOf(window.To)
	if s.Format == dateFormat {
		// The server's dates may be the zone's or UTC's.
		zone := cmp.Or(l.Timezone, time.UTC)
		from, to = min(from, markOf(parse.Wall(window.From.In(zone)))), max(to, markOf(parse.Wall(window.To.In(zone))))
	}
	return &dating{list: l, watcher: watcher, from: new(s.below(from)), to: new(s.above(to))}
}
