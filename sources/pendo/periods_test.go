package pendo_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/internal/span"
	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func init() { query.RegisterModels(pendo.Models()) }

var readyMade = sync.OnceValue(func() map[string]answers.Answer {
	all := map[string]answers.Answer{}
	for _, r := range recipes.For([]recipes.Source{{Type: "pendo", Name: "pendo", Book: pendo.Connector.Recipes}}) {
		if a := answers.Read(r.Name, r.Title, r.SQL); a.Totals != "" && strings.Contains(pendo.Connector.Recipes.SQL, r.SQL) {
			all[r.Name] = a
		}
	}
	return all
})

// asked is a subscription's facts, for one period.
type asked struct {
	*usage
	t      *testing.T
	period period.Period
}

func (q asked) within(source string, r span.Range) []act {
	return where(q.acts[source], func(a act) bool { return !a.at.Before(r.From) && a.at.Before(r.To) })
}

func (q asked) now(source string) []act { return q.within(source, q.period.Range) }

func where(acts []act, keep func(act) bool) []act {
	return slices.DeleteFunc(slices.Clone(acts), func(a act) bool { return !keep(a) })
}

func visitorsOf(acts []act) int {
	return distinct(acts, func(a act) (string, bool) { return a.visitor, identified(a.visitor) })
}

func accountsOf(acts []act) int {
	return distinct(acts, func(a act) (string, bool) { return a.account, a.account != "" })
}

func eventsOf(acts []act) (total int) {
	for _, a := range acts {
		total += a.n
	}
	return total
}

func (q asked) want(sql string, params query.Params, want ...[]any) {
	q.t.Helper()
	table, _, err := answers.File{Path: q.Path, Now: t0}.Run(q.t.Context(), sql, params, q.period)
	if err != nil {
		q.t.Fatalf("%s: %v", sql, err)
	}
	var got, wanted []enginetest.Row
	for _, row := range table.Rows {
		cells := make([]any, len(row))
		for i, v := range row {
			switch v.Kind {
			case query.Integer:
				cells[i] = v.Int()
			case query.Real:
				cells[i] = v.Float()
			case query.Text:
				cells[i] = v.String()
			default:
			}
		}
		got = append(got, enginetest.Row{"row": fmt.Sprint("=", cells)})
	}
	for _, row := range want {
		wanted = append(wanted, enginetest.Row{"row": fmt.Sprint("=", row)})
	}
	if difference := enginetest.Difference(got, wanted); difference != "" {
		q.t.Errorf("during %s, %s\nhas %s", q.period, sql, difference)
	}
}

// wantFigures checks an answer's totals, and its trend on each day that has some of the acts.
func (q asked) wantFigures(name string, acts []act, figures func([]act) []any) {
	q.t.Helper()
	q.want(readyMade()[name].Totals, nil, figures(acts))
	var days [][]any
	for day, own := range groups(acts, func(a act) string { return q.day(a.at).Format(time.DateOnly) }) {
		days = append(days, append([]any{day}, figures(own)...))
	}
	q.want(readyMade()[name].Trend, nil, days...)
}

func (q asked) lastDay(acts []act) string {
	return q.day(slices.MaxFunc(acts, func(a, b act) int { return a.at.Compare(b.at) }).at).Format(time.DateOnly)
}

func (q asked) eachVisitor(acts []act) (rows [][]any) {
	for id, own := range groups(where(acts, func(a act) bool { return identified(a.visitor) }), func(a act) string { return a.visitor }) {
		rows = append(rows, []any{id, len(groups(own, func(a act) time.Time { return q.day(a.at) })), 2 * eventsOf(own), q.lastDay(own)})
	}
	return rows
}

func (q asked) checkActive() {
	acts, answer := q.now(sim.Events), readyMade()["active"]
	q.want(answer.SQL, nil, []any{visitorsOf(acts), accountsOf(acts), eventsOf(acts), 2 * eventsOf(acts)})
	q.wantFigures("active", acts, func(acts []act) []any { return []any{visitorsOf(acts), accountsOf(acts)} })
	q.want(answer.Rows, nil, q.eachVisitor(acts)...)
}

