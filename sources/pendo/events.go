package pendo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// events declares a stream of single events or, if its time field is hour, of hourly totals.
type events struct {
	name, doc, source string
	// time and id are the fields to sort by.
	time, id string
	// tagList, if set, names the list of the tags that id refers to, whose edits rewrite these rows.
	tagList string
}

func (e events) totals() bool { return e.time == "hour" }

func (e events) layout() jsonrow.Layout {
	return jsonrow.Layout{Columns: keyedSchema(e.name), Declared: usualTypes, Time: e.time, Identifies: func(field string) bool { return !e.totals() || !isMeasure(field) }}
}

func (e events) stream(c *client) sources.Stream {
	layout := e.layout()
	s := &eventStream{events: e, client: c, tags: c.tags[e.tagList]}
	stream := sources.Stream{
		Name: e.name, Doc: e.doc, Kind: sources.Windowed, Columns: layout.Columns,
		Key: []string{row.DerivedKey}, TimeColumn: e.time, Joins: []string{"visitorId", e.id}, Partition: appField, Mutable: e.totals(),
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			plan := sources.Plan{
				Selection: c.selection(false),
				Parts:     sources.Parts{Names: c.apps, Only: withinApps(c.apps)},
				Windows:   sources.Windows{Lag: c.Lag, Size: sources.Sizing{Shortest: time.Hour, Longest: c.backfillWindow, Align: time.Hour}, Counting: sources.Counting{Unsettled: unsettled, Weekly: 90 * day, Longest: longestWindow}, Slots: c.gate.Reads()},
			}
			if e.totals() {
				plan.Windows.Lag += time.Hour // A total is dated by its hour's start, and grows until its end.
			}
			if !c.anonymous {
				plan.Note = "anonymous_visitors: false does not apply to events, so this table has anonymous visitors' rows"
			}
			s.tags.openPass()
			s.pieceLimit.Store(int64(max(c.pageLimit, smallestLimit)))
			return plan, c.checkKey(ctx, w)
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, s.read(ctx, task)
		},
		Count: s.count, Estimate: s.estimate,
	}
	stream.Sums = []string{e.time}
	if e.totals() {
		stream.Sums = summed
	}
	if s.tags != nil {
		stream.Revise = s.revise
	}
	return stream
}

// eventStream is what a stream's reads, counts and revisions share.
type eventStream struct {
	events
	client *client
	// tags is nil if no edit rewrites the stream.
	tags *tags
	// pieceLimit is the limit that last served for the pieces of an hour, in this pass.
	pieceLimit atomic.Int64
}

func (s *eventStream) read(ctx context.Context, task sources.Task) error {
	at, err := sources.Resume(task.Position, eventPosition{Next: task.Window.From.UnixMilli()})
	if err == nil {
		err = s.tags.noteBaseline(ctx, task.Watcher)
	}
	if err != nil {
		return err
	}
	r := s.reader(ctx, task)
	// An empty window is asked for twice, unless a count will check it.
	r.doubtEmpty = task.Window.From.Before(s.client.gate.Now().Add(day-unsettled)) || !s.client.hasCounted(s.name)
	if err := r.read(ctx, at.Next, func(at eventPosition) error { return r.rows.Checkpoint(ctx, at) }); err != nil {
		return err
	}
	return r.sweep(ctx, row.Scope{}, func([]string) error { return r.read(ctx, task.Window.From.UnixMilli(), nil) })
}

func (s *eventStream) reader(ctx context.Context, task sources.Task) *eventReader {
	r := &eventReader{eventStream: s, task: task, rows: &keyedRows{Decoder: jsonrow.NewDecoder(task.Output, s.layout())}}
	r.to = receiver{decodes: true, row: func(object []byte) error { return r.rows.write(ctx, object, 1) }}
	if s.totals() {
		r.to = newTwinRows(r.rows, true).receiver(ctx)
	}
	return r
}

// isMeasure picks the fields of an hourly total that change as it grows.
func isMeasure(field string) bool {
	measures := []string{"numEvents", "numMinutes", "firstTime", "lastTime", "lastKeyFrameTimestamp", "uTurnCount"}
	return slices.Contains(measures, field) || strings.HasSuffix(field, "ClickCount")
}

// eventReader reads one window.
type eventReader struct {
	*eventStream
	task       sources.Task
	rows       *keyedRows
	to         receiver
	doubtEmpty bool
	// narrow, if set, keeps each query to some tags.
	narrow func(*query)
}

