package pendo_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func hoursAgo(hours float64) int64 {
	return t0.Add(-time.Duration(hours * float64(time.Hour))).UnixMilli()
}

func with(base sim.Record, more sim.Record) sim.Record {
	record := maps.Clone(base)
	maps.Copy(record, more)
	return record
}

var (
	seen  = sim.Record{"appId": sim.DefaultApp, "visitorId": "v1", "guideId": "g1", "type": "guideSeen", "guideTimestamp": hoursAgo(30)}
	total = sim.Record{"appId": sim.DefaultApp, "visitorId": "v1", "hour": hoursAgo(2), "numEvents": 2, "lastTime": hoursAgo(2) + 5000}
)

func empty(t *testing.T, keys string) *subscription {
	return newSubscription(t, sim.Options{}, nil, "start_date: 2d, "+keys)
}

func (s *subscription) requestsWith(words string) (found []sim.Request) {
	return slices.DeleteFunc(s.Requests(), func(r sim.Request) bool { return !strings.Contains(r.Path+r.Filter, words) })
}

func TestEventsThatBarelyDifferStayApart(t *testing.T) {
	s := empty(t, "streams: [guide_events, track_events]")
	s.Add(sim.GuideEvents, seen, with(seen, sim.Record{"type": "guideAdvanced"}), with(seen, sim.Record{"guideStepId": "s2"}))
	s.Add(sim.TrackEvents, with(total, sim.Record{"properties": sim.Record{"plan": "team"}}), with(total, sim.Record{"properties": sim.Record{"plan": "free"}}))
	s.MustSync()
	s.MustSync()
	s.wantExact("guide_events", "track_events")
}

func TestTheNextPassBringsWhatWasLateGrownChangedOrDeleted(t *testing.T) {
	enginetest.Slow(t)
	spec := days(2)
	spec.LateBy = 10 * time.Hour
	s := newSubscription(t, sim.Options{}, sim.Generate(spec), "start_date: 3d, page_limit: 20")
	s.Add(sim.PageEvents, with(total, sim.Record{"pageId": "grows"}), with(total, sim.Record{"pageId": "retagged"}))
	s.AddLate(sim.GuideEvents, t0.Add(time.Hour), with(seen, sim.Record{"guideTimestamp": hoursAgo(9)}))
	s.MustSync()

	s.clock.Advance(11 * time.Hour)
	s.Grow(sim.PageEvents, sim.Where(sim.Record{"pageId": "grows"}), 3)
	s.Update(sim.PageEvents, sim.Where(sim.Record{"pageId": "retagged"}), func(r sim.Record) { r["pageId"] = "other" })
	s.SetMetadata(sim.Visitors, "v-0", "custom", "new field", "gold")
	s.SetMetadata(sim.Accounts, "acct-0", "agent", "plan", "other")
	s.Add(sim.Visitors, sim.Record{"visitorId": "undated", "metadata": sim.Record{"agent": sim.Record{"role": "viewer"}}})
	s.Remove(sim.Pages, sim.Where(sim.Record{"name": "Billing"}))
	s.MustSync()
	s.wantExact(slices.DeleteFunc(allStreams(), func(name string) bool { return name == "visitor_history" })...)
	s.Want("SELECT num_events FROM pendo_page_events WHERE page_id = 'grows'", "[[5]]")
	s.Want("SELECT name FROM pendo_pages_versions WHERE _deleted_at IS NOT NULL", "[[Billing]]")
	s.Want("SELECT count(*) FROM sqlite_schema WHERE name = 'pendo_visitor_history'", "[[0]]")
}

