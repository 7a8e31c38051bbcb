package marketo_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

const modelStreams = "[leads, activities, activity_types, programs, campaigns, emails, program_members]"

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// awkwardActivities draws from few values, so that keys and times collide.
func awkwardActivities(leads []int64) (activities []sim.Activity) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 2500 {
		a := sim.Activity{
			GUID: fmt.Sprint(n*7%2500 + 1), Lead: oneOf(r, leads...), Type: oneOf[int64](r, 1, 6, 6, 6, 7, 7, 8, 9, 10, 10, 11, 13, 22, 27),
			At: t0.Add(-time.Duration(1+r.IntN(20)) * time.Hour), Campaign: oneOf[int64](r, 0, 2001, 2002, 7777),
			Target: oneOf[int64](r, 2001, 2002, 8888), TargetName: "Twin", Result: oneOf(r, "", "succeeded", "succeeded", "skipped", "Failed"),
		}
		if a.Type < 13 || a.Type == 27 { // Enough sends that each has only a few outcomes.
			a.Lead = oneOf(r, a.Lead, 1e6+r.Int64N(30), 1e6+r.Int64N(30), 1e6+r.Int64N(30))
		}
		attributes := map[string]any{}
		for name, values := range map[string][]any{
			"Campaign Run ID": {1, "1", 2, "", nil}, "Old Value": {"a", "b", 3, "4", "", nil}, "New Value": {"b", "007", 5, true, "", nil},
			oneOf(r, "Bot Activity", "Is Bot Activity"): {true, "True", " TRUE", 1, "1", "yes", false, "false", 0, "", nil},
		} {
			if r.IntN(4) > 0 {
				attributes[name] = oneOf(r, values...)
			}
		}
		if a.Type == 13 || a.Type == 22 {
			a.TargetName = oneOf(r, "Score", "Status", "Rank", "Tier")
		}
		text, _ := json.Marshal(attributes)
		a.Attributes = oneOf(r, string(text), string(text), string(text), string(text), string(text), string(text[:len(text)-1]), "", "[]")
		activities = append(activities, a)
	}
	return activities
}

// modelled is a synced account, with what the models should make of it.
type modelled struct {
	*account
	data      *sim.Data
	survivors map[int64]int64
}

func awkwardAccount(t *testing.T) modelled {
	spec := days(5)
	spec.Funnels, spec.ActivitiesPerDay = true, 150
	data := sim.Generate(spec)
	var id []int64
	for _, lead := range data.Leads[:8] {
		id = append(id, lead.Record["id"].(int64))
	}
	data.Leads[2].Record["email"] = "Ann@Example.COM"
	data.Activities = append(data.Activities, awkwardActivities(append(id, 5, 6))...)
	m := modelled{account: newAccount(t, sim.Options{}, data, "start_date: 6d, streams: "+modelStreams), data: data}
	m.MustSync()
	m.Edit(func(d *sim.Data) { d.ProgramMembers = d.ProgramMembers[2:] })
	m.merge(id[1], id[0])
	m.MustSync()
	// A chain left unresolved, one that ends in a lead without a row, and a circle. All are later than any fetch.
	enginetest.Exec(t, m.Path, fmt.Sprintf(`INSERT INTO marketo_merged_leads (lead_id, merged_into, activity_date, _as_of)
		SELECT column1, column2, '2026-06-01T00:00:00Z', _as_of FROM (VALUES (%d, %d), (5, %d), (%d, 6), (%d, %d), (%[6]d, %[5]d)), (SELECT * FROM marketo_leads LIMIT 1)`,
		id[1], id[2], id[0], id[3], id[4], id[5]))
	m.survivors = map[int64]int64{id[0]: id[2], id[1]: id[2], 5: id[2], id[3]: 6}
	return m
}

func (m modelled) leadOf(a sim.Activity) int64 { return cmp.Or(m.survivors[a.Lead], a.Lead) }

func attributesOf(a sim.Activity) (attributes map[string]any) {
	_ = json.Unmarshal([]byte(a.Attributes), &attributes)
	return attributes
}

