package pendo_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources/pendo/sim"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// modelStart is mid-day in every zone tried. From it to t0, Los Angeles changes its clocks.
var modelStart = t0.AddDate(0, 0, -50)

// tourReset is when the guide "tour" was reset.
var tourReset = t0.AddDate(0, 0, -40)

// act is one event of any source. An empty field is sent as it is, or left out.
type act struct {
	at                                  time.Time
	visitor, account, tag, step, detail string
	n                                   int
}

// usage is a synced subscription, and the same facts for calculations that use no SQL.
type usage struct {
	*subscription
	zone       *time.Location
	acts       map[string][]act
	firstVisit map[string]time.Time
}

var (
	awkwardVisitors = []string{"", "_PENDO_T_abc", "xPENDOxTxlookalike", "_pendo_t_lower", "Ann@Example.com", "stray@example.com", "stray", "V1"}
	// sentAnswers are what is sent for each act's n; ratingOf has what they mean.
	sentAnswers = []any{0, 6, 7, 8, 9, 10, "0", "7", "10", " 9 ", "8.0", 11, -1, 8.5, "", "great", "10 out of 10", nil}
	ratingOf    = []int{0, 6, 7, 8, 9, 10, 0, 7, 10, 9, 8}
	guideSteps  = map[string][]string{"tour": {"z", "a", "m"}, "single": {"s"}, "unseen": {"u1", "u2"}}
)

func identified(id string) bool { return id != "" && !strings.HasPrefix(id, "_PENDO_T_") }

func newUsage(t *testing.T, zone, keys string) *usage {
	u := &usage{acts: map[string][]act{}, firstVisit: map[string]time.Time{}}
	var err error
	if u.zone, err = time.LoadLocation(zone); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	visitors := slices.Clone(awkwardVisitors)
	for n := range 40 {
		visitors = append(visitors, fmt.Sprint("v", n))
	}
	data := modelCatalog()
	for n, id := range visitors {
		if id == "" || strings.HasPrefix(id, "stray") {
			continue
		}
		auto := sim.Record{"lastupdated": t0.Add(-time.Hour).UnixMilli()}
		if n%11 == 9 {
			auto["firstvisit"] = 0
		} else if n%11 != 10 {
			u.firstVisit[id] = t0.Add(-time.Duration(random.IntN(70*24*60)) * time.Minute)
			auto["firstvisit"] = u.firstVisit[id].UnixMilli()
		}
		metadata := map[string]sim.Record{
			"v1": {"agent": sim.Record{"email": " Bob@Example.com"}, "custom": sim.Record{"email": "old@example.com"}},
			"v2": {"agent": sim.Record{"email": ""}, "salesforce": sim.Record{"Email_Address": "BOB@example.com"}},
			"v3": {"agent": sim.Record{"email": "n/a"}, "custom": sim.Record{"manager_email": "bob@example.com"}},
		}[id]
		if metadata == nil {
			metadata = sim.Record{}
		}
		metadata["auto"] = auto
		data[sim.Visitors] = append(data[sim.Visitors], sim.Row{Fields: sim.Record{"visitorId": id, "metadata": metadata}})
	}
	for _, source := range []string{sim.Events, sim.PageEvents, sim.FeatureEvents, sim.TrackEvents, sim.GuideEvents, sim.PollEvents} {
		for serial := range 500 {
			one := func(items ...string) string { return items[random.IntN(1+random.IntN(len(items)))] }
			a := act{
				at:      modelStart.Add(time.Duration(random.IntN(50*24-2)) * time.Hour),
				visitor: one(visitors...), account: one("acme", "globex", "", "rare"), tag: one("known", "unlisted", ""), n: 1 + random.IntN(3),
			}
			if serial < 60 { // Each hour around the change of clocks.
				a.at = time.Date(2026, 3, 7, serial, 0, 0, 0, time.UTC)
			} else if a.at.Month() == time.February && a.at.Day()/4 == 3 { // Days with no activity.
				continue
			}
			switch source {
			case sim.GuideEvents:
				a.tag, a.step, _ = strings.Cut(one("tour/z", "tour/a", "tour/m", "single/s", "tour/removed", "gone/g", "/z"), "/")
				a.detail = one("guideSeen", "guideAdvanced", "guideDismissed", "guideSnoozed")
			case sim.PollEvents:
				a.tag, a.detail, _ = strings.Cut(one("tour/rating", "tour/reason", "single/rating", "single/stars", "unseen/rating"), "/")
				a.n = random.IntN(len(sentAnswers))
			}
			u.acts[source] = append(u.acts[source], a)
			data[source] = append(data[source], sim.Row{Fields: a.record(source, serial)})
		}
	}
	u.subscription = newSubscription(t, sim.Options{}, &data, "")
	u.Configure(fmt.Sprintf("{timezone: %s, sources: {pendo: {endpoint: %q, integration_key: %s, rate_limit: 1000/s, backfill_window: 30d, start_date: %q, %s}}}",
		zone, u.url, u.key, modelStart.Format(time.RFC3339), keys))
	u.MustSync()
	return u
}

