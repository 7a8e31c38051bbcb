package rest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/span"
	"tapdeck/sources"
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
	Through  *cursorValue `json:"through,omitempty"`
	Spelling spelling     `json:"spelling,omitzero"`
	// Began is set while a read is under way, and Greatest is the most that it has seen.
	Began    time.Time    `json:"began,omitzero"`
	Greatest *cursorValue `json:"greatest,omitempty"`
	Overlap  overlap      `json:"overlap,omitzero"`
}

// cursorReader reads what has changed since the last sync or, if the cursor has an end_param, windows of time.
type cursorReader struct {
	*resource
	list  *list
	clock clock.Clock
	zone  *time.Location
	// hasStart means that the config gives this stream a start.
	hasStart bool
	// spelling is that of the bounds since the latest sample, and shown the same if a record has borne it out.
	spelling, shown atomic.Pointer[spelling]
	// unfilteredMax is the greatest value of the cursor in the latest sample.
	unfilteredMax atomic.Pointer[cursorValue]
	// margin is added to both sides of a window, once it is known whether the server needs one.
	margin atomic.Pointer[time.Duration]
}

func (r *cursorReader) stream() sources.Stream {
	s := newStream(r.list, r.count)
	s.TimeColumn = timeColumn.Name
	if r.cursor.windowed() {
		s.Kind, s.Prepare, s.Read = sources.Windowed, r.prepareWindows, r.readWindow
		s.Columns = append(s.Columns, timeColumn)
	} else {
		s.Kind, s.Read, s.Estimate = sources.Cursor, r.readChanges, r.estimate
	}
	return s
}

func (r *cursorReader) firstPage(ctx context.Context, w sources.Watcher) (page, error) {
	g, err := r.search(ctx, w, time.Time{})
	return g.page, err
}

func (r *cursorReader) count(ctx context.Context, req sources.CountRequest) (int64, error) {
	if r.cursor.windowed() {
		return r.countWindow(ctx, req.Watcher, req.Window)
	}
	return r.countSinceStart(ctx, req)
}

// countSinceStart adds the stored rows from before the start, of which the server is not asked.
func (r *cursorReader) countSinceStart(ctx context.Context, req sources.CountRequest) (int64, error) {
	at, err := sources.Resume(req.Position, cursorPosition{})
	if err != nil {
		return 0, err
	}
	at.Through = nil
	d := r.track(req.Watcher, at.lowerBound(0), nil)
	var total int64
	err = r.ask(ctx, d, at.Spelling, func(a requestArgs) (err error) {
		total, err = r.list.totalOf(ctx, req.Watcher, a)
		return err
	})
	if err != nil || d.from == nil {
		return total, err
	}
	older, err := req.Stored.Rows(row.Scope{Window: span.Range{From: time.Unix(0, 0), To: d.from.moment(at.Spelling, r.zone)}})
	return total + older, err
}

// startOf is the configured start, or zero for none.
func (r *cursorReader) startOf(task sources.Task) time.Time {
	if !r.hasStart {
		return time.Time{}
	}
	return task.Window.From
}

// track follows the cursor through a read with the given bounds, which may be nil.
func (r *cursorReader) track(watcher sources.Watcher, from, to *cursorValue) *cursorTracker {
	return &cursorTracker{resource: r.resource, warnings: r.list.warnings, zone: r.zone, watcher: watcher, from: from, to: to}
}

// ask sends the tracker's bounds or, if it has none, asks for everything.
func (r *cursorReader) ask(ctx context.Context, d *cursorTracker, s spelling, ask func(requestArgs) error) error {
	if d.from == nil {
		return r.askAll(ctx, d.watcher, ask)
	}
	return ask(d.args(s))
}

// checkEmpty fails a read that got nothing, if a sample of the list has a record well within the bounds, before it and after.
func (r *cursorReader) checkEmpty(ctx context.Context, d *cursorTracker, s spelling) error {
	within := func(m *cursorValue) bool {
		return m != nil && d.from != nil && *m > *d.from+s.step() && (d.to == nil || *m < *d.to-s.step())
	}
	if !within(r.unfilteredMax.Load()) {
		return nil
	} else if _, err := r.sample(ctx, d.watcher, time.Time{}); err != nil || !within(r.unfilteredMax.Load()) {
		return err
	}
	return d.mistake("cursor", fmt.Sprintf("leaves out records that it should let in: the server sends none for %s=%s", d.cursor.from.name, textOf(s.write(*d.from))), "check its param and format")
}