func happened(a sim.Activity) bool { return a.Result != "skipped" && a.Result != "Failed" }

func orNull(id int64) any {
	if id == 0 {
		return nil
	}
	return id
}

const emailCounts = "sent, delivered, bounced, hard_bounced, soft_bounced, opened, clicked, unsubscribed, opens_without_send, clicks_without_send"

// emailTotals has emailCounts for each group of sends.
func (m modelled) emailTotals(group func(email, campaign int64) int64) map[int64][10]int {
	type send struct{ lead, email, campaign int64 }
	sends := map[send]map[int64]bool{}
	for _, a := range m.data.Activities {
		attributes := attributesOf(a)
		bot := slices.ContainsFunc([]any{true, "True", " TRUE", 1.0, "1", "yes"}, func(yes any) bool {
			return attributes["Bot Activity"] == yes || attributes["Is Bot Activity"] == yes
		})
		if !slices.Contains([]int64{6, 7, 8, 9, 10, 11, 27}, a.Type) || (a.Type == 6 && !happened(a)) || (bot && (a.Type == 10 || a.Type == 11)) {
			continue
		}
		key := send{m.leadOf(a), a.Target, a.Campaign}
		if sends[key] == nil {
			sends[key] = map[int64]bool{}
		}
		sends[key][a.Type] = true
	}
	totals := map[int64][10]int{}
	for key, had := range sends {
		fate := "pending"
		switch {
		case had[9] || had[10] || had[11]:
			fate = "opened"
		case had[8]:
			fate = "hard"
		case had[27]:
			fate = "soft"
		case had[7]:
			fate = "delivered"
		}
		opened, hard, soft := fate == "opened", fate == "hard", fate == "soft"
		outcomes := []bool{true, opened || fate == "delivered", hard || soft, hard, soft, opened, had[11], had[9]}
		if !had[6] {
			outcomes = []bool{8: opened, 9: had[11]}
		}
		counts := totals[group(key.email, key.campaign)]
		for i, yes := range outcomes {
			if yes {
				counts[i]++
			}
		}
		totals[group(key.email, key.campaign)] = counts
	}
	return totals
}

// wantSet compares a query's rows in any order. Text and numbers differ.
func (m modelled) wantSet(query string, want [][]any) {
	m.tb.Helper()
	difference := map[string]int{}
	for sign, rows := range map[int][][]any{1: m.Query(query), -1: want} {
		for _, row := range rows {
			text, _ := json.Marshal(row)
			difference[string(text)] += sign
		}
	}
	maps.DeleteFunc(difference, func(_ string, n int) bool { return n == 0 })
	if len(difference) > 0 || len(want) == 0 {
		m.tb.Errorf("%s: of %d rows, %d are extra or missing: %.1500s", query, len(want), len(difference), fmt.Sprint(difference))
	}
}

// wantTotals expects a row for each of the simulator's six things from firstID on, and for any other group.
func (m modelled) wantTotals(thing string, firstID int64, totals map[int64][10]int) {
	m.tb.Helper()
	idle := map[int64]bool{}
	for id := firstID; id < firstID+6; id++ {
		if _, active := totals[id]; !active {
			totals[id], idle[id] = [10]int{}, true
		}
	}
	var want [][]any
	for id, n := range totals {
		row := []any{orNull(id)}
		for _, count := range n {
			row = append(row, count)
		}
		if n[0] == 0 && !idle[id] { // Its sends were before the start.
			clear(row[1:9])
		}
		for _, rate := range [][2]int{{n[1], n[0]}, {n[2], n[0]}, {n[5], n[1]}, {n[6], n[1]}, {n[6], n[5]}, {n[7], n[1]}} {
			row = append(row, nil)
			if rate[1] > 0 {
				row[len(row)-1] = float64(rate[0]) / float64(rate[1])
			}
		}
		want = append(want, row)
	}
	m.wantSet(fmt.Sprintf("SELECT %s_id, %s, delivery_rate, bounce_rate, open_rate, click_rate, click_to_open_rate, unsubscribe_rate FROM marketo_%[1]s_performance", thing, emailCounts), want)
}