func modelCatalog() sim.Data {
	data := sim.Data{sim.Accounts: {{Fields: sim.Record{"accountId": "acme", "metadata": sim.Record{"agent": sim.Record{"name": "Acme"}}}}}}
	for _, source := range []string{sim.Pages, sim.Features, sim.TrackTypes} {
		data[source] = []sim.Row{{Fields: sim.Record{"id": "known", "name": "Known", "appId": sim.DefaultApp}}}
	}
	poll := func(id, kind string) sim.Record { return sim.Record{"id": id, "attributes": sim.Record{"type": kind}} }
	polls := map[string][]any{
		"tour": {poll("rating", "NPSRating"), poll("reason", "NPSReason")}, "single": {"odd", poll("rating", "NPSRating"), sim.Record{"id": "stars"}},
		"unseen": {poll("rating", "NumberScale")},
	}
	for guide, ids := range guideSteps {
		var steps []sim.Record
		for _, id := range ids {
			steps = append(steps, sim.Record{"id": id})
		}
		data[sim.Guides] = append(data[sim.Guides], sim.Row{Fields: sim.Record{
			"id": guide, "name": strings.ToUpper(guide), "appId": sim.DefaultApp, "steps": steps, "polls": polls[guide],
			"resetAt": map[string]int64{"tour": tourReset.UnixMilli()}[guide],
		}})
	}
	data[sim.Guides] = append(data[sim.Guides], sim.Row{Fields: sim.Record{"id": "odd", "appId": sim.DefaultApp, "steps": "none", "polls": "none"}})
	return data
}

func (a act) record(source string, serial int) sim.Record {
	r := sim.Record{"appId": sim.DefaultApp, "visitorId": a.visitor, "accountId": a.account, "userAgent": fmt.Sprint(serial)}
	switch source {
	case sim.GuideEvents:
		r["guideTimestamp"], r["guideId"], r["guideStepId"], r["type"] = a.at.UnixMilli(), a.tag, a.step, a.detail
	case sim.PollEvents:
		r["guideTimestamp"], r["guideId"], r["pollId"], r["pollResponse"] = a.at.UnixMilli(), a.tag, a.detail, sentAnswers[a.n]
	default:
		r["hour"], r["numEvents"], r["numMinutes"] = a.at.UnixMilli(), a.n, 2*a.n
		r[cmp.Or(map[string]string{sim.FeatureEvents: "featureId", sim.TrackEvents: "trackTypeId"}[source], "pageId")] = a.tag
	}
	for field, value := range r {
		if value == "" && serial%2 == 0 {
			delete(r, field)
		}
	}
	return r
}

