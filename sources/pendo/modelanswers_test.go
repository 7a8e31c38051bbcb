package pendo_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources/pendo/sim"
)

// fetched is a stream's coverage, with the tail that was read up to the moment of the sync.
func (u *usage) fetched(stream string) span.Ranges {
	return u.Coverage(stream).With(span.Range{From: t0.Add(-24 * time.Hour), To: t0})
}

func (u *usage) checkActiveVisitors(t *testing.T) {
	acts, coverage := u.acts[sim.Events], u.fetched("pendo_events")
	byTime := func(a, b act) int { return a.at.Compare(b.at) }
	var all, byAccount [][]any
	last := u.day(slices.MaxFunc(acts, byTime).at)
	for day := u.day(slices.MinFunc(acts, byTime).at); !day.After(last) || u.holds(coverage, day, 1); day = day.AddDate(0, 0, 1) {
		held := 0
		for held < 30 && u.holds(coverage, day.AddDate(0, 0, -held), 1) {
			held++
		}
		date := day.Format(time.DateOnly)
		active := func(acts []act, days int) any {
			if held < days {
				return nil
			}
			return u.active(acts, day, days)
		}
		all = append(all, []any{date, active(acts, 1), active(acts, 7), active(acts, 30), held})
		for account, own := range groups(acts, func(a act) string { return a.account }) {
			if u.active(own, day, 30) > 0 {
				byAccount = append(byAccount, []any{date, orNull(account), map[string]any{"acme": "Acme"}[account], active(own, 1), active(own, 7), active(own, 30)})
			}
		}
	}
	u.wantAnswer(t, "SELECT day, dau, wau, mau, days_held FROM pendo_active_visitors", all)
	u.wantAnswer(t, "SELECT day, account_id, name, dau, wau, mau FROM pendo_active_visitors_by_account", byAccount)
}

func (u *usage) checkRetention(t *testing.T) {
	type cell struct {
		cohort time.Time
		period int
	}
	sizes, judged, retained := map[time.Time]int{}, map[cell]int{}, map[cell]int{}
	own, coverage := groups(u.acts[sim.Events], func(a act) string { return a.visitor }), u.fetched("pendo_events")
	for id, at := range u.firstVisit {
		if !identified(id) {
			continue
		}
		cohort := u.day(at)
		for cohort.Weekday() != time.Monday {
			cohort = cohort.AddDate(0, 0, -1)
		}
		sizes[cohort]++
		for period := range 20 {
			if from := u.day(at).AddDate(0, 0, 7*period); u.holds(coverage, from, 7) {
				judged[cell{cohort, period}]++
				retained[cell{cohort, period}] += u.active(own[id], from.AddDate(0, 0, 6), 7)
			}
		}
	}
	var want [][]any
	for c, n := range judged {
		want = append(want, []any{c.cohort.Format(time.DateOnly), c.period, n, retained[c], ratio(retained[c], n), sizes[c.cohort]})
	}
	u.wantAnswer(t, "SELECT cohort, period, visitors, retained, retention_rate, cohort_size FROM pendo_retention", want)
}

func (u *usage) checkTags(t *testing.T, extras bool) {
	for source, query := range map[string]string{
		sim.PageEvents:    "SELECT day, page_id, name, views, minutes, visitors, accounts, adoption FROM pendo_page_usage",
		sim.FeatureEvents: "SELECT day, feature_id, name, clicks, minutes, visitors, accounts, adoption FROM pendo_feature_usage",
	} {
		var want [][]any
		fetched := u.fetched(map[string]string{sim.PageEvents: "pendo_page_events", sim.FeatureEvents: "pendo_feature_events"}[source])
		active := u.fetched("pendo_events")
		for _, acts := range groups(u.acts[source], func(a act) string { return u.day(a.at).String() + a.tag }) {
			day, tag, total := u.day(acts[0].at), acts[0].tag, 0
			for _, a := range acts {
				total += a.n
			}
			visitors := u.active(acts, day, 1)
			var name, adoption any
			if extras {
				name = map[string]any{"known": "Known"}[tag]
			}
			if extras && u.holds(active, day, 1) {
				adoption = ratio(visitors, u.active(u.acts[sim.Events], day, 1))
			}
			accounts := distinct(acts, func(a act) (string, bool) { return a.account, a.account != "" })
			want = append(want, []any{day.Format(time.DateOnly), orNull(tag), name, total, 2 * total, visitors, accounts, adoption})
			if !u.holds(fetched, day, 1) {
				clear(want[len(want)-1][3:])
			}
		}
		u.wantAnswer(t, query, want)
	}
}

