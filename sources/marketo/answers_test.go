package marketo_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/internal/span"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func init() { query.RegisterModels(marketo.Models()) }

// figures has each row's numbers by its key and column. One that is missing is 0.
type figures map[string]map[string]float64

func (f figures) add(key any, column string, value float64) {
	name := strings.ReplaceAll(fmt.Sprint(key), "<nil>", "")
	if f[name] == nil {
		f[name] = map[string]float64{}
	}
	f[name][column] += value
}

// figure is one of a row, or with no key of all rows. A rate of nothing is NaN.
func (f figures) figure(column string, key ...string) (sum float64) {
	rates := map[string][2]string{"delivery_rate": {"delivered", "sent"}, "open_rate": {"opened", "delivered"}, "click_rate": {"clicked", "delivered"}}
	if rate, isRate := rates[column]; isRate {
		return f.figure(rate[0], key...) / f.figure(rate[1], key...)
	}
	for name, row := range f {
		if key == nil || key[0] == name {
			sum += row[column]
		}
	}
	return sum
}

func within(r span.Range, at time.Time) bool { return !at.Before(r.From) && at.Before(r.To) }

func readyMade(name string) answers.Answer {
	all := recipes.For([]recipes.Source{{Type: "marketo", Name: "marketo", Book: marketo.Connector.Recipes}})
	found := all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == name })]
	return answers.Read(found.Name, found.Title, found.SQL)
}

// wantSection compares an answer's table, headlines, trends and the rows behind it with a calculation, in three zones.
// The rows behind a row add up to its first column, or else are as many.
func (a *account) wantSection(name, during string, columns []string, calculate func(period.Period) figures) {
	t := a.tb
	t.Helper()
	answer, file := readyMade(name), answers.File{Path: a.Path, Now: a.clock.Now()}
	for _, zoneName := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata"} {
		zone, _ := time.LoadLocation(zoneName)
		p, err := period.Parse(during, file.Now.In(zone))
		s, want := file.Section(t.Context(), answer, p), calculate(p)
		if err != nil || s.Err != nil || !s.Coverage.Whole() || len(s.Table.Rows) != len(want) || len(want) == 0 || len(s.Headlines) == 0 {
			t.Fatalf("@%s in %s: %v, %v, %q; got %v, want %v", name, zone, err, s.Err, s.Coverage.Note, s.Table.Rows, want)
		}
		same := func(what string, got query.Value, want float64) {
			t.Helper()
			if got.IsNumber() == math.IsNaN(want) || (got.IsNumber() && math.Abs(got.Float()-want) > 1e-6) {
				t.Errorf("@%s in %s: %s is %q, want %v", name, zone, what, got.String(), want)
			}
		}
		for _, row := range s.Table.Rows {
			var parts []string
			params := query.Params{}
			for _, column := range answer.Keys {
				params[column] = row[s.Table.Column(column)].String()
				parts = append(parts, params[column])
			}
			key := strings.Join(parts, "/")
			for _, column := range columns {
				same(column+" of "+key, row[s.Table.Column(column)], want.figure(column, key))
			}
			behind, _, err := file.Run(t.Context(), answer.Rows, params, p)
			if err != nil {
				t.Fatal(err)
			}
			var sum float64
			for _, row := range behind.Rows {
				if at := behind.Column(columns[0]); at >= 0 {
					sum += row[at].Float()
				} else {
					sum++
				}
			}
			same("what is behind "+key, query.RealValue(sum), want.figure(columns[0], key))
		}
		for _, h := range s.Headlines {
			same(h.Column, h.Value, want.figure(h.Column))
			for i, piece := range s.Days {
				same(h.Column+" on "+piece.String(), h.Trend[i], calculate(piece).figure(h.Column))
			}
		}
	}
}

