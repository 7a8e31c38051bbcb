package pendo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

const noRows = `{"startTime":1,"results":[]}`

func TestAReplyThatIsNotWhatWasAskedIsRetriedAndNeverBelieved(t *testing.T) {
	enginetest.Slow(t)
	const message = `{"message":"unavailable"}`
	for _, c := range []struct {
		stream, match string
		bodies        []string
	}{
		{"guide_events", "guideEvents", []string{message, "null", "[]", "", `{"results":{}}`, `{"results":[null]}`, `{"results":["x"]}`}},
		{"visitors", `"visitors"`, []string{message, `{"results":[7]}`}},
		{"pages", "/page", []string{message, "null", "{}", "[[]]"}},
		{"visitor_history", "/history", []string{message, "null"}},
		{"metadata_schemas", "schema/visitor", []string{message, "null", "[]", `{"message":null}`, `{"error":{"message":"unavailable"}}`}},
	} {
		t.Run(c.stream, func(t *testing.T) {
			t.Parallel()
			s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "start_date: 2d, max_retries: 1, streams: "+c.stream)
			for _, body := range c.bodies {
				s.Inject(sim.Fault{Match: c.match, Kind: sim.Canned, Body: body, Times: sim.Always})
				s.WantFailure("malformed", "2 times")
				s.ClearFaults()
			}
			s.Want("SELECT count(*) FROM _coverage WHERE stream IN ('pendo_guide_events', 'pendo_visitor_history')", "[[0]]")
			s.Inject(sim.Fault{Match: c.match, Kind: sim.Canned, Body: message})
			s.MustSync()
			s.wantExact(c.stream)
		})
	}
}

func TestEachSpellingOfNoRowsIsASuccess(t *testing.T) {
	s := empty(t, "streams: events, max_retries: 0")
	for _, body := range []string{"{}", `{"startTime":1}`, `{"results":null}`, noRows} {
		s.ClearFaults()
		s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Body: body, Times: sim.Always})
		s.MustSync()
	}
}

func TestOneEmptyPageLosesNothing(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct {
		stream, match string
		skip          int
	}{
		{"visitors", `"visitors"`, 1}, {"accounts", `"accounts"`, 1},
		{"visitor_history", `"visitors"`, 0}, {"visitor_history", `"visitors"`, 1}, {"page_events", "pageEvents", 1}, {"page_events", "pageEvents", 2},
	} {
		s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "start_date: 2d, page_limit: 2, concurrency: 1, streams: "+c.stream)
		s.Inject(sim.Fault{Match: c.match, Kind: sim.Canned, Body: noRows, Skip: c.skip})
		s.MustSync()
		s.wantExact(c.stream)
	}
}

func TestOneEmptyReplyHidesNoChangeAndDeletesNobody(t *testing.T) {
	s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "streams: visitors, lag: 1h")
	s.MustSync()
	s.SetMetadata(sim.Visitors, "v-0", "custom", "tier", "new")
	s.clock.Advance(5 * time.Hour)
	for _, s.Options.RestartBackfill = range []bool{false, true} {
		s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Body: noRows})
		s.MustSync()
		s.wantExact("visitors")
	}
}

func TestTotalsThatDifferOnlyInMeasuresAreAllKept(t *testing.T) {
	enginetest.Slow(t)
	const rows = "SELECT substr(_key, 29), num_events FROM pendo_page_events WHERE page_id = 'p' ORDER BY 1"
	for _, limit := range []int{1, 2, 3, 100} {
		s := empty(t, fmt.Sprint("streams: page_events, page_limit: ", limit))
		first := with(total, sim.Record{"pageId": "p", "numEvents": 3, "firstTime": hoursAgo(2), "server": ""})
		second := with(total, sim.Record{"pageId": "p", "numEvents": 4, "firstTime": hoursAgo(2) + 1, "rageClickCount": "1"})
		s.Add(sim.PageEvents, first, with(total, sim.Record{"pageId": "q"}), with(total, sim.Record{"hour": hoursAgo(1)}))
		s.MustSync()
		key := fmt.Sprint(s.Query("SELECT _key FROM pendo_page_events WHERE page_id = 'p'"))

		s.Add(sim.PageEvents, second)
		for skip := range 4 {
			s.Inject(sim.Fault{Match: "pageEvents", Kind: sim.CutOff, Skip: skip})
			s.MustSync()
			s.wantExact("page_events")
			s.Want(rows, "[[ 3] [.2 4]]")
		}
		s.Want("SELECT _key FROM pendo_page_events WHERE num_events = 3", key)

		s.Grow(sim.PageEvents, sim.Where(sim.Record{"numEvents": 3}), 5)
		s.Add(sim.PageEvents, second)
		s.MustSync()
		s.Want(rows, "[[ 8] [.2 4]]")

		s.Remove(sim.PageEvents, sim.Where(sim.Record{"numEvents": 8}))
		s.MustSync()
		s.Want(rows, "[[ 4]]")
	}
}

