package sync_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	gosync "sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const day = 24 * time.Hour

var t0 = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// event is a row of the toy source, which has one every hour for parts 1 and 2.
type event struct {
	id   int64
	at   time.Time
	part int64
}

func eventsIn(window span.Range, parts []string) (events []event) {
	for at := window.From.Add(time.Hour - 1).Truncate(time.Hour); at.Before(window.To); at = at.Add(time.Hour) {
		for part := int64(1); part <= 2; part++ {
			if parts == nil || slices.Contains(parts, strconv.FormatInt(part, 10)) {
				events = append(events, event{id: at.Unix() + part, at: at, part: part})
			}
		}
	}
	return events
}

// toy is a source with two windowed streams, a and b, whose reads a test can watch and upset.
type toy struct {
	*enginetest.Harness
	t               *testing.T
	clock           *clocktest.Fake
	plan            sources.Plan
	entities, daily bool
	// The server says that it is lead ahead of our clock, and has no rows past trueLead.
	lead, trueLead time.Duration
	// before runs ahead of each of a read's rows, and once for a read with none.
	before func(ctx context.Context, stream string, task sources.Task) error
	// outcome, if set, is what a finished read reports.
	outcome func(sources.Task) sources.Outcome

	mu        gosync.Mutex
	tasks     map[string][]sources.Task
	abandoned int
}

func newToy(t *testing.T, config string) *toy {
	toy := &toy{t: t, clock: clocktest.New(t0), tasks: map[string][]sources.Task{}}
	toy.plan = sources.Plan{
		Windows: sources.Windows{Lag: 2 * time.Hour, Size: sources.Sizing{Shortest: time.Hour, Longest: day, Align: time.Hour}, Slots: sources.NewSlots(1, "Waiting for a slot")},
	}
	toy.Harness = enginetest.New(t, toy.clock, sources.Connector{
		Type:     "toy",
		Defaults: sources.Settings{Streams: []string{"a"}, Interval: 6 * time.Hour, Concurrency: 1, RateLimit: sources.Rate{Calls: 1, Per: time.Second}},
		Configure: func(sources.Options, sources.Settings) sources.Opener {
			return func(sources.Env) sources.Source {
				found := sources.Stream{Name: "found_*", Discover: func(context.Context, sources.Watcher) ([]sources.Stream, error) {
					return []sources.Stream{toy.stream("found_x"), toy.stream("found_y")}, nil
				}}
				now := func() time.Time { return toy.clock.Now().Add(toy.lead) }
				return sources.Source{Now: now, Streams: []sources.Stream{toy.stream("a"), toy.stream("b"), toy.stream("b_a"), found}}
			}
		},
	})
	toy.set(config)
	return toy
}

func (toy *toy) set(config string) { toy.Configure("sources: {toy: {" + config + "}}") }

func (toy *toy) stream(name string) sources.Stream {
	columns := []row.Column{{Name: "id", Type: row.Integer}, {Name: "at", Type: row.Time}, {Name: "part", Type: row.Integer}}
	return sources.Stream{
		Name: name, Kind: sources.Windowed, Columns: columns, Key: []string{"id"}, TimeColumn: "at", Entity: toy.entities, Daily: toy.daily,
		Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) { return toy.plan, nil },
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			toy.mu.Lock()
			toy.tasks[name] = append(toy.tasks[name], task)
			toy.mu.Unlock()
			if err := toy.read(ctx, name, columns, task); err != nil || toy.outcome == nil {
				return sources.Outcome{}, err
			}
			return toy.outcome(task), nil
		},
		Abandon: func(context.Context, sources.Watcher, json.RawMessage) error {
			toy.mu.Lock()
			defer toy.mu.Unlock()
			toy.abandoned++
			return nil
		},
	}
}