func (m modelled) wantPerformance() {
	m.wantTotals("email", 2001, m.emailTotals(func(email, _ int64) int64 { return email }))
	m.wantTotals("campaign", 2001, m.emailTotals(func(_, campaign int64) int64 { return campaign }))
	programs := m.emailTotals(func(_, campaign int64) int64 { return campaign - 1000 })
	maps.DeleteFunc(programs, func(id int64, _ [10]int) bool { return id < 1001 || id > 1006 })
	m.wantTotals("program", 1001, programs)

	var want [][]any
	for _, program := range m.data.Lists["programs"] {
		var members, successes float64
		for _, member := range m.data.ProgramMembers {
			if member["programId"] != program["id"] {
				continue
			}
			members++
			if member["reachedSuccess"] == true {
				successes++
			}
		}
		want = append(want, []any{program["name"], members, successes, successes / members})
	}
	m.wantSet("SELECT name, members, successes, success_rate FROM marketo_program_performance", want)
}

func (m modelled) wantHistory() {
	fields := map[[2]any][]sim.Activity{}
	valueOf := func(a sim.Activity, name string) any {
		if value := attributesOf(a)[name]; value != "" {
			return value
		}
		return nil
	}
	mergedAt := map[any]any{}
	for _, merge := range m.Rows("marketo_merged_leads") {
		mergedAt[merge["leadId"]] = merge["activityDate"]
	}
	for _, a := range m.data.Activities {
		if key := [2]any{a.Lead, a.TargetName}; (a.Type == 13 || a.Type == 22) && happened(a) && valueOf(a, "Old Value") != valueOf(a, "New Value") {
			fields[key] = append(fields[key], a)
		}
	}
	var want [][]any
	for key, changes := range fields {
		id := func(a sim.Activity) int { n, _ := strconv.Atoi(a.GUID); return n }
		slices.SortFunc(changes, func(a, b sim.Activity) int { return cmp.Or(a.At.Compare(b.At), id(a)-id(b)) })
		add := func(a sim.Activity, value, from, to any) {
			if n, err := strconv.Atoi(fmt.Sprint(value)); err == nil && a.Type == 22 {
				value = int64(n)
			}
			want = append(want, []any{key[0], key[1], stored(value), stored(from), stored(to), m.leadOf(a)})
		}
		if old := valueOf(changes[0], "Old Value"); old != nil {
			add(changes[0], old, nil, changes[0].At)
		}
		for i, a := range changes {
			until := mergedAt[a.Lead]
			if i+1 < len(changes) {
				until = changes[i+1].At
			}
			add(a, valueOf(a, "New Value"), a.At, until)
		}
	}
	m.wantSet("SELECT lead_id, field, value, valid_from, valid_to, survivor_id FROM marketo_lead_history", want)
}

func (m modelled) wantTimeline() {
	emails, types := map[any]any{}, map[any]any{}
	for _, lead := range m.Query("SELECT id, email FROM marketo_leads_versions UNION ALL SELECT id, email FROM marketo_leads") {
		emails[lead[0]] = strings.ToLower(lead[1].(string))
	}
	for _, kind := range m.Rows("marketo_activity_types") {
		types[kind["id"]] = kind["name"]
	}
	var want [][]any
	for _, a := range m.data.Activities {
		what := fmt.Sprint(cmp.Or(types[a.Type], any(fmt.Sprint("Activity ", a.Type))))
		if a.TargetName != "" {
			what += ": " + a.TargetName
		}
		if !happened(a) {
			what += " (" + strings.ToLower(a.Result) + ")"
		}
		if a.Type != 37 {
			want = append(want, []any{cmp.Or(emails[m.leadOf(a)], emails[a.Lead]), stored(a.At), "marketo", what, m.leadOf(a), nil})
		}
	}
	m.wantSet("SELECT * FROM people_timeline", want)
	m.wantSet("SELECT * FROM people_timeline WHERE email = 'ann@example.com'", slices.DeleteFunc(want, func(row []any) bool { return row[0] != "ann@example.com" }))
}