func TestAQueryPastTheMemoryLimitIsMadeSmaller(t *testing.T) {
	enginetest.Slow(t)
	for name, limit := range map[string]sim.MemoryLimit{
		"limit": {Limit: 5}, "limit with 408": {Limit: 20, Status: 408}, "sort": {Sorted: 3}, "matches": {Matched: 6}, "apps": {OneApp: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := days(1)
			spec.From, spec.EventsPerDay = t0.Add(-4*time.Hour), 300
			options := sim.Options{Memory: limit, FoldCase: limit.Status == 0, Missing: sim.MissingComparison(len(name) % 2)}
			s := newSubscription(t, options, sim.Generate(spec), "start_date: 5h, page_limit: 100, app_ids: [-323232, 77], streams: [visitors, accounts, page_events, visitor_history]")
			for i := range 8 {
				s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": fmt.Sprint("shared-prefix-", i/2), "numEvents": i}))
			}
			s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": nil}))
			s.Add(sim.History, sim.Record{"visitorId": "v-0", "ts": hoursAgo(3)}, sim.Record{"visitorId": "v-8", "ts": hoursAgo(3)})
			s.Update(sim.Visitors, sim.Where(nil), func(r sim.Record) { r["metadata"].(sim.Record)["auto"] = sim.Record{"lastupdated": hoursAgo(1)} })
			if limit.Matched > 0 {
				s.Remove(sim.PageEvents, func(r sim.Record) bool { return r["pageId"] != nil })
			}
			s.MustSync()
			s.wantExact("visitors", "accounts", "page_events", "visitor_history")
		})
	}
}

func TestALastingMemoryLimitFailsQuicklyAndBlamesNoRegion(t *testing.T) {
	for _, stream := range []string{"visitors", "events"} {
		s := empty(t, "concurrency: 1, streams: "+stream)
		s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Status: 400, Body: "Query exceeded memory limit", Times: sim.Always})
		s.WantFailure("even the smallest query", "memory limit", "app_ids")
		if calls := len(s.Requests()); calls > 20 {
			t.Errorf("%s gave up after %d calls", stream, calls)
		}
	}
}

func TestFormatOneVisitorsAreReadAgainOnlyIfAnAppWasMissed(t *testing.T) {
	for _, missed := range []bool{false, true} {
		s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "streams: visitors")
		s.MustSync()
		s.Query(`UPDATE _bookmarks SET state = replace(state, ',"apps_named":true', '')`)
		if missed {
			s.Add(sim.Visitors, sim.Record{"visitorId": "mobile", "appId": sim.SecondApp, "metadata": sim.Record{"auto": sim.Record{"lastupdated": hoursAgo(900)}}})
		}
		before := len(s.Requests())
		s.MustSync()
		s.wantExact("visitors")
		if whole := s.Requests()[before+3].Filter == ""; whole != missed {
			t.Errorf("missed: %t, and read whole: %t", missed, whole)
		}
	}
}

func TestLeavingOutAnonymousVisitorsSaysThatEventsKeepThem(t *testing.T) {
	s := empty(t, "streams: events, anonymous_visitors: false")
	s.MustSync()
	enginetest.WantWords(t, s.Log(), "anonymous_visitors: false does not apply to events")
}

func TestOneEmptyPieceOfAnHourLosesNothing(t *testing.T) {
	for skip := range 3 {
		s := newSubscription(t, sim.Options{Memory: sim.MemoryLimit{Sorted: 3}}, nil, "start_date: 3h, page_limit: 4, concurrency: 1, streams: page_events")
		for i := range 8 {
			s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": fmt.Sprint("v", i)}))
		}
		s.Inject(sim.Fault{Match: "visitorId <", Kind: sim.Canned, Body: noRows, Skip: skip})
		s.MustSync()
		s.wantExact("page_events")
	}
}

func TestAReplyThatSaysItHasNoErrorIsASuccess(t *testing.T) {
	s := empty(t, "streams: events, max_retries: 0")
	for _, body := range []string{`{"results":[],"errors":[]}`, `{"error":"","results":[]}`, `{"results":[],"error":false}`} {
		s.ClearFaults()
		s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Body: body, Times: sim.Always})
		s.MustSync()
	}
	s.ClearFaults()
	s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Body: `{"results":[],"errors":["partial"]}`, Times: sim.Always})
	s.WantFailure("reports an error")
}