type eventPosition struct {
	// Next is the first millisecond that has not been read whole.
	Next int64 `json:"next"`
}

// read pages by time alone. When a page is full, its last instant may be
// incomplete, so that instant is fetched whole, without a limit. Cutting it by
// id as well would lose rows without an id, whose place in the order is undefined.
func (r *eventReader) read(ctx context.Context, next int64, save func(eventPosition) error) (err error) {
	from, to := r.task.Window.From.UnixMilli(), r.task.Window.To.UnixMilli()
	at := eventPosition{Next: next}
	for limit := r.client.pageLimit; err == nil && at.Next < to; {
		var p page
		p, err = r.fetch(ctx, at.Next, to, limit)
		if err != nil || limit == 0 || p.rows < limit {
			break
		}
		last, dated := jsonrow.Int(p.last, r.time)
		if !dated || last < at.Next || last >= to {
			limit = 0 // The page gives no place to go on from.
			continue
		}
		_, err = r.fetch(ctx, last, last+1, 0)
		if err == nil {
			at.Next = last + 1
		}
		if err == nil && save != nil {
			r.task.Watcher.Progress(at.Next-from, to-from)
			err = save(at)
		}
	}
	if tooMuch(err) {
		err = r.askForLess(ctx, at.Next, to, err)
	}
	return err
}

// sweep spares the tags that Pendo is rebuilding. It looks them up before and after
// the second read, since a rebuild may begin or end while that runs.
func (r *eventReader) sweep(ctx context.Context, scope row.Scope, readAgain func(tags []string) error) error {
	scope.Window, scope.Only = r.task.Window, withinApps(r.task.Parts)
	if r.tags == nil {
		return r.rows.Sweep(ctx, scope)
	}
	scope.Parent, scope.Except = r.id, r.tags.dirty()
	scope.Again = func(ctx context.Context, doubted []string) ([]string, error) {
		if err := r.tags.refresh(ctx, r.task.Watcher); err != nil {
			return nil, err
		}
		dirty := r.tags.dirty()
		clean := slices.DeleteFunc(slices.Clone(doubted), func(id string) bool { return slices.Contains(dirty, id) })
		if len(clean) == 0 && len(doubted) > 0 {
			return dirty, nil
		}
		err := readAgain(clean)
		if err == nil {
			err = r.rows.Flush(ctx)
		}
		if err == nil {
			err = r.tags.refresh(ctx, r.task.Watcher)
		}
		return r.tags.dirty(), err
	}
	return r.rows.Sweep(ctx, scope)
}

func (r *eventReader) selecting(from, to int64) query {
	q := r.query(r.task.Parts, from, to)
	if r.narrow != nil {
		r.narrow(&q)
	}
	return q
}

// askForLess has the window halved or, if it is down to an hour, reads the rest in pieces.
func (r *eventReader) askForLess(ctx context.Context, from, to int64, cause error) error {
	if r.task.Window.Length() > time.Hour {
		return fmt.Errorf("%w: %s", sources.ErrWindowTooLarge, problem.WhatOf(cause))
	}
	ids := slices.Compact([]string{"visitorId", r.id})
	p := pieces{client: r.client, watcher: r.task.Watcher, query: r.selecting(from, to), ids: ids, to: r.to, limit: int(r.pieceLimit.Load())}
	err := p.read(ctx)
	if err == nil {
		r.pieceLimit.Store(int64(p.limit))
	}
	return err
}

func (r *eventReader) fetch(ctx context.Context, from, to int64, limit int) (page, error) {
	q := r.selecting(from, to)
	q.sort, q.limit = []string{r.time, r.id}, limit
	// A window may well be empty, but what follows a full page seldom is.
	q.doubtEmpty = r.doubtEmpty || from > r.task.Window.From.UnixMilli() || limit == 0
	return r.client.aggregate(ctx, r.task.Watcher, q, r.to)
}

// query selects [from, to). The series snaps to whole hours, so the filter sets the exact bounds.
func (e events) query(apps []string, from, to int64) query {
	q := query{
		source:   e.source,
		params:   inApps(apps, false),
		series:   &timeSeries{Period: "hourRange", First: from, Last: to - 1},
		filter:   fmt.Sprintf("%s >= %d && %[1]s < %[3]d", e.time, from, to),
		timeouts: timeoutsBeforeNarrowing,
	}
	if to == from+1 {
		q.filter = fmt.Sprintf("%s == %d", e.time, from)
	}
	return q
}
