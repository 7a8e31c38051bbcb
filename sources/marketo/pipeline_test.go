package marketo_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const pipelineStreams = "streams: [opportunities, opportunity_roles, program_members, programs, program_costs]"

// tangledPipeline has leads in several programs and opportunities, with dates that often tie. Program 1006 has no members.
func tangledPipeline() *sim.Data {
	data, r := sim.Generate(days(30)), rand.New(rand.NewPCG(3, 4))
	someTime := func() time.Time { return t0.Add(-time.Duration(r.IntN(8)) * 12 * time.Hour) }
	data.MemberFields = append(data.MemberFields, sim.Field{Name: "reachedSuccessDate", DataType: "datetime"})
	deals, roles := data.CRM["opportunities"], data.CRM["opportunities/roles"]
	deals.Fields = append(deals.Fields, sim.Field{Name: "externalCreatedDate", DataType: "datetime"})
	deals.Records, roles.Records, data.ProgramMembers = nil, nil, nil
	for _, lead := range data.Leads[:30] {
		acquirer := 1001 + r.Int64N(7)
		for program := int64(1001); program < 1006; program++ {
			member := sim.Record{"programId": program, "leadId": lead.Record["id"], "membershipDate": t0.Add(-9 * day), "acquiredBy": program == acquirer, "reachedSuccess": false}
			if r.IntN(3) == 0 {
				member["reachedSuccess"], member["reachedSuccessDate"] = true, someTime()
			}
			if r.IntN(3) > 0 {
				data.ProgramMembers = append(data.ProgramMembers, member)
			}
		}
	}
	for n := range 60 {
		deal := sim.Record{
			"marketoGUID": fmt.Sprint("deal", n), "externalOpportunityId": fmt.Sprint("opp", n), "createdAt": someTime(),
			"isClosed": n%3 > 0, "isWon": n%3 == 1, "closeDate": someTime().Format(time.DateOnly),
		}
		if n%2 == 0 {
			deal["externalCreatedDate"] = someTime()
		}
		if n != 7 {
			deal["amount"] = float64(1+r.IntN(90)) * 100.5
		}
		deals.Records = append(deals.Records, deal)
		lead := oneOf(r, data.Leads[:30]...)
		for i := range 1 + r.IntN(3) {
			lead = oneOf(r, lead, oneOf(r, data.Leads[:30]...)) // One lead can have two roles.
			roles.Records = append(roles.Records, sim.Record{"marketoGUID": fmt.Sprint("role", n, "-", i), "externalOpportunityId": deal["externalOpportunityId"], "leadId": lead.Record["id"]})
		}
	}
	data.CRM["opportunities"], data.CRM["opportunities/roles"] = deals, roles
	return data
}

// attribution has each program's figures by column.
func attribution(data *sim.Data) map[any]map[string]float64 {
	want := map[any]map[string]float64{}
	add := func(program any, column string, value float64) {
		if want[program] == nil {
			want[program] = map[string]float64{}
		}
		want[program][column] += value
	}
	for _, deal := range data.CRM["opportunities"].Records {
		leads, influenced := map[any]bool{}, map[any]bool{}
		for _, role := range data.CRM["opportunities/roles"].Records {
			leads[role["leadId"]] = leads[role["leadId"]] || role["externalOpportunityId"] == deal["externalOpportunityId"]
		}
		amount, _ := deal["amount"].(float64)
		split := func(count, sum string, earns func(member sim.Record) bool) (programs []any) {
			for _, member := range data.ProgramMembers {
				if leads[member["leadId"]] && earns(member) {
					programs = append(programs, member["programId"])
				}
			}
			if programs == nil {
				programs = []any{nil}
			}
			for _, program := range programs {
				add(program, count, 1/float64(len(programs)))
				add(program, sum, amount/float64(len(programs)))
			}
			return programs
		}
		succeededBy := func(last time.Time) func(sim.Record) bool {
			return func(m sim.Record) bool {
				return m["reachedSuccess"] == true && !m["reachedSuccessDate"].(time.Time).After(last)
			}
		}
		acquired := func(m sim.Record) bool { return m["acquiredBy"] == true }
		early := succeededBy(cmp.Or(deal["externalCreatedDate"], deal["createdAt"]).(time.Time))
		programs := split("opportunities", "pipeline", early)
		split("first_touch_opportunities", "first_touch_pipeline", acquired)
		if deal["isWon"] == true {
			closed, _ := time.Parse(time.DateOnly, deal["closeDate"].(string))
			programs = append(programs, split("won_opportunities", "won_amount", succeededBy(closed.Add(day-time.Second)))...)
			split("first_touch_won_opportunities", "first_touch_won_amount", acquired)
		} else if deal["isClosed"] == false {
			split("", "open_pipeline", early)
		}
		for _, program := range programs {
			influenced[program] = true
		}
		for program := range influenced {
			add(program, "influenced", 1)
		}
	}
	for _, cost := range programDetails(data, "program_costs") {
		var value float64
		_, _ = fmt.Sscan(fmt.Sprint(cost["cost"]), &value)
		add(cost["programId"], "cost", value)
	}
	return want
}

func TestPipelineGoesToSuccessesInTime(t *testing.T) {
	data := tangledPipeline()
	a := newAccount(t, sim.Options{}, data, pipelineStreams)
	a.MustSync()
	want := attribution(data)
	if want[nil]["won_amount"] == 0 || want[nil]["first_touch_pipeline"] == 0 || want[int64(1006)]["cost"] == 0 {
		t.Fatalf("the data is too plain: %v", want)
	}
	for _, column := range []string{
		"influenced", "opportunities", "won_opportunities", "pipeline", "open_pipeline", "won_amount", "cost",
		"first_touch_opportunities", "first_touch_won_opportunities", "first_touch_pipeline", "first_touch_won_amount",
	} {
		rows := a.Query("SELECT program_id, 1.0 * " + column + " FROM marketo_pipeline_by_program")
		if len(rows) != len(want) {
			t.Fatalf("got %v, want %v", rows, want)
		}
		for _, row := range rows {
			if got, known := row[1].(float64); (!known && column != "cost") || math.Abs(got-want[row[0]][column]) > 1e-6 {
				t.Errorf("%s of %v is %v, want %v", column, row[0], row[1], want[row[0]][column])
			}
		}
	}
}

func TestMembersThatWereNotFetchedAreNull(t *testing.T) {
	enginetest.Slow(t)
	const shares = "SELECT count(coalesce(influenced, pipeline, won_amount, first_touch_pipeline)), count(cost) FROM marketo_pipeline_by_program"
	a := newAccount(t, sim.Options{}, tangledPipeline(), "programs: 1001, "+pipelineStreams)
	a.MustSync()
	a.Want("SELECT program_id FROM marketo_program_performance WHERE coalesce(members, successes) IS NOT NULL", "[[1001]]")
	a.Want(shares, "[[0 4]]")

	a = newAccount(t, sim.Options{}, tangledPipeline(), pipelineStreams)
	a.Inject(code("members/export/create.json", "603", "", sim.Always))
	a.WantFailure("603")
	a.Want("SELECT count(*), count(members) FROM marketo_program_performance", "[[6 0]]")
	a.Want(shares, "[[0 4]]")
	a.ClearFaults()
	a.MustSync()
	a.Want("SELECT members, successes FROM marketo_program_performance WHERE program_id = 1006", "[[0 0]]")
}
