package pendo_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const day = 24 * time.Hour

// filled has synced some days of a few rows each.
func filled(t *testing.T, options sim.Options, n int, keys string) *subscription {
	t.Parallel()
	spec := sim.Spec{From: t0.AddDate(0, 0, -n), To: t0.Add(-time.Hour), Zone: options.Zone, EventsPerDay: 14, Visitors: 12, Awkward: n < 10}
	spec.Sources = []string{sim.GuideEvents, sim.PageEvents, sim.FeatureEvents, sim.Pages, sim.Features, sim.Visitors, sim.Accounts}
	s := newSubscription(t, options, sim.Generate(spec), fmt.Sprintf("start_date: %dd, %s", n, keys))
	s.MustSync()
	return s
}

// pass syncs a minute later, and returns the requests that it made of a source.
func (s *subscription) pass(source string) (reads, counts []sim.Request) {
	s.tb.Helper()
	before := len(s.Requests())
	s.clock.Advance(time.Minute)
	s.MustSync()
	for _, r := range s.Requests()[before:] {
		if r.Source == source && r.Counts {
			counts = append(counts, r)
		} else if r.Source == source {
			reads = append(reads, r)
		}
	}
	return reads, counts
}

func (s *subscription) wantCalls(source string, reads, counts int) {
	s.tb.Helper()
	if r, c := s.pass(source); len(r) != reads || len(c) != counts {
		s.tb.Errorf("a pass made %d reads and %d counts of %s, want %d and %d", len(r), len(c), source, reads, counts)
	}
}

func (s *subscription) wantVerdict(stream string, differences int) {
	s.tb.Helper()
	s.Options.Verify = &sync.Verification{}
	defer func() { s.Options.Verify = nil }()
	engine, wait := s.Start(s.tb.Context())
	err := wait()
	if v := enginetest.StreamIn(engine.Snapshot(), "pendo_"+stream).Verdict; v == nil || v.Unchecked != "" || len(v.Differences) != differences {
		s.tb.Errorf("verifying %s gave %+v and %v, want %d differences", stream, v, err, differences)
	}
}

func (s *subscription) busiestTag(source, field string) string {
	rows, best := map[string]int{}, ""
	for _, r := range s.Truth(source) {
		if id, named := r[field].(string); named {
			rows[id]++
			if rows[id] > rows[best] {
				best = id
			}
		}
	}
	return best
}

func everyOther(old []sim.Record) (kept []sim.Record) {
	for pair := range slices.Chunk(old, 2) {
		kept = append(kept, pair[0])
	}
	return kept
}

func TestLateGrownAndEmptiedHoursAreRightAfterTheNextPass(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		options sim.Options
		counts  int
	}{
		"by hour":         {sim.Options{}, 1},
		"hours at :30":    {sim.Options{Zone: time.FixedZone("", 19800), NoZeroCount: true}, 1},
		"without a group": {sim.Options{UnknownSteps: []string{"group"}, NoZeroCount: true}, 1},
		"in halves":       {sim.Options{MaxSpan: 6 * day}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := filled(t, c.options, 11, "streams: [guide_events, page_events]")
			// More than the emptied hours lose, which in a bare count would cancel.
			for n := range 5 {
				s.Backdate(sim.GuideEvents, t0.Add(-9*day), fmt.Sprint("late-", n))
			}
			s.Backdate(sim.PageEvents, t0.Add(-9*day), "late")
			s.Grow(sim.PageEvents, sim.Where(s.Truth(sim.PageEvents)[60]), 3)
			for _, source := range []string{sim.GuideEvents, sim.PageEvents} {
				if s.EmptyHour(source, t0.Add(-3*day+45*time.Minute))+s.EmptyHour(source, t0.Add(-3*day)) == 0 {
					t.Fatal("the hour was empty already")
				}
			}
			reads, _ := s.pass(sim.PageEvents)
			s.wantExact("guide_events", "page_events")
			for _, r := range reads[1:] {
				if r.Last-r.First > 2*time.Hour.Milliseconds() {
					t.Errorf("more than the hours that differ was read: %s", r.Filter)
				}
			}
			s.wantCalls(sim.PageEvents, 1, c.counts)
			s.wantCalls(sim.GuideEvents, 1, c.counts)
		})
	}
}

func TestChangesInTwoHoursDoNotCancel(t *testing.T) {
	s := filled(t, sim.Options{}, 3, "streams: page_events")
	s.Update(sim.PageEvents, sim.Where(s.Truth(sim.PageEvents)[0]), func(r sim.Record) { r["hour"] = t0.Add(-day).UnixMilli() })
	s.MustSync()
	s.wantExact("page_events")
}

func TestSumsAndRowsAreAskedApartIfNeedBe(t *testing.T) {
	s := filled(t, sim.Options{}, 3, "streams: page_events")
	s.Inject(sim.Fault{Match: `"rows":`, Kind: sim.BadRequest, Times: sim.Always})
	s.Grow(sim.PageEvents, sim.Where(s.Truth(sim.PageEvents)[0]), 1)
	s.MustSync()
	s.wantExact("page_events")
	s.wantCalls(sim.PageEvents, 1, 2)
	s.ClearFaults()
	s.clock.Advance(8 * day)
	if _, counts := s.pass(sim.PageEvents); len(counts) != 1 {
		t.Errorf("a week later a pass made %d counts", len(counts))
	}
}

