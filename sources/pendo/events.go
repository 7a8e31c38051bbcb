package pendo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
)

// timeoutsBeforeNarrowing allows for a timeout that was mere chance.
const timeoutsBeforeNarrowing = 2

// events declares a stream of single events or, if its time field is hour, of hourly totals.
type events struct {
	name, doc, source string
	// time and id are the fields to sort by.
	time, id string
}

func (e events) totals() bool { return e.time == "hour" }

func (e events) stream(c *client) sources.Stream {
	columns := keyedSchema(e.name)
	return sources.Stream{
		Name: e.name, Doc: e.doc, Kind: sources.Windowed, Columns: columns,
		Key: []string{sources.DerivedKey}, TimeColumn: e.time, Joins: []string{"visitorId", e.id},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			plan := sources.Plan{
				Parts:   c.apps,
				Lag:     c.Lag,
				Windows: sources.Sizing{Shortest: time.Hour, Longest: c.backfillWindow, Align: time.Hour},
				Slots:   c.gate.Reads(),
			}
			if e.totals() {
				plan.Lag += time.Hour // A total is dated by its hour's start, and grows until its end.
			}
			return plan, c.greet(ctx, w)
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			layout := jsonrow.Layout{Columns: columns, Time: e.time, Identifies: func(field string) bool { return !e.totals() || !isMeasure(field) }}
			r := &eventReader{events: e, client: c, task: task, rows: &keyedRows{Decoder: jsonrow.NewDecoder(task.Output, layout)}}
			err := r.read(ctx)
			if errors.Is(err, gate.ErrTimeout) && r.narrowable() {
				err = fmt.Errorf("%w: %w", sources.ErrWindowTooLarge, err)
			}
			return sources.Outcome{}, err
		},
	}
}

// isMeasure picks the fields of an hourly total that change as it grows.
func isMeasure(field string) bool {
	measures := []string{"numEvents", "numMinutes", "firstTime", "lastTime", "lastKeyFrameTimestamp", "uTurnCount"}
	return slices.Contains(measures, field) || strings.HasSuffix(field, "ClickCount")
}

// eventReader reads one window.
type eventReader struct {
	events
	client *client
	task   sources.Task
	rows   *keyedRows
}

type eventPosition struct {
	// Next is the first millisecond that has not been read whole.
	Next int64 `json:"next"`
}

func (r *eventReader) narrowable() bool { return r.task.Window.Length() > time.Hour }

// read pages by time alone. When a page is full, its last instant may be
// incomplete, so that instant is fetched whole, without a limit. Cutting it by
// id as well would lose rows without an id, whose place in the order is undefined.
func (r *eventReader) read(ctx context.Context) error {
	from, to := r.task.Window.From.UnixMilli(), r.task.Window.To.UnixMilli()
	at, err := sources.Resume(r.task, eventPosition{Next: from})
	for limit := r.client.pageLimit; err == nil && at.Next < to; {
		var p page
		if p, err = r.fetch(ctx, at.Next, to, limit); err != nil || limit == 0 || p.rows < limit {
			break
		}
		last, dated := jsonrow.Int(p.last, r.time)
		if !dated || last < at.Next || last >= to {
			limit = 0 // The page gives no place to go on from.
			continue
		}
		if _, err = r.fetch(ctx, last, last+1, 0); err == nil {
			at.Next = last + 1
			r.task.Watcher.Progress(at.Next-from, to-from)
			err = r.rows.Checkpoint(ctx, at)
		}
	}
	if err != nil {
		return err
	}
	return r.rows.Sweep(ctx, sources.Scope{Window: r.task.Window, Only: withinApps(r.task.Parts)})
}

// fetch reads [from, to). The series snaps to whole hours, so the filter sets the exact bounds.
func (r *eventReader) fetch(ctx context.Context, from, to int64, limit int) (page, error) {
	q := query{
		source: r.source,
		params: inApps(r.task.Parts),
		series: &timeSeries{Period: "hourRange", First: from, Last: to - 1},
		filter: fmt.Sprintf("%s >= %d && %[1]s < %[3]d", r.time, from, to),
		sort:   []string{r.time, r.id},
		limit:  limit,
	}
	if to == from+1 {
		q.filter = fmt.Sprintf("%s == %d", r.time, from)
	}
	if r.narrowable() {
		q.timeouts = timeoutsBeforeNarrowing
	}
	return r.client.aggregate(ctx, r.task.Watcher, q, func(object []byte) error {
		if err := r.rows.open(object); err != nil {
			return err
		}
		return r.rows.EndRow(ctx)
	})
}