// day is a local date, held as that date's midnight in UTC.
func (u *usage) day(at time.Time) time.Time {
	year, month, day := at.In(u.zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// holds reports whether the file covers all of n days from a date.
func (u *usage) holds(coverage span.Ranges, day time.Time, n int) bool {
	from := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, u.zone)
	return slices.ContainsFunc(coverage, func(r span.Range) bool { return !r.From.After(from) && !r.To.Before(from.AddDate(0, 0, n)) })
}

// active counts the identified visitors of the n days that end with one.
func (u *usage) active(acts []act, last time.Time, n int) int {
	return distinct(acts, func(a act) (string, bool) {
		day := u.day(a.at)
		return a.visitor, identified(a.visitor) && !day.After(last) && day.After(last.AddDate(0, 0, -n))
	})
}

func distinct(acts []act, key func(act) (string, bool)) int {
	seen := map[string]bool{}
	for _, a := range acts {
		if k, counts := key(a); counts {
			seen[k] = true
		}
	}
	return len(seen)
}

func groups[K comparable](acts []act, key func(act) K) map[K][]act {
	grouped := map[K][]act{}
	for _, a := range acts {
		grouped[key(a)] = append(grouped[key(a)], a)
	}
	return grouped
}

func ratio(part, whole int) any {
	if whole == 0 {
		return nil
	}
	return float64(part) / float64(whole)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (u *usage) wantAnswer(t *testing.T, query string, want [][]any) {
	t.Helper()
	spell := func(rows [][]any) (spelled []enginetest.Row) {
		for _, row := range rows {
			spelled = append(spelled, enginetest.Row{"row": fmt.Sprint("=", row)})
		}
		return spelled
	}
	if difference := enginetest.Difference(spell(u.Query(query)), spell(want)); difference != "" || len(want) == 0 {
		t.Errorf("%s, of which %d rows are expected, has %s", query, len(want), difference)
	}
}

func TestModelsAgreeWithCalculations(t *testing.T) {
	enginetest.Slow(t)
	for _, zone := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata"} {
		t.Run(zone, func(t *testing.T) {
			u := newUsage(t, zone, "")
			u.checkActiveVisitors(t)
			u.checkRetention(t)
			u.checkTags(t, true)
			u.checkFunnel(t)
			u.checkNPS(t)
			u.checkTimeline(t, true)

			// As a backfill that is under way leaves it.
			enginetest.Exec(t, u.Path, `INSERT INTO _coverage (stream, from_time, to_time) SELECT stream, '2026-02-25T08:00:00.000Z', to_time FROM _coverage WHERE stream = 'pendo_events';
				UPDATE _coverage SET to_time = '2026-02-20T00:00:00.000Z' WHERE stream = 'pendo_events' AND from_time < '2026-02-25'`)
			u.checkActiveVisitors(t)
			u.checkRetention(t)
			u.checkTags(t, true)
		})
	}
}

func TestAGuidesFiguresAreNullWhileDaysAreMissing(t *testing.T) {
	u := newUsage(t, "UTC", "streams: [guides, guide_events, poll_events]")
	enginetest.Exec(t, u.Path, "UPDATE _coverage SET from_time = '2026-03-01T00:00:00Z'")
	u.Want("SELECT count(*), count(coalesce(visitors, views, advanced, dismissed, drop_off, reach_rate, completion_rate, anonymous_visitors)) FROM pendo_guide_funnel", "[[8 0]]")
	u.Want("SELECT count(*), count(coalesce(responses, promoters, passives, detractors, score)) FROM pendo_nps", "[[2 0]]")
}

func TestModelsDoWithoutOptionalStreams(t *testing.T) {
	u := newUsage(t, "America/Los_Angeles", "streams: [page_events, feature_events, track_events, guide_events, poll_events]")
	u.checkTags(t, false)
	u.checkTimeline(t, false)
	missing, err := query.MissingModels(u.Path)
	if got := fmt.Sprint(missing["pendo_nps"], missing["pendo_retention"], err); got != "[pendo_guides] [pendo_events pendo_visitors] <nil>" {
		t.Errorf("the models lack %s", got)
	}
}

func TestOnePersonsTimelineScansNoEvents(t *testing.T) {
	enginetest.Slow(t)
	u := newUsage(t, "UTC", "")
	for filter, scans := range map[string]int{"email = 'bob@example.com'": 6, "visitor_id = 'v1'": 0, "lead_id = 7": 12} {
		plan := fmt.Sprint(u.Query("EXPLAIN QUERY PLAN SELECT * FROM people_timeline WHERE " + filter + " ORDER BY time"))
		// The scans are of visitors who have no email or no lead, and a filter on one ends them before they start.
		if strings.Count(plan, "SCAN e") > scans || strings.Contains(plan, "SEARCH e USING AUTOMATIC") || strings.Contains(plan, "MATERIALIZE acts") {
			t.Errorf("%s: %s", filter, plan)
		}
	}
}

func TestHabitsShowInTheModels(t *testing.T) {
	enginetest.Slow(t)
	spec := sim.Spec{From: t0.AddDate(0, 0, -30), To: t0, EventsPerDay: 30, Visitors: 200, Habits: true}
	s := newSubscription(t, sim.Options{}, sim.Generate(spec), "start_date: 30d, backfill_window: 30d")
	s.MustSync()
	s.Want("SELECT count(*), min(promoters, passives, detractors) > 0, responses < (SELECT count(*) FROM pendo_poll_events e WHERE e.poll_id = n.poll_id) FROM pendo_nps n", "[[1 1 1]]")
	s.Want("SELECT min(retention_rate) FROM pendo_retention WHERE period = 0", "[[1]]")
	s.Want("SELECT 1.0 * sum(retained) / sum(visitors) BETWEEN 0.2 AND 0.8 FROM pendo_retention WHERE period = 2", "[[1]]")
	s.Want("SELECT max(completion_rate) < 1, sum(dismissed) > 0 FROM pendo_guide_funnel WHERE step = 1", "[[1 1]]")
	s.Want("SELECT max(adoption) <= 1 FROM pendo_feature_usage", "[[1]]")
}