func TestLaterReadsOfVisitorsAskOnlyForChanges(t *testing.T) {
	s := empty(t, "streams: visitors, lag: 1h")
	for i, hours := range []float64{50, 2, 0.5} {
		s.Add(sim.Visitors, sim.Record{"visitorId": fmt.Sprint("v", i), "metadata": sim.Record{"auto": sim.Record{"lastupdated": hoursAgo(hours)}}})
	}
	s.MustSync()
	s.clock.Advance(5 * time.Hour)
	s.MustSync()
	if queries := s.requestsWith("aggregation"); queries[0].Filter != "" || queries[1].Rows != 1 {
		t.Errorf("want one query without a filter and one with the last visitor; got %+v", queries)
	}
	s.Remove(sim.Visitors, sim.Where(sim.Record{"visitorId": "v0"}))
	s.Options.RestartBackfill = true
	s.MustSync()
	s.Want("SELECT visitor_id FROM pendo_visitors_versions WHERE _deleted_at IS NOT NULL", "[[v0]]")
}

func TestAResumedReadBringsTheChangesToVisitorsThatItHadPassed(t *testing.T) {
	enginetest.Slow(t)
	for stop, complete := 1, false; !complete; stop++ {
		s := empty(t, "streams: visitors, lag: 1h, page_limit: 2")
		for i := range 6 {
			s.Add(sim.Visitors, sim.Record{"visitorId": fmt.Sprint("v", i), "metadata": sim.Record{"auto": sim.Record{"lastupdated": hoursAgo(50)}}})
		}
		complete = s.SyncUntilWrite(stop)
		s.clock.Advance(5 * time.Hour)
		s.SetMetadata(sim.Visitors, "v0", "custom", "tier", 7)
		s.Add(sim.Visitors, sim.Record{"visitorId": "a", "metadata": sim.Record{"auto": sim.Record{"lastupdated": s.clock.Now().UnixMilli()}}})
		s.clock.Advance(5 * time.Hour)
		s.MustSync()
		s.Want("SELECT count(*), sum(metadata_custom_tier) FROM pendo_visitors WHERE _deleted_at IS NULL", "[[7 7]]")
	}
}

func TestTiesLongerThanAPageEnd(t *testing.T) {
	s := empty(t, "streams: guide_events, page_limit: 3")
	for i := range 7 {
		s.Add(sim.GuideEvents, with(seen, sim.Record{"visitorId": fmt.Sprint("v", i)}))
	}
	s.MustSync()
	s.wantExact("guide_events")
}

func TestAQueryThatIsTooMuchIsNarrowedAndGrowsBack(t *testing.T) {
	enginetest.Slow(t)
	for _, answer := range []sim.FaultKind{sim.GatewayTimeout, sim.RequestTimeout, sim.Silence, sim.SilenceInBody} {
		t.Run(string(answer), func(t *testing.T) {
			t.Parallel()
			s := newSubscription(t, sim.Options{MaxSpan: 6 * time.Hour, TooWide: answer}, sim.Generate(days(1)),
				"start_date: 36h, lag: 1h, streams: guide_events, concurrency: 1, request_timeout: 200ms")
			s.MustSync()
			s.wantExact("guide_events")
			enginetest.WantWords(t, s.queried(0), "-25..-1 -25..-1 -13..-1 -13..-1 -7..-1 -13..-7 -19..-13 -31..-19")
		})
	}
}

func TestAnHourThatTimesOutFailsAndMovesNoBookmark(t *testing.T) {
	s := empty(t, "streams: events, max_retries: 2")
	s.Inject(sim.Fault{Match: "aggregation", Kind: sim.GatewayTimeout, Times: sim.Always})
	s.WantFailure("timed out")
	s.Want("SELECT count(*) FROM _coverage", "[[0]]")
}

func TestABodyThatIsCutOffIsReadAgain(t *testing.T) {
	s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "start_date: 2d, streams: [guide_events, pages], max_retries: 1")
	s.Inject(sim.Fault{Match: "aggregation", Kind: sim.CutOff, Times: sim.Always})
	s.Inject(sim.Fault{Match: "/page", Kind: sim.CutOff})
	s.WantFailure("pendo_guide_events", "malformed")
	s.wantHonestCoverage("guide_events", "guideTimestamp")
	s.ClearFaults()
	s.MustSync()
	s.wantExact("guide_events", "pages")
}

