package sync_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/enginetest"
)

func TestOneWrongDateLosesNothing(t *testing.T) {
	enginetest.Slow(t)
	for _, lead := range []time.Duration{2 * day, 400 * day, -2 * day, time.Unix(0, 0).Sub(t0)} {
		for _, steady := range []time.Duration{0, 3 * day, -3 * day} {
			for _, pause := range []int{1, 100} {
				t.Run(fmt.Sprint(lead, " on a lead of ", steady, ", then ", pause), func(t *testing.T) {
					t.Parallel()
					toy := newToy(t, "start_date: 2026-03-15")
					toy.plan.Windows.Size.Longest = 1000 * day
					toy.trueLead, toy.lead = steady, steady
					now := func() time.Time { return toy.clock.Now().Add(steady) }
					toy.MustSync()
					toy.MustSync()
					before := toy.Coverage("toy_a")

					toy.clock.Advance(time.Hour)
					toy.lead += lead
					toy.MustSync()
					held := toy.Coverage("toy_a")
					if before.Without(held...) != nil || held[0].To.After(toy.clock.Now().Add(max(steady, 0))) || !strings.Contains(toy.Log(), "the server's clock is") {
						t.Fatalf("%v is held at %s, and was %v", held, now(), before)
					}

					toy.clock.Advance(time.Duration(pause) * time.Hour)
					toy.lead = steady
					toy.MustSync()
					wantRanges(t, "coverage", toy.Coverage("toy_a"), span.Range{From: before[0].From, To: now().Add(-2 * time.Hour)})
					toy.wantRows("toy_a", span.Range{From: before[0].From, To: now()})
				})
			}
		}
	}
}

func TestAWrongDateOnTheFirstPassIsTakenBack(t *testing.T) {
	toy := newToy(t, "start_date: 36h")
	toy.lead = 2 * day
	toy.MustSync()
	toy.lead = 0
	toy.clock.Advance(3 * day)
	toy.MustSync()
	toy.wantRows("toy_a", hours(-36, 72))
}

func TestALocalClockThatFallsBehindCostsNoSecondRead(t *testing.T) {
	toy := newToy(t, "start_date: 2h")
	toy.MustSync()
	toy.takeTasks()
	toy.trueLead, toy.lead = 20*time.Hour, 20*time.Hour
	toy.MustSync()
	wantRanges(t, "coverage", toy.Coverage("toy_a"))
	toy.MustSync()
	toy.wantReads("incremental -2..20", "incremental 18..20")
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-2, 18))
}

func TestALeadThatEndsTakesBackAllThatRestedOnIt(t *testing.T) {
	for name, wrongly := range map[string]func(*toy){
		"on two passes": func(toy *toy) {
			toy.MustSync()
			toy.clock.Advance(time.Minute)
			toy.MustSync()
		},
		"on a pass that reopens": func(toy *toy) {
			toy.set("start_date: 9d")
			var slow atomic.Bool
			toy.before = func(_ context.Context, _ string, task sources.Task) error {
				if task.Windowed.Lane == sources.Backfill && !slow.Swap(true) {
					toy.clock.Advance(7 * time.Hour)
				}
				return nil
			}
			toy.MustSync()
		},
	} {
		t.Run(name, func(t *testing.T) {
			toy := newToy(t, "start_date: 7d")
			toy.MustSync()
			toy.lead = 2 * day
			wrongly(toy)
			toy.lead = 0
			toy.clock.Advance(day)
			toy.MustSync()
			toy.wantRows("toy_a", hours(-168, 24))
		})
	}
}