func (u *usage) checkFunnel(t *testing.T) {
	current := slices.DeleteFunc(slices.Clone(u.acts[sim.GuideEvents]), func(a act) bool { return a.tag == "tour" && a.at.Before(tourReset) })
	acts := groups(current, func(a act) [3]string { return [3]string{a.tag, a.step, a.detail} })
	did := func(guide, step, kind string) int {
		return distinct(acts[[3]string{guide, step, kind}], func(a act) (string, bool) { return a.visitor, identified(a.visitor) })
	}
	counts := func(guide, step string) []any {
		seen := groups(acts[[3]string{guide, step, "guideSeen"}], func(a act) bool { return identified(a.visitor) })
		anonymous := distinct(seen[false], func(a act) (string, bool) { return a.visitor, a.visitor != "" })
		return []any{guide, step, did(guide, step, "guideSeen"), len(seen[true]), did(guide, step, "guideAdvanced"), did(guide, step, "guideDismissed"), anonymous}
	}
	want := [][]any{append(counts("tour", "removed"), "TOUR", nil, nil, nil, nil, nil), append(counts("gone", "g"), nil, nil, nil, nil, nil, nil)}
	for guide, steps := range guideSteps {
		saw := func(i int) int { return did(guide, steps[i], "guideSeen") }
		reached := func(i int) int {
			return distinct(acts[[3]string{guide, steps[i], "guideSeen"}], func(a act) (string, bool) {
				started := slices.ContainsFunc(acts[[3]string{guide, steps[0], "guideSeen"}], func(first act) bool { return first.visitor == a.visitor })
				return a.visitor, identified(a.visitor) && started
			})
		}
		for i, step := range steps {
			var lost, lostRate any
			if i+1 < len(steps) {
				lost, lostRate = max(saw(i)-saw(i+1), 0), ratio(max(saw(i)-saw(i+1), 0), saw(i))
			}
			want = append(want, append(counts(guide, step), strings.ToUpper(guide), i+1, lost, lostRate, ratio(reached(i), saw(0)), ratio(reached(len(steps)-1), saw(0))))
		}
	}
	u.wantAnswer(t, `SELECT guide_id, step_id, visitors, views, advanced, dismissed, anonymous_visitors,
		guide_name, step, drop_off, drop_off_rate, reach_rate, completion_rate FROM pendo_guide_funnel`, want)
}

func (u *usage) checkNPS(t *testing.T) {
	var want [][]any
	for _, guide := range []string{"tour", "single"} {
		ratings := slices.DeleteFunc(slices.Clone(u.acts[sim.PollEvents]), func(a act) bool {
			return a.tag != guide || a.detail != "rating" || a.n >= len(ratingOf) || !identified(a.visitor)
		})
		var promoters, passives, detractors int
		for _, own := range groups(ratings, func(a act) string { return a.visitor }) {
			switch ratingOf[slices.MaxFunc(own, func(a, b act) int { return cmp.Or(a.at.Compare(b.at), ratingOf[a.n]-ratingOf[b.n]) }).n] {
			case 9, 10:
				promoters++
			case 7, 8:
				passives++
			default:
				detractors++
			}
		}
		n := promoters + passives + detractors
		want = append(want, []any{guide, "rating", n, promoters, passives, detractors, ratio(100*(promoters-detractors), n)})
	}
	u.wantAnswer(t, "SELECT guide_id, poll_id, responses, promoters, passives, detractors, score FROM pendo_nps", want)
}

func (u *usage) checkTimeline(t *testing.T, extras bool) {
	emails := map[string]any{"Ann@Example.com": "ann@example.com", "stray@example.com": "stray@example.com"}
	name := "known"
	if extras {
		name = "Known"
		maps.Copy(emails, map[string]any{"v1": "bob@example.com", "v2": "bob@example.com"})
	}
	var all, views [][]any
	for source, acts := range u.acts {
		for _, a := range acts {
			if a.visitor == "" || source == sim.Events && !extras {
				continue
			}
			all = append(all, []any{emails[a.visitor], a.at.Format("2006-01-02T15:04:05.000Z"), "pendo", nil, a.visitor, 1})
			if source == sim.PageEvents && a.tag == "known" && a.n > 1 {
				views = append(views, []any{a.visitor, fmt.Sprintf("Viewed page %s (%d times)", name, a.n)})
			}
		}
	}
	const query = "SELECT email, time, source, lead_id, visitor_id, what <> '' FROM people_timeline"
	u.wantAnswer(t, query, all)
	for _, email := range emails {
		u.wantAnswer(t, fmt.Sprintf("%s WHERE email = '%s'", query, email), slices.DeleteFunc(slices.Clone(all), func(row []any) bool { return row[0] != email }))
	}
	u.wantAnswer(t, "SELECT visitor_id, what FROM people_timeline WHERE what LIKE 'Viewed page known (%'", views)
}