func TestEmailsOfAPeriodAreThoseFirstSentInIt(t *testing.T) {
	enginetest.Slow(t)
	data, r := sim.Generate(days(5)), rand.New(rand.NewPCG(5, 6))
	data.Activities = nil
	for n := range 900 {
		data.Activities = append(data.Activities, sim.Activity{
			GUID: fmt.Sprint(n + 1), Lead: oneOf(r, data.Leads[:25]...).Record["id"].(int64), Type: oneOf[int64](r, 1, 6, 6, 6, 7, 7, 8, 9, 10, 11, 27),
			At: t0.Add(-time.Duration(1+r.IntN(240)) * 30 * time.Minute), Campaign: oneOf[int64](r, 0, 2001, 2002), Target: oneOf[int64](r, 2001, 2002, 8888),
			Result: oneOf(r, "", "succeeded", "succeeded", "skipped"), Attributes: oneOf(r, "{}", "{}", `{"Bot Activity":true}`),
		})
	}
	m := modelled{account: newAccount(t, sim.Options{}, data, "start_date: 6d, streams: "+modelStreams), data: data}
	m.MustSync()
	loser, winner := data.Leads[0].Record["id"].(int64), data.Leads[1].Record["id"].(int64)
	m.merge(winner, loser)
	m.MustSync()
	m.survivors = map[int64]int64{loser: winner}
	firstSent := map[[3]int64]time.Time{}
	sendOf := func(a sim.Activity) [3]int64 { return [3]int64{m.leadOf(a), a.Target, a.Campaign} }
	for _, a := range data.Activities {
		if at, seen := firstSent[sendOf(a)]; a.Type == 6 && happened(a) && (!seen || a.At.Before(at)) {
			firstSent[sendOf(a)] = a.At
		}
	}
	columns := []string{"sent", "delivered", "opened", "clicked", "bounced", "unsubscribed", "open_rate", "click_rate"}
	calculate := func(p period.Period) figures {
		part, want := m, figures{}
		part.data = &sim.Data{Activities: slices.DeleteFunc(slices.Clone(data.Activities), func(a sim.Activity) bool { return !within(p.Range, firstSent[sendOf(a)]) })}
		for email, counts := range part.emailTotals(func(email, _ int64) int64 { return email }) {
			for i, column := range strings.Split(emailCounts, ", ") {
				want.add(email, column, float64(counts[i]))
			}
		}
		return want
	}
	m.wantSection("emails", "2026-03-17..2026-03-18", columns, calculate)
	// Where the sends are a small part of the table, their activities are found by lead.
	enginetest.Exec(t, m.Path, "UPDATE marketo_activities SET rowid = rowid + 1000000")
	m.wantSection("emails", "2026-03-17..2026-03-18", columns, calculate)
}

func TestAnEmailOutcomeThatIsNotFetchedIsNoHeadline(t *testing.T) {
	enginetest.Slow(t)
	spec := days(5)
	spec.Funnels, spec.ActivitiesPerDay = true, 100
	for types, want := range map[string]string{"[6, 7]": "[true true false false]", "[9, 10, 11]": "[false false false false]"} {
		a := newAccount(t, sim.Options{}, sim.Generate(spec), "start_date: 6d, streams: activities, activity_types: "+types)
		a.MustSync()
		p, _ := period.Parse("2026-03-17", t0)
		s := answers.File{Path: a.Path, Now: a.clock.Now()}.Section(t.Context(), readyMade("emails"), p)
		var known []bool
		for _, h := range s.Headlines {
			known = append(known, h.Value.IsNumber())
			if h.Format == answers.Rate && !h.Value.IsNumber() && h.Trend[0].IsNumber() {
				t.Errorf("with types %s, %s has the trend %v", types, h.Column, h.Trend[0])
			}
		}
		if fmt.Sprint(known) != want {
			t.Errorf("with types %s, the known headlines are %v: %v", types, known, s.Err)
		}
	}
}

