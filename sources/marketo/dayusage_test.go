package marketo_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func (a *account) wantAnswer(query, want string) {
	a.tb.Helper()
	if _, rows := enginetest.Query(a.tb, a.Path, query); fmt.Sprint(rows) != want {
		a.tb.Errorf("%s\ngave %v\nwant %s", query, rows, want)
	}
}

func TestTheWeeksUsageIsKeptAndReadOnceADay(t *testing.T) {
	for endsYesterday, first := range map[bool]string{false: "2026-03-14", true: "2026-03-13"} {
		a := small(t, sim.Options{Neighbour: sim.Neighbour{Earlier: 1000}, WeekEndsYesterday: endsYesterday}, "programs")
		a.MustSync()
		a.MustSync()
		if calls := a.Stats().Steps["last7days.json"]; calls != 2 {
			t.Errorf("%d calls for the week", calls)
		}
		a.wantAnswer("SELECT min(day), max(day) FROM _usage WHERE source = 'marketo' AND kind = 'calls'", "[["+first+" 2026-03-20]]")
		a.wantAnswer("SELECT kind, name, count, ours FROM _usage WHERE day = '2026-03-17' ORDER BY 1", "[[calls crm-sync@example.com 2900 0] [errors 606 45 0]]")
		a.wantAnswer("SELECT name, count FROM _usage WHERE day = '2026-03-18' AND kind = 'errors'", "[[<nil> 0]]")

		_, ours := enginetest.Query(t, a.Path, "SELECT count(*) FROM _requests WHERE url NOT LIKE '%oauth%'")
		a.clock.Advance(3 * day)
		a.MustSync()
		a.wantAnswer("SELECT name, count, substr(as_of, 1, 10) FROM _usage WHERE day = '2026-03-20' AND ours", fmt.Sprintf("[[%s %v 2026-03-23]]", sim.User, ours[0][0]))
		a.wantAnswer("SELECT min(day) FROM _usage", "[["+first+"]]")
	}
}

func TestTheFilesUsageShowsBeforeAnyCall(t *testing.T) {
	a := small(t, sim.Options{Neighbour: sim.Neighbour{Earlier: 1000}}, "programs")
	a.MustSync()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, later := range []time.Duration{time.Hour, day} {
		a.clock.Advance(later)
		engine, wait := a.Start(stopped)
		_ = wait()
		usage := engine.Snapshot().Sources[0].Usage
		days := sources.OfKind(usage.Days, sources.CallsByUser)
		if len(days) != 7 || days[3].Total() != 2900 || days[6].Ours() == 0 || days[6].AsOf.Sub(t0) > time.Minute {
			t.Errorf("the days are %+v", days)
		}
		// Yesterday's counts must not pass for today's.
		if known := len(usage.Tallies[0].Counts) == 2 && usage.Gauges[0].Used > 1000; known != (later < day) {
			t.Errorf("after %s, today is %+v and %+v", later, usage.Tallies[0], usage.Gauges[0])
		}
	}
}

func TestASyncDoesWithoutTheWeek(t *testing.T) {
	for _, answer := range []string{"603", "610", "606", "607", "611"} {
		a := small(t, sim.Options{}, "programs")
		a.Inject(code("last7days", answer, "no", sim.Always))
		a.MustSync()
		a.wantExact("programs")
		if calls := a.Stats().Steps["last7days.json"]; calls > 2 || !strings.Contains(a.Log(), "WARN") {
			t.Errorf("code %s got %d calls, or no warning", answer, calls)
		}
		a.wantAnswer("SELECT day, kind FROM _usage", "[[2026-03-20 calls]]")
	}
}

func TestARefusedSyncLearnsTheLimitAndWhatOthersTake(t *testing.T) {
	a := small(t, sim.Options{RateLimit: 20, RateWindow: 20 * time.Second, Neighbour: sim.Neighbour{Calls: 15}}, "[leads, programs, lists, campaigns]")
	a.clock.Advance(time.Minute)
	engine, wait := a.Start(t.Context())
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	shared := engine.Snapshot().Sources[0].Usage.Shared
	if others := shared.Others * 20; shared.Limit.String() != "20/20s" || others < 13 || others > 17 {
		t.Errorf("it learned %+v", shared)
	}
	a.wantAnswer("SELECT count > 0 FROM _usage WHERE kind = 'errors' AND name = '606'", "[[1]]")
}

func TestAnEmptyReplyDoesNotWipeTheDaysUsage(t *testing.T) {
	a := small(t, sim.Options{Neighbour: sim.Neighbour{Earlier: 1000}}, "programs")
	a.MustSync()
	a.Inject(sim.Fault{Match: "usage.json", Kind: sim.NoResult, Times: sim.Always})
	a.clock.Advance(time.Hour)
	a.MustSync()
	a.wantAnswer("SELECT count, substr(as_of, 12, 2) FROM _usage WHERE day = '2026-03-20' AND kind = 'calls' AND NOT ours", "[[1000 12]]")
}
