package marketo_test

import (
	"context"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// wrongClock is ahead of the server's by some time.
type wrongClock struct {
	clock.Clock
	ahead time.Duration
}

func (c wrongClock) Now() time.Time { return c.Clock.Now().Add(c.ahead) }

func (c wrongClock) SleepUntil(ctx context.Context, t time.Time) error {
	return c.Clock.SleepUntil(ctx, t.Add(-c.ahead))
}

func TestAWrongLocalClockChangesNothing(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities]")
	for _, ahead := range []time.Duration{400 * day, -3 * day, 0} {
		a.Options.Clock = wrongClock{a.clock, ahead}
		a.MustSync()
		a.wantExact("leads", "activities")
		if fetched := a.Coverage("marketo_leads"); len(fetched) != 1 || a.clock.Now().Sub(fetched[0].To) < 10*time.Minute || fetched[0].From.Sub(t0.Add(-6*day)).Abs() > time.Hour {
			t.Errorf("with the clock %s ahead, %v is fetched at %s", ahead, fetched, a.clock.Now())
		}
		a.Edit(func(d *sim.Data) { d.Leads[0].Record["title"], d.Leads[0].Changed = ahead.String(), a.clock.Now() })
		a.clock.Advance(time.Hour)
	}
}

func TestASleepThatOutlastsTheTokenAndTheFileIsSurvived(t *testing.T) {
	a := small(t, sim.Options{JobTime: time.Second}, "activities, poll_interval: 40m, max_export_days: 31, lag: 7d")
	engine, wait := a.Start(t.Context())
	enginetest.Eventually(t, "an export is queued", func() bool { return engine.Snapshot().Streams[0].Wait.Cause == "vendor" })
	a.clock.Advance(9 * day)
	enginetest.Eventually(t, "the pass ends", func() bool {
		if until := engine.Snapshot().Streams[0].Wait.Until; !until.IsZero() {
			a.clock.Advance(max(until.Sub(a.clock.Now()), 0))
		}
		return engine.Snapshot().Streams[0].State == "done"
	})
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	a.wantExact("activities")
	enginetest.WantWords(t, a.Log(), "no longer has the file")
}