func TestProgramsOfAPeriodDateEachThingOnItsOwn(t *testing.T) {
	enginetest.Slow(t)
	data, r := tangledPipeline(), rand.New(rand.NewPCG(7, 8))
	someTime := func() time.Time { return t0.Add(-time.Duration(1+r.IntN(48*25)) * 30 * time.Minute) }
	data.Activities = nil
	succeededAt := map[int]time.Time{}
	for n, member := range data.ProgramMembers {
		member["membershipDate"] = someTime()
		delete(member, "reachedSuccessDate")
		if member["reachedSuccess"] != true {
			continue
		}
		switch succeededAt[n] = someTime(); n % 3 {
		case 0:
			member["reachedSuccessDate"] = succeededAt[n]
		case 1:
			succeededAt[n] = member["membershipDate"].(time.Time)
		default:
			for success, at := range map[bool]time.Time{true: succeededAt[n], false: t0.Add(-26 * day)} {
				data.Activities = append(data.Activities, sim.Activity{
					GUID: fmt.Sprint(len(data.Activities) + 1), Lead: member["leadId"].(int64), Type: 104, At: at, Target: member["programId"].(int64),
					Attributes: fmt.Sprintf(`{"Success":%v}`, success),
				})
			}
		}
	}
	for name, list := range data.Lists {
		for _, record := range list {
			if strings.Contains(name, "cost") {
				record["startDate"] = oneOf(r, "2026-03-06", "2026-03-07", "2026-03-10", "2026-03-11")
			}
		}
	}
	a := newAccount(t, sim.Options{}, data, "start_date: 30d, streams: [programs, program_members, program_costs, activities]")
	a.MustSync()
	a.wantSection("programs", "2026-03-07..2026-03-10", []string{"new_members", "successes", "cost"}, func(p period.Period) figures {
		want := figures{}
		for n, member := range data.ProgramMembers {
			if within(p.Range, member["membershipDate"].(time.Time)) {
				want.add(member["programId"], "new_members", 1)
			}
			if within(p.Range, succeededAt[n]) {
				want.add(member["programId"], "successes", 1)
			}
		}
		for _, cost := range programDetails(data, "program_costs") {
			var value float64
			_, _ = fmt.Sscan(fmt.Sprint(cost["cost"]), &value)
			if start, _ := time.ParseInLocation(time.DateOnly, cost["startDate"].(string), p.Zone); within(p.Range, start) {
				want.add(cost["programId"], "cost", value)
			}
		}
		return want
	})
	a.Want("SELECT count(*) FROM marketo_program_results r JOIN marketo_program_performance p USING (program_id) WHERE new_members != members OR r.successes != p.successes", "[[0]]")
}

func TestNewLeadsAreThoseCreatedInThePeriod(t *testing.T) {
	enginetest.Slow(t)
	data := sim.Generate(days(5))
	for n, lead := range data.Leads {
		lead.Record["leadSource"] = []any{"Web", "2026", nil}[n%3]
	}
	a := newAccount(t, sim.Options{}, data, "start_date: 6d, streams: leads")
	a.MustSync()
	a.wantSection("leads", "2026-03-17..2026-03-18", []string{"new_leads"}, func(p period.Period) figures {
		want := figures{}
		for _, lead := range data.Leads {
			if within(p.Range, lead.Record["createdAt"].(time.Time)) {
				want.add(strings.ReplaceAll(fmt.Sprint(lead.Record["leadSource"], "/", lead.Record["leadStatus"]), "<nil>", "(none)"), "new_leads", 1)
			}
		}
		return want
	})
}

func TestPipelineOfAPeriodIsWhatWasCreatedOrWonInIt(t *testing.T) {
	enginetest.Slow(t)
	data := tangledPipeline()
	a := newAccount(t, sim.Options{}, data, pipelineStreams)
	a.MustSync()
	columns := []string{"pipeline", "opportunities", "won_amount", "won_opportunities"}
	a.wantSection("pipeline", "2026-03-17..2026-03-18", columns, func(p period.Period) figures {
		want := figures{}
		for _, deal := range data.CRM["opportunities"].Records {
			created, dated := deal["externalCreatedDate"].(time.Time)
			if !dated {
				created = deal["createdAt"].(time.Time)
			}
			closed, _ := time.ParseInLocation(time.DateOnly, deal["closeDate"].(string), p.Zone)
			alone := *data
			alone.CRM = map[string]sim.CRMObject{"opportunities": {Records: []sim.Record{deal}}, "opportunities/roles": data.CRM["opportunities/roles"]}
			for program, shares := range attribution(&alone) {
				for i, at := range []time.Time{created, created, closed, closed} {
					if within(p.Range, at) && shares[columns[i]] > 0 {
						want.add(program, columns[i], shares[columns[i]])
					}
				}
			}
		}
		return want
	})
}