func TestIdsAreEscapedAndValuesKeptExactly(t *testing.T) {
	s := empty(t, "streams: accounts, page_limit: 1")
	for id, seats := range map[string]any{`a"b\`: 12, "b": "12", "c": json.Number("9007199254740993")} {
		s.Add(sim.Accounts, sim.Record{"accountId": id, "metadata": sim.Record{"custom": sim.Record{"seats": seats}}})
	}
	s.MustSync()
	if len(s.requestsWith(`accountId > "a\"b\\"`)) != 1 {
		t.Errorf("no escaped filter in %+v", s.Requests())
	}
	s.Want("SELECT quote(metadata_custom_seats) FROM pendo_accounts ORDER BY account_id", "[[12] ['12'] [9007199254740993]]")
}

func TestNarrowingDeletesNothingAndWideningFetchesTheRest(t *testing.T) {
	enginetest.Slow(t)
	const keys = "start_date: 3d, lag: 2d, streams: '*'"
	narrow := fmt.Sprint(keys, ", anonymous_visitors: false, app_ids: ", sim.SecondApp)
	s := newSubscription(t, sim.Options{}, sim.Generate(days(2)), narrow)
	s.MustSync()
	for _, table := range []string{"guide_events", "events", "pages", "track_types", "visitor_history"} {
		s.Want("SELECT DISTINCT app_id FROM pendo_"+table, "[[77]]")
	}
	s.Want("SELECT count(*) FROM pendo_visitors WHERE visitor_id GLOB '_PENDO_T_*'", "[[0]]")
	s.set(keys)
	s.MustSync()
	s.wantExact(allStreams()...)
	s.set(narrow)
	s.MustSync()
	s.wantExact(allStreams()...)
}

func TestABadKeyOrRegionNamesTheSetting(t *testing.T) {
	newSubscription(t, sim.Options{Key: "another"}, nil, "").WantFailure("integration_key")
	s := newSubscription(t, sim.Options{WrongRegion: true}, nil, "")
	if message := s.Sync().Error(); strings.Count(message, "check region") != 1 {
		t.Errorf("want one error that names the region; got %s", message)
	}
}

func TestThrottlingHoldsEveryStreamUntilRetryAfter(t *testing.T) {
	enginetest.Slow(t)
	s := empty(t, "concurrency: 1")
	s.Inject(sim.Fault{Kind: sim.Throttled, Skip: 3, RetryAfter: 90 * time.Second})
	s.MustSync()
	if requests := s.Requests(); requests[4].Time.Sub(requests[3].Time) < 90*time.Second {
		t.Errorf("refused at %s, and called again at %s", requests[3].Time, requests[4].Time)
	}
}

func TestHistorySkipsWhoCannotHaveAnyAndKeepsNoStatePerVisitor(t *testing.T) {
	s := empty(t, "streams: visitor_history, concurrency: 1")
	for id, metadata := range map[string]sim.Record{
		"v1": {"auto": sim.Record{"lastupdated": hoursAgo(1)}}, "v2": {"auto": sim.Record{}}, "gone": {},
		"v8": {"auto": sim.Record{"lastupdated": hoursAgo(100)}}, "v9": {"auto": sim.Record{}, "pendo": sim.Record{"donotprocess": true}},
	} {
		s.Add(sim.Visitors, sim.Record{"visitorId": id, "metadata": metadata})
	}
	s.Add(sim.History, sim.Record{"visitorId": "v1", "ts": hoursAgo(1), "lastTs": hoursAgo(1), "type": "page"}, sim.Record{"visitorId": "v2", "ts": hoursAgo(5), "type": "page"})
	s.Inject(sim.Fault{Match: "/gone/", Kind: sim.NotFound, Times: sim.Always})
	s.Inject(sim.Fault{Match: "/v2/", Kind: sim.BadRequest})
	s.MustSync()
	s.Update(sim.History, sim.Where(sim.Record{"visitorId": "v1"}), func(r sim.Record) { r["lastTs"] = hoursAgo(0.5) })
	s.MustSync()
	s.wantExact("visitor_history")
	if asked := append(s.requestsWith("/v8/"), s.requestsWith("/v9/")...); len(asked) > 0 {
		t.Errorf("needless calls: %+v", asked)
	}
	s.Want("SELECT count(*) FROM _bookmarks WHERE json_remove(state, '$.account') GLOB '*v[12]*'", "[[0]]")
	enginetest.WantWords(t, s.Log(), "visitor=gone")
}

func TestGuidesShowTheirStepsAndPolls(t *testing.T) {
	s := empty(t, "streams: guides")
	s.Add(sim.Guides, sim.Record{"id": "bare"}, sim.Record{
		"id": "g", "steps": []sim.Record{{"id": "s1"}, {"id": "s2", "pollIds": []string{"p"}}}, "polls": []sim.Record{{"id": "p", "question": "Useful?"}},
	})
	s.MustSync()
	s.Want("SELECT guide_id, id, position, poll_ids FROM pendo_guide_steps", `[[g s1 1 <nil>] [g s2 2 ["p"]]]`)
	s.Want("SELECT guide_id, id, question FROM pendo_guide_polls", "[[g p Useful?]]")
}

func TestAnyPageLimitTiesZoneFaultsAndStopsEndExact(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			zone := time.FixedZone("", []int{-300, 330, 0, -210}[seed%4]*60)
			spec := days(2)
			spec.Seed, spec.Zone, spec.TieSize, spec.EventsPerDay = seed, zone, 1+random.IntN(12), 20
			options := sim.Options{
				Seed: seed, Zone: zone, FaultRate: 0.15, MaxSpan: time.Duration(6+random.IntN(24)) * time.Hour, Empty: sim.EmptyResults(seed % 3),
				Missing: sim.MissingComparison(random.IntN(2)), MissingSortLast: random.IntN(2) == 0, FoldCase: random.IntN(2) == 0,
			}
			s := newSubscription(t, options, sim.Generate(spec), fmt.Sprintf("start_date: 50h, streams: '*', page_limit: %d, max_retries: 20", 1+random.IntN(15)))
			for range 4 {
				s.SyncUntilWrite(1 + random.IntN(150))
				s.wantHonestCoverage("guide_events", "guideTimestamp")
				s.wantHonestCoverage("track_events", "hour")
			}
			s.MustSync()
			s.wantExact(allStreams()...)
			if malformed := s.Stats().Malformed; malformed > 0 {
				t.Errorf("%d requests were malformed", malformed)
			}
		})
	}
}

func TestEachRegionHasItsHost(t *testing.T) {
	for region, host := range map[string]string{"US": "app.pendo.io", "us1": "us1.app.pendo.io", "eu": "app.eu.pendo.io", "jp": "app.jpn.pendo.io", "au": "app.au.pendo.io"} {
		if got := enginetest.Describe(t, pendo.Connector, "integration_key: any, region: "+region).Host; got != host {
			t.Errorf("region %s is at %s, want %s", region, got, host)
		}
	}
}

func TestAVisitorWithoutAnIdIsSkippedAloudAndNoHistoryAtAllIsAFailure(t *testing.T) {
	s := newSubscription(t, sim.Options{}, sim.Generate(days(2)), "start_date: 2d, page_limit: 3, streams: [visitors, visitor_history]")
	want := storedRows(s.Truth(sim.Visitors))
	s.Add(sim.Visitors, sim.Record{"metadata": sim.Record{}})
	s.Inject(sim.Fault{Match: "/history", Kind: sim.NotFound, Times: sim.Always})
	s.WantFailure("pendo_visitor_history failed", "no history for any")
	s.WantRows("pendo_visitors", want)
	s.Want("SELECT count(*) FROM _coverage", "[[0]]")
	enginetest.WantWords(t, s.Log(), "skipped visitors that have no visitorId")
}