func TestModelsAgreeWithACalculationOnAwkwardData(t *testing.T) {
	enginetest.Slow(t)
	m := awkwardAccount(t)
	m.wantPerformance()
	m.wantHistory()
	m.wantTimeline()
	m.Want("SELECT email_id, name, program FROM marketo_email_performance WHERE email_id IN (2001, 8888) ORDER BY 1",
		"[[2001 Spring webinar 1 Spring webinar 1] [8888 Twin <nil>]]")

	// With an email, the one part that may scan is the one whose email is null, which SQLite skips.
	for filter, scans := range map[string]int{"email = 'ann@example.com'": 1, "lead_id = 6": 0, "visitor_id = 'v'": 1} {
		plan := fmt.Sprint(m.Query("EXPLAIN QUERY PLAN SELECT * FROM people_timeline WHERE " + filter))
		if strings.Count(plan, "SCAN a") > scans || strings.Contains(plan, "SEARCH a USING AUTOMATIC") || strings.Contains(plan, "MATERIALIZE marketo") {
			t.Errorf("%s: %s", filter, plan)
		}
	}
}

func TestModelsMakeDoWithoutTheOptionalStreams(t *testing.T) {
	spec := days(8)
	spec.Funnels, spec.ActivitiesPerDay = true, 100
	data := sim.Generate(spec)
	m := modelled{account: newAccount(t, sim.Options{}, data, "start_date: 9d, streams: activities"), data: data}
	m.MustSync()
	m.wantTotals("email", 2001, m.emailTotals(func(email, _ int64) int64 { return email }))
	m.wantTotals("campaign", 2001, m.emailTotals(func(_, campaign int64) int64 { return campaign }))
	m.wantHistory()
	m.Want("SELECT name, program FROM marketo_email_performance WHERE email_id = 2001", "[[Spring webinar 1 <nil>]]")
	m.Want("SELECT count(email), count(*) = (SELECT count(*) FROM marketo_activities) FROM people_timeline", "[[0 1]]")
	if missing, err := query.MissingModels(m.Path); err != nil || fmt.Sprint(missing) != "map[marketo_activity_type_names:[marketo_activity_types] marketo_change_coverage:[marketo_leads] "+
		"marketo_lead_visitors:[marketo_leads] marketo_new_leads:[marketo_leads] "+
		"marketo_pipeline_by_program:[marketo_opportunities marketo_opportunity_roles marketo_program_members] "+
		"marketo_pipeline_shares:[marketo_opportunities marketo_opportunity_roles marketo_program_members] marketo_program_events:[marketo_program_members] "+
		"marketo_program_performance:[marketo_program_members] marketo_program_results:[marketo_program_members]]" {
		t.Errorf("missing: %v, %v", missing, err)
	}

	m.set("start_date: 9d, streams: program_members")
	m.MustSync()
	m.Want("SELECT sum(members), count(sent), count(name) FROM marketo_program_performance", fmt.Sprintf("[[%d 0 0]]", len(data.ProgramMembers)))
}

func TestSimulatedFunnelsAreBelievable(t *testing.T) {
	m := modelled{data: sim.Generate(sim.Spec{From: t0.AddDate(0, 0, -30), To: t0, LeadsPerDay: 50, ActivitiesPerDay: 400, Funnels: true})}
	n := m.emailTotals(func(_, _ int64) int64 { return 0 })[0]
	if slices.Contains(n[:9], 0) || n[1]+n[2] > n[0] || n[1] < n[0]*9/10 || n[5] > n[1]/2 || n[6] > n[5]/2 {
		t.Errorf("%s: %v", emailCounts, n)
	}
	if got := len(m.data.Activities); got < 11_000 || got > 13_000 {
		t.Errorf("%d activities, want about 12,000", got)
	}
	values := map[[2]any]any{}
	for _, a := range m.data.Activities {
		if key, change := [2]any{a.Lead, a.TargetName}, attributesOf(a); a.Type == 13 || a.Type == 22 {
			if last, seen := values[key]; seen && last != change["Old Value"] {
				t.Fatalf("%v was %v before %v", key, last, change)
			}
			values[key] = change["New Value"]
		}
	}
}