func (q asked) checkTagged(kind, source string) {
	acts, answer := where(q.now(source), func(a act) bool { return a.tag != "" }), readyMade()[kind+"s"]
	var want [][]any
	for tag, own := range groups(acts, func(a act) string { return a.tag }) {
		want = append(want, []any{
			cmp.Or(map[string]string{"known": "Known"}[tag], tag), visitorsOf(own), eventsOf(own),
			ratio(visitorsOf(own), visitorsOf(q.now(sim.Events))), accountsOf(own), 2 * eventsOf(own), tag,
		})
		var behind [][]any
		for who, own := range groups(own, func(a act) [2]any {
			return [2]any{map[bool]any{true: a.visitor}[identified(a.visitor)], orNull(a.account)}
		}) {
			behind = append(behind, []any{who[0], eventsOf(own), 2 * eventsOf(own), q.lastDay(own), who[1]})
		}
		q.want(answer.Rows, query.Params{kind + "_id": tag}, behind...)
	}
	q.want(answer.SQL, nil, want...)
	q.wantFigures(kind+"s", acts, func(acts []act) []any { return []any{eventsOf(acts)} })
}

func (q asked) checkGuides() {
	seen := where(q.now(sim.GuideEvents), func(a act) bool {
		undone := a.tag == "tour" && a.at.Before(tourReset) && tourReset.Before(q.period.To)
		return a.detail == "guideSeen" && a.tag != "" && a.visitor != "" && !undone
	})
	var want [][]any
	for guide, name := range map[string]string{"tour": "TOUR", "single": "SINGLE", "unseen": "UNSEEN", "gone": "gone"} {
		own := where(seen, func(a act) bool { return a.tag == guide })
		row := []any{name, nil, nil, nil, visitorsOf(own), len(own), ratio(visitorsOf(own), visitorsOf(q.now(sim.Events))), accountsOf(own), guide}
		if steps := guideSteps[guide]; steps != nil {
			saw := groups(own, func(a act) string { return a.step })
			first, last := saw[steps[0]], saw[steps[len(steps)-1]]
			both := where(last, func(a act) bool {
				return slices.ContainsFunc(first, func(b act) bool { return a.visitor == b.visitor })
			})
			row[1], row[2], row[3] = visitorsOf(first), visitorsOf(last), ratio(visitorsOf(both), visitorsOf(first))
			var behind [][]any
			for _, step := range steps {
				behind = append(behind, []any{step, visitorsOf(saw[step])})
			}
			q.want("SELECT step_id, visitors FROM ("+readyMade()["guides"].Rows+") WHERE step", query.Params{"guide_id": guide}, behind...)
		} else if len(own) == 0 {
			continue
		}
		want = append(want, row)
	}
	q.want(readyMade()["guides"].SQL, nil, want...)
	q.wantFigures("guides", seen, func(acts []act) []any { return []any{visitorsOf(acts)} })
}

func (q asked) ratings() []act {
	return where(q.now(sim.PollEvents), func(a act) bool {
		return a.tag != "unseen" && a.detail == "rating" && a.n < len(ratingOf) && identified(a.visitor)
	})
}

func latestOf(ratings []act) (latest []act) {
	for _, own := range groups(ratings, func(a act) [2]string { return [2]string{a.tag, a.visitor} }) {
		latest = append(latest, slices.MaxFunc(own, func(a, b act) int { return cmp.Or(a.at.Compare(b.at), ratingOf[a.n]-ratingOf[b.n]) }))
	}
	return latest
}

// npsOf gives the score, and the counts of responses, promoters, passives and detractors.
func npsOf(latest []act) []any {
	promoters := len(where(latest, func(a act) bool { return ratingOf[a.n] > 8 }))
	detractors := len(where(latest, func(a act) bool { return ratingOf[a.n] < 7 }))
	return []any{ratio(100*(promoters-detractors), len(latest)), len(latest), promoters, len(latest) - promoters - detractors, detractors}
}

func (q asked) checkScores() {
	var want [][]any
	for guide, own := range groups(latestOf(q.ratings()), func(a act) string { return a.tag }) {
		name := map[string]string{"tour": "TOUR", "single": "SINGLE"}[guide]
		want = append(want, slices.Concat([]any{name}, npsOf(own), []any{name, "rating", guide}))
		var behind [][]any
		for _, a := range own {
			behind = append(behind, []any{ratingOf[a.n], a.at.Format("2006-01-02T15:04:05.000Z"), a.visitor, orNull(a.account)})
		}
		q.want(readyMade()["nps"].Rows, query.Params{"guide_id": guide, "poll_id": "rating"}, behind...)
	}
	q.want(readyMade()["nps"].SQL, nil, want...)
	q.wantFigures("nps", q.ratings(), func(ratings []act) []any { return npsOf(latestOf(ratings))[:2] })
}