// read checkpoints the last id after every ten rows.
func (toy *toy) read(ctx context.Context, name string, columns []row.Column, task sources.Task) error {
	rows := row.NewRows(task.Output)
	for _, column := range columns {
		if _, err := rows.Column(column); err != nil {
			return err
		}
	}
	after, _ := strconv.ParseInt(string(task.Position), 10, 64)
	events := slices.DeleteFunc(eventsIn(task.Window.Until(toy.clock.Now().Add(toy.trueLead)), task.Parts), func(e event) bool { return e.id <= after })
	for n := range max(len(events), 1) {
		if toy.before != nil {
			if err := toy.before(ctx, name, task); err != nil {
				return err
			}
		}
		if n == len(events) {
			break
		}
		rows.Int(0, events[n].id)
		rows.Time(1, events[n].at)
		rows.Int(2, events[n].part)
		err := rows.EndRow(ctx)
		if err == nil && n%5 == 4 {
			err = rows.Flush(ctx)
		}
		if err == nil && n%10 == 9 {
			err = task.Output.Checkpoint(ctx, fmt.Append(nil, events[n].id))
		}
		if err != nil {
			return err
		}
	}
	return rows.Flush(ctx)
}

// takeTasks returns the reads of stream a since the last call.
func (toy *toy) takeTasks() []sources.Task {
	toy.mu.Lock()
	defer toy.mu.Unlock()
	tasks := toy.tasks["a"]
	delete(toy.tasks, "a")
	return tasks
}

// wantReads compares the reads of stream a with lanes and windows in hours from t0.
func (toy *toy) wantReads(want ...string) {
	toy.t.Helper()
	var got []string
	for _, task := range toy.takeTasks() {
		text := fmt.Sprintf("%s %g..%g", task.Windowed.Lane, task.Window.From.Sub(t0).Hours(), task.Window.To.Sub(t0).Hours())
		if task.Parts != nil {
			text += fmt.Sprint(" ", task.Parts)
		}
		if task.Position != nil {
			text += " resumed"
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		toy.t.Fatalf("reads:\n got %q\nwant %q", got, want)
	}
}

// wantRows fails unless the table has every event in the ranges.
func (toy *toy) wantRows(table string, ranges ...span.Range) {
	toy.t.Helper()
	stored := map[any]bool{}
	for _, row := range toy.Rows(table) {
		stored[row["id"]] = true
	}
	for _, r := range ranges {
		for _, e := range eventsIn(r, toy.plan.Parts.Names) {
			if !stored[e.id] {
				toy.t.Fatalf("%s lacks the event at %s, part %d, of %s", table, e.at, e.part, r)
			}
		}
	}
}

func hours(from, to int) span.Range {
	return span.Range{From: t0.Add(time.Duration(from) * time.Hour), To: t0.Add(time.Duration(to) * time.Hour)}
}

func wantRanges(t *testing.T, what string, got span.Ranges, want ...span.Range) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(span.Ranges(want)) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// app is a continuous run.
type app struct {
	*sync.Engine
	t    *testing.T
	quit func()
}

func (toy *toy) startApp() app { return startApp(toy.t, toy.Harness) }

func startApp(t *testing.T, r *enginetest.Harness) app {
	r.Options.Continuous = true
	ctx, cancel := context.WithCancel(t.Context())
	engine, wait := r.Start(ctx)
	r.Options.Continuous = false
	return app{Engine: engine, t: t, quit: func() {
		cancel()
		if err := wait(); err != nil {
			t.Fatal(err)
		}
	}}
}

func (a app) await(stream, what string, holds func(sync.StreamStatus) bool) (status sync.StreamStatus) {
	a.t.Helper()
	enginetest.Eventually(a.t, stream+" "+what, func() bool {
		status = enginetest.StreamIn(a.Snapshot(), stream)
		return holds(status)
	})
	return status
}

func (a app) awaitState(stream string, state sync.State) sync.StreamStatus {
	a.t.Helper()
	return a.await(stream, string(state), func(s sync.StreamStatus) bool { return s.State == state })
}