func (r *cursorReader) readChanges(ctx context.Context, task sources.Task) (outcome sources.Outcome, err error) {
	at, err := sources.Resume(task.Position, cursorPosition{})
	if err != nil {
		return outcome, err
	}
	afresh := cursorPosition{position: position{Of: r.signature()}}
	if at.Of != afresh.Of || (at.Walk.Ended && at.Through == nil) || r.startOf(task).Before(at.From) || (at.Began.IsZero() && r.list.gate.Now().Sub(at.WholeAt).Abs() >= r.cursor.reread) {
		at = afresh
	}
	if at.Through != nil && at.Overlap.Known == (latestRecord{}) {
		at.Overlap.Known.Value = *at.Through
	}
	for {
		complete, err := r.readFrom(ctx, task, &at)
		switch {
		case err != nil || complete:
			return outcome, err
		// The bound lets in the latest record of the last read. That has changed or gone, or the server reads the filter another way.
		case at.Spelling.isTime() && !at.Overlap.Wider:
			task.Watcher.Log().Debug("the latest record did not come again as it was; reading from a day earlier")
			at.Walk, at.Overlap.Wider = progress{}, true
		default:
			task.Watcher.Log().Info("the latest record did not come again; reading the whole list")
			afresh.Overlap = overlap{Known: at.Overlap.Known, Wider: true}
			at = afresh
		}
	}
}

// readFrom moves the cursor only once it has read to the end, since rows come in any order, and has met the read before.
func (r *cursorReader) readFrom(ctx context.Context, task sources.Task, at *cursorPosition) (complete bool, err error) {
	whole := at.Through == nil
	if whole && at.Began.IsZero() {
		at.From = r.startOf(task)
		if !at.From.IsZero() {
			if at.Spelling, err = r.sample(ctx, task.Watcher, at.From); err != nil {
				return false, err
			} else if !at.Spelling.isTime() {
				at.From = time.Time{}
			}
		}
	}
	rows, began := r.list.newTable(task), r.clock.Now()
	d := r.track(task.Watcher, at.lowerBound(r.cursor.lag), nil)
	d.greatest = at.Greatest
	w := r.list.newWalk(task.Watcher, requestArgs{}, nil)
	w.lastChance = true
	w.readAhead(rows.Rows, nil)
	note := func() {
		// Only a reply has shown the server's time.
		at.Began = cmp.Or(at.Began, r.list.gate.Now().Add(began.Sub(r.clock.Now())))
		if shown := r.shown.Load(); shown != nil && shown.Fixed {
			at.Spelling = *shown
		} else if d.spelling.Format != "" && !at.Spelling.Fixed {
			at.Spelling = d.spelling.as(r.cursor.format)
		}
		// A counter has no clock to go by, but a second walk sees every change up to the greatest value of the first.
		if at.Spelling.isTime() || !w.Again || at.Greatest == nil {
			at.Greatest = d.greatest
		}
	}
	var first []byte
	var present cursorValue
	changes := liveChanges{walk: w, serverNow: r.list.gate.Now}
	w.use = func(object []byte) error {
		if first == nil {
			first, present = bytes.Clone(object), cursorAt(r.list.gate.Now().Add(clockSlack))
		}
		before, dated := d.greatest, d.dated
		err := d.add(ctx, rows, object)
		if d.dated > dated && at.Overlap.note(r.resource, object, d.latest, d.spelling.isTime() && d.latest > present) && at.Overlap.Wider {
			r.list.warnings.once(task.Watcher, "narrow", fmt.Sprintf("the filter %q leaves out records that it should let in, so a longer time was read; check format and lag under resources.%s.cursor", r.cursor.from.name, r.name))
		}
		changes.note(d, before, at.Began)
		return err
	}
	w.save = func(p progress) error {
		note()
		at.Walk = p
		return rows.Checkpoint(ctx, at)
	}
	err = r.ask(ctx, d, at.Spelling, func(a requestArgs) error {
		w.asked = a
		return w.run(ctx, at.Walk)
	})
	if err == nil {
		err = d.conclude(first)
	}
	if err == nil && whole && w.Records == 0 {
		err = r.checkEmpty(ctx, d, at.Spelling)
	}
	if err != nil {
		return false, err
	}
	note()
	if !whole && !at.Overlap.holds(*at.Through, at.Spelling.isTime()) {
		return false, nil
	}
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
		return false, err
	}
	at.advance(r.list.gate.Now())
	return true, rows.Checkpoint(ctx, at)
}

func (at *cursorPosition) lowerBound(lag time.Duration) *cursorValue {
	var bound cursorValue
	switch {
	case at.Through != nil && at.Overlap.Wider:
		bound = *at.Through - cursorValue((lag + widening).Microseconds())
	case at.Through != nil && at.Spelling.isTime():
		bound = *at.Through - cursorValue(lag.Microseconds())
	case at.Through != nil:
		bound = *at.Through
	case !at.From.IsZero():
		bound = cursorAt(at.From)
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
				through -= cursorValue(now.Sub(at.Began).Microseconds())
			}
			through = min(through, cursorAt(at.Began))
		}
		if at.Through == nil || through > *at.Through {
			at.Through = &through
		}
	}
	// The next read must have a record to meet.
	if latest := at.Overlap.Latest; latest.Key == 0 {
		at.Through = nil
	} else if at.Through != nil && *at.Through > latest.Value {
		at.Through = &latest.Value
	}
	at.Walk, at.Began, at.Greatest, at.Overlap = progress{}, time.Time{}, nil, overlap{Known: at.Overlap.Latest}
}
