package marketo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func bytesOf(exports []sim.Export) (bytes int) {
	for _, e := range exports {
		bytes += e.Bytes
	}
	return bytes
}

// lookBacks are the exports that reach over two days back.
func (a *account) lookBacks() (exports []sim.Export) {
	for _, e := range a.Stats().Exports {
		if a.clock.Now().Sub(e.From) > 2*day {
			exports = append(exports, e)
		}
	}
	return exports
}

// syncedWeek holds eight days of activities, and returns what reading them cost.
func syncedWeek(t *testing.T, options sim.Options, keys string) (a *account, bytes int) {
	a = newAccount(t, options, sim.Generate(days(8)), "start_date: 9d, streams: activities"+keys)
	a.MustSync()
	return a, bytesOf(a.Stats().Exports)
}

func TestAnActivityAnHourLateArrivesWithTheNextPass(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]int{"": 1, ", lag: 5m": 0} {
		a, _ := syncedWeek(t, sim.Options{}, keys)
		a.MustSync() // This is the day's look back.
		late := a.Backdate(1, time.Hour)
		a.clock.Advance(3 * time.Hour)
		a.MustSync()
		if got := len(a.Query("SELECT 1 FROM marketo_activities WHERE marketo_guid = ?", late.GUID)); got != want {
			t.Errorf("with %q the file has %d such rows, want %d", keys, got, want)
		}
	}
}

func TestActivitiesAWeekLateArriveWithinADay(t *testing.T) {
	t.Parallel()
	a, whole := syncedWeek(t, sim.Options{}, "")
	a.MustSync()
	a.Stats()
	for _, late := range []time.Duration{7 * day, 3 * day, 3*day + 2*time.Hour} {
		a.Backdate(1, late)
	}
	a.clock.Advance(day - 10*time.Minute)
	a.MustSync()
	a.wantExact("activities")
	if exports := a.lookBacks(); len(exports) > 5 || bytesOf(exports) > whole/2 {
		t.Errorf("that took %s, with %d bytes where all is %d", windows(exports), bytesOf(exports), whole)
	}
}

func TestALookBackThatFindsNothingIsOneNarrowExportADay(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	a, whole := syncedWeek(t, sim.Options{}, "")
	for pass := 1; pass <= 8; pass++ {
		a.clock.Advance(6 * time.Hour)
		a.MustSync()
		if exports, want := a.lookBacks(), map[int]int{1: 1, 5: 1}[pass]; len(exports) != want || bytesOf(exports) > whole/5 {
			t.Errorf("pass %d took %q, with %d bytes where all is %d", pass, windows(exports), bytesOf(exports), whole)
		}
	}
}

func TestTheWeekIsReadAgainIfKeysCannotBeExported(t *testing.T) {
	t.Parallel()
	a, _ := syncedWeek(t, sim.Options{NoActivityFields: true}, "")
	a.Backdate(1, 6*day)
	a.clock.Advance(day)
	a.MustSync()
	a.wantExact("activities")
	if !strings.Contains(a.Log(), "count") {
		t.Error("the log does not say that activities cannot be counted")
	}
}

func TestAVisitThatJoinsALeadMonthsLaterArrivesWithinAWeek(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	a := newAccount(t, sim.Options{}, sim.Generate(days(8)), "start_date: 80d, streams: activities")
	a.MustSync()
	a.Backdate(1, 70*day)
	var weekly int
	for range 10 {
		a.Stats()
		a.clock.Advance(day)
		a.MustSync()
		if slices.ContainsFunc(a.Stats().Exports, func(e sim.Export) bool { return a.clock.Now().Sub(e.From) > 20*day }) {
			weekly++
		}
	}
	a.wantExact("activities")
	if weekly != 1 {
		t.Errorf("%d of ten daily passes looked far back, want 1", weekly)
	}
}