func TestAUselessCountIsToldOnceAndTheDaysAreReadDaily(t *testing.T) {
	enginetest.Slow(t)
	for name, results := range map[string]string{
		"refused": "", "rows": `{"visitorId":"a"},{"visitorId":"b"}`, "no field": `{}`,
		"negative": `{"count":-1,"rows":-1}`, "a fraction": `{"count":1.5,"rows":1.5}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := filled(t, sim.Options{}, 3, "streams: [guide_events, page_events]")
			for _, match := range []string{`"count":null`, `"sum":`} {
				fault := sim.Fault{Match: match, Kind: sim.Canned, Body: `{"results":[` + results + `]}`, Times: sim.Always}
				if results == "" {
					fault.Kind = sim.BadRequest
				}
				s.Inject(fault)
			}
			s.MustSync()
			s.wantCalls(sim.PageEvents, 1, 0)
			s.Backdate(sim.GuideEvents, t0.Add(-2*day), "late")
			s.Backdate(sim.PageEvents, t0.Add(-2*day), "late")
			s.clock.Advance(day)
			s.MustSync()
			s.wantExact("guide_events", "page_events")
			if n := strings.Count(s.Log(), "counts cannot be used"); n != 2 {
				t.Errorf("two streams warned %d times", n)
			}
		})
	}
}

func TestAnEditedTagIsLeftWhileDirtyAndThenReadAlone(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range [][4]string{{"page_events", sim.PageEvents, sim.Pages, "pageId"}, {"feature_events", sim.FeatureEvents, sim.Features, "featureId"}} {
		t.Run(c[0], func(t *testing.T) {
			stream, source, list, field := c[0], c[1], c[2], c[3]
			s := filled(t, sim.Options{}, 35, "backfill_window: 10d, streams: "+stream)
			id, before := s.busiestTag(source, field), storedRows(s.Truth(source))
			s.BeginRetag(list, id)
			s.wantCalls(source, 1, 1)
			s.wantVerdict(stream, 0)
			s.Options.RestartBackfill = true
			s.MustSync()
			s.Options.RestartBackfill = false
			s.WantRows("pendo_"+stream, before)

			s.FinishRetag(list, id, everyOther)
			reads, _ := s.pass(source)
			s.wantExact(stream)
			// Two windows, each twice because rows go.
			if alone := slices.DeleteFunc(reads, func(r sim.Request) bool { return !strings.Contains(r.Body, `"`+field+`":`) }); len(alone) < 2 || len(alone) > 4 {
				t.Errorf("the tag's history took %d calls", len(alone))
			}
			s.wantCalls(source, 1, 1)
			s.wantCalls(list, 1, 0)
			s.wantVerdict(stream, 0)
		})
	}
}

func TestRetagsSurviveKillsAndManyCostNoMoreThanEverything(t *testing.T) {
	enginetest.Slow(t)
	s := filled(t, sim.Options{}, 14, "backfill_window: 5d, streams: [page_events, pages]")
	s.wantCalls(sim.Pages, 1, 0)
	retagAll := func(rebuild func([]sim.Record) []sim.Record) {
		s.clock.Advance(time.Minute)
		for _, page := range s.Truth(sim.Pages) {
			s.BeginRetag(sim.Pages, page["id"].(string))
			s.FinishRetag(sim.Pages, page["id"].(string), rebuild)
		}
	}
	retagAll(nil)
	s.wantCalls(sim.PageEvents, 1+3, 1)

	retagAll(everyOther)
	s.BeginRetag(sim.Pages, "new")
	s.FinishRetag(sim.Pages, "new", func([]sim.Record) []sim.Record { return s.Truth(sim.PageEvents)[:1] })
	if s.SyncWithStops(func() {}) == 0 {
		t.Error("the pass was never stopped")
	}
	s.wantExact("page_events")
}

func TestAnEditSinceAFileWasFilledWithoutWatchingIsRead(t *testing.T) {
	s := filled(t, sim.Options{}, 14, "backfill_window: 5d, streams: page_events")
	enginetest.Exec(t, s.Path, "DELETE FROM _memory WHERE key LIKE '%read_pages'")
	s.clock.Advance(day)
	id := s.busiestTag(sim.PageEvents, "pageId")
	s.BeginRetag(sim.Pages, id)
	s.FinishRetag(sim.Pages, id, func([]sim.Record) []sim.Record { return nil })
	s.clock.Advance(3 * day)
	s.MustSync()
	s.wantExact("page_events")
}

func TestEventsAreReadThoughTheirListIsRefused(t *testing.T) {
	s := filled(t, sim.Options{}, 3, "streams: page_events")
	s.Inject(sim.Fault{Match: "/page?", Kind: sim.NotFound, Times: sim.Always})
	s.EmptyHour(sim.PageEvents, t0.Add(-day))
	s.wantCalls(sim.Pages, 1, 0)
	s.wantExact("page_events")
	enginetest.WantWords(t, s.Log(), "cannot watch the list of pages")
}

func TestDeletedPeopleAreNoticedWhateverTheSelection(t *testing.T) {
	enginetest.Slow(t)
	for _, narrowed := range []string{"", "anonymous_visitors: false", "app_ids: -323232"} {
		t.Run(narrowed, func(t *testing.T) {
			const keys = "streams: [visitors, accounts], "
			s := filled(t, sim.Options{}, 1, keys)
			now := sim.Record{"auto": sim.Record{"lastupdated": t0.UnixMilli()}}
			s.Add(sim.Visitors, sim.Record{"visitorId": "elsewhere", "appId": sim.SecondApp, "metadata": now})
			s.MustSync()
			s.set(keys + narrowed)
			s.MustSync()
			s.MergeVisitors("v-0", "v-2")
			s.Remove(sim.Accounts, sim.Where(sim.Record{"accountId": "acct-0"}))
			s.Add(sim.Visitors, sim.Record{"visitorId": "newcomer", "metadata": now})
			s.wantVerdict("visitors", 1)
			s.MustSync()
			s.Want("SELECT visitor_id FROM pendo_visitors_versions WHERE _deleted_at IS NOT NULL", "[[v-0]]")
			s.Want("SELECT account_id FROM pendo_accounts_versions WHERE _deleted_at IS NOT NULL", "[[acct-0]]")
			s.wantCalls(sim.Visitors, 1, 1)
			s.Add(sim.Visitors, sim.Record{"visitorId": "latest", "metadata": now})
			s.wantVerdict("visitors", 0)
		})
	}
}

func TestARepairOfPeopleThatIsCutShortIsFinishedByTheNext(t *testing.T) {
	s := filled(t, sim.Options{}, 1, "streams: visitors, page_limit: 5")
	s.Options.Verify = &sync.Verification{Repair: true}
	for write := 1; write <= 3; write++ {
		s.Remove(sim.Visitors, sim.Where(sim.Record{"visitorId": s.Truth(sim.Visitors)[0]["visitorId"]}))
		if s.SyncUntilWrite(write) {
			t.Fatalf("the repair was over by write %d", write)
		}
		s.MustSync()
		s.Want("SELECT count(_deleted_at) FROM pendo_visitors_versions", fmt.Sprintf("[[%d]]", write))
	}
}

// listOnce has the next request for the pages answered with how they are now.
func (s *subscription) listOnce() {
	body, _ := json.Marshal(s.Truth(sim.Pages))
	s.Inject(sim.Fault{Match: "/page?", Kind: sim.Canned, Body: string(body)})
}

func TestATagThatTurnsDirtyWithinAPassLosesNothing(t *testing.T) {
	s := filled(t, sim.Options{}, 3, "streams: page_events")
	id, before := s.busiestTag(sim.PageEvents, "pageId"), storedRows(s.Truth(sim.PageEvents))
	s.Remove(sim.PageEvents, func(r sim.Record) bool {
		hour, _ := r["hour"].(json.Number).Int64()
		return r["pageId"] == id && hour >= t0.Add(-day).UnixMilli()
	})
	s.listOnce()
	s.Update(sim.Pages, sim.Where(sim.Record{"id": id}), func(r sim.Record) { r["dirty"] = true })
	s.MustSync()
	s.WantRows("pendo_page_events", before)
}

func TestATagThatWasDirtyInTheFirstBackfillIsReadOnceRebuilt(t *testing.T) {
	t.Parallel()
	s := newSubscription(t, sim.Options{}, sim.Generate(days(2)), "start_date: 2d, streams: page_events")
	id := s.busiestTag(sim.PageEvents, "pageId")
	s.BeginRetag(sim.Pages, id)
	s.clock.Advance(11 * day)
	s.set("start_date: 13d, backfill_window: 5d, streams: page_events")
	s.MustSync()
	s.FinishRetag(sim.Pages, id, nil)
	s.MustSync()
	s.wantExact("page_events")
}

func TestALateEventAndADeletedOneDoNotCancel(t *testing.T) {
	for _, refused := range []string{"nothing", `"rows":`} {
		t.Run(refused, func(t *testing.T) {
			s := filled(t, sim.Options{}, 11, "streams: guide_events")
			s.Inject(sim.Fault{Match: refused, Kind: sim.BadRequest, Times: sim.Always})
			for n := range s.EmptyHour(sim.GuideEvents, t0.Add(-3*day+45*time.Minute)) + s.EmptyHour(sim.GuideEvents, t0.Add(-3*day)) {
				s.Backdate(sim.GuideEvents, t0.Add(-9*day), fmt.Sprint("late-", n))
			}
			s.MustSync()
			s.wantExact("guide_events")
			enginetest.WantWords(t, s.Log(), "counts differ in 2 ranges")
			s.wantCalls(sim.GuideEvents, 1, 1)
		})
	}
}