func (q asked) checkAccounts() {
	before := q.period.Before(t0).Range
	if before.From.Before(modelStart) {
		before = span.Range{}
	}
	var want [][]any
	for _, id := range []string{"acme", "globex", "rare"} {
		its := func(acts []act) []act { return where(acts, func(a act) bool { return a.account == id }) }
		own, was := its(q.now(sim.Events)), visitorsOf(its(q.within(sim.Events, before)))
		if len(own) == 0 && was == 0 {
			continue
		}
		rated := []any{nil, nil}
		if latest := its(latestOf(q.ratings())); len(latest) > 0 {
			rated = npsOf(latest)
		}
		want = append(want, []any{
			cmp.Or(map[string]string{"acme": "Acme"}[id], id), visitorsOf(own), ratio(visitorsOf(own)-was, was),
			q.lastDay(its(q.within(sim.Events, span.Range{To: q.period.To}))), rated[0], rated[1], id,
		})
		q.want(readyMade()["accounts"].Rows, query.Params{"account_id": id}, q.eachVisitor(own)...)
	}
	q.want(readyMade()["accounts"].SQL, nil, want...)
	q.wantFigures("accounts", q.now(sim.Events), func(acts []act) []any { return []any{accountsOf(acts)} })
}

func (u *usage) during(t *testing.T, text string) asked {
	p, err := period.Parse(text, t0.In(u.zone))
	if err != nil {
		t.Fatal(err)
	}
	return asked{u, t, p}
}

func TestAnswersAgreeWithCalculations(t *testing.T) {
	enginetest.Slow(t)
	for _, zone := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata"} {
		t.Run(zone, func(t *testing.T) {
			u := newUsage(t, zone, "")
			// Among them are one before the reset, an empty day, a change of clocks and some that are running.
			for _, text := range []string{"2026-02", "2026-02-01..2026-02-05", "2026-02-13", "2026-03-08", "2026-03-09", "last-week", "this-week", "this-month", "10d"} {
				q := u.during(t, text)
				q.checkActive()
				q.checkTagged("page", sim.PageEvents)
				q.checkTagged("feature", sim.FeatureEvents)
				q.checkGuides()
				q.checkScores()
				q.checkAccounts()
			}
		})
	}
}

func TestAPeriodHasFiguresThoughOtherDaysAreMissing(t *testing.T) {
	enginetest.Slow(t)
	u := newUsage(t, "UTC", "")
	enginetest.Exec(t, u.Path, "UPDATE _coverage SET from_time = '2026-03-01T00:00:00Z' WHERE stream <> 'pendo_page_events'")
	q := u.during(t, "2026-03-01..2026-03-10")
	q.checkScores()
	q.checkGuides()
	q.want("SELECT count(*), count(trend), count(previous_visitors) FROM during('pendo_account_health')", nil, []any{3, 0, 0})
	u.during(t, "2026-02").want("SELECT count(views), count(adoption) FROM during('pendo_page_adoption')", nil, []any{2, 0})
}

func TestADailyModelGivesThePeriodsDays(t *testing.T) {
	enginetest.Slow(t)
	u := newUsage(t, "America/Los_Angeles", "")
	for _, model := range []string{"active_visitors", "active_visitors_by_account", "page_usage", "feature_usage"} {
		want := u.Query("SELECT * FROM pendo_" + model + " WHERE day BETWEEN '2026-03-07' AND '2026-03-09'")
		u.during(t, "2026-03-07..2026-03-09").want("SELECT * FROM during('pendo_"+model+"')", nil, want...)
	}
}

func TestAnswersDoWithoutOptionalStreams(t *testing.T) {
	q := newUsage(t, "UTC", "streams: [page_events]").during(t, "2026-02")
	q.want("SELECT page, adoption FROM (\n"+readyMade()["pages"].SQL+")", nil, []any{"known", nil}, []any{"unlisted", nil})
	q = newUsage(t, "UTC", "streams: [events]").during(t, "2026-02")
	q.want("SELECT count(*), count(nps) FROM (\n"+readyMade()["accounts"].SQL+")", nil, []any{3, 0})
}

func TestAPeriodScansNoTableOfEvents(t *testing.T) {
	enginetest.Slow(t)
	q := newUsage(t, "America/Los_Angeles", "").during(t, "2026-02")
	for name, a := range readyMade() {
		for _, sql := range []string{a.SQL, a.Totals, a.Trend} {
			plan, _, err := answers.File{Path: q.Path, Now: t0}.Run(t.Context(), "EXPLAIN QUERY PLAN\n"+sql, nil, q.period)
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range plan.Rows {
				if step := row[3].String(); readsEvents.MatchString(step) && !byTime.MatchString(step) {
					t.Errorf("@%s: %s", name, step)
				}
			}
		}
	}
}

var (
	readsEvents = regexp.MustCompile(`^(SCAN|SEARCH) (e|pendo_\w*events)\b`)
	byTime      = regexp.MustCompile(`\((hour|guide_timestamp)[=>]`)
)
