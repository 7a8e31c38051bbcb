package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"tapdeck/internal/people"
)

const day = 24 * time.Hour

// Spec describes an account to generate. What happens on a day depends on that
// day alone, so spans that overlap agree where they do, but for the id of the oldest lead.
type Spec struct {
	Seed uint64
	// Leads are created and activities happen in [From, To).
	From, To time.Time
	// The defaults are 10 leads and 40 activities a day, and 6 programs.
	LeadsPerDay, ActivitiesPerDay, Programs int
	// Awkward adds the values that break careless clients.
	Awkward bool
	// Funnels makes each lead's email activities and changes follow from one another.
	// ActivitiesPerDay is then approximate.
	Funnels bool
	// FirstLeadGone leaves the account without a lead whose id is 1.
	FirstLeadGone bool
	// Sales links leads to companies, owners and opportunities.
	Sales bool
	// Launch is the midnight in UTC at which a campaign begins that brings more leads, who open more of their email.
	// LeadsPerDay is then that of the best day.
	Launch time.Time
}

// Generate returns a believable account, the same for the same spec.
func Generate(spec Spec) *Data {
	spec.LeadsPerDay, spec.ActivitiesPerDay, spec.Programs = cmp.Or(spec.LeadsPerDay, 10), cmp.Or(spec.ActivitiesPerDay, 40), cmp.Or(spec.Programs, 6)
	g := &generator{Spec: spec, Data: &Data{LeadFields: append([]Field{}, leadFields...), ActivityTypes: activityTypes}}
	for g.day = spec.From.UTC().Truncate(day); g.day.Before(spec.To); g.day = g.day.Add(day) {
		g.Rand = rand.New(rand.NewPCG(spec.Seed, uint64(g.day.Unix())))
		g.leadsOfDay()
		g.activitiesOfDay()
	}
	if spec.Funnels {
		g.funnels()
	}
	if !spec.Launch.IsZero() {
		g.followLaunch()
	}
	g.numberFirstLead()
	g.catalog()
	g.crm()
	return g.Data
}

type generator struct {
	Spec
	*Data
	*rand.Rand
	day time.Time
}

var leadFields = []Field{
	{"id", "integer"}, {"email", "email"}, {"firstName", "string"}, {"lastName", "string"}, {"company", "string"}, {"title", "string"},
	{"country", "string"}, {"postalCode", "string"}, {"phone", "phone"}, {"leadSource", "string"}, {"leadStatus", "string"},
	{"leadScore", "score"}, {"annualRevenue", "currency"}, {"unsubscribed", "boolean"}, {"dateOfBirth", "date"},
	{"acquisitionProgramId", "reference"}, {"createdAt", "datetime"}, {"updatedAt", "datetime"},
	{"notes_c", "textarea"}, {"winChance_c", "percent"}, {"lastDemoAt_c", "datetime"}, {"seats_c", "integer"},
}

func (g *generator) oneOf(choices string) string {
	options := strings.Split(choices, "|")
	return options[g.IntN(len(options))]
}

func (g *generator) within(t time.Time) bool { return !t.Before(g.From) && t.Before(g.To) }

// moment spreads a day's rows in order. The first lies on midnight, where windows often meet.
func (g *generator) moment(n, of int) time.Time {
	step := day / time.Duration(of)
	return g.day.Add(time.Duration(n)*step + time.Duration(min(n, 1)*g.IntN(int(step)))).Truncate(time.Second)
}

func (g *generator) firstLeadOf(t time.Time) int64 {
	epoch := time.Date(2007, 1, 1, 0, 0, 0, 0, time.UTC)
	return int64(t.Sub(epoch)/day)*int64(g.LeadsPerDay) + 1
}

// numberFirstLead gives the oldest lead the id with which every account begins.
func (g *generator) numberFirstLead() {
	if len(g.Leads) == 0 || g.FirstLeadGone {
		return
	}
	first := g.Leads[0].Record
	for i, a := range g.Activities {
		if a.Lead == first["id"] {
			g.Activities[i].Attributes = strings.ReplaceAll(a.Attributes, fmt.Sprint(`"Lead ID":`, a.Lead), `"Lead ID":1`)
			g.Activities[i].Lead = 1
		}
	}
	first["id"] = int64(1)
}

func (g *generator) leadsOfDay() {
	// Contacts repeat after this many, so some leads are also visitors of the Pendo simulator.
	const contacts = 20_000
	for n := range g.LeadsPerDay {
		id, created := g.firstLeadOf(g.day)+int64(n), g.moment(n, g.LeadsPerDay)
		person := people.Nth(int(id * 7 % contacts))
		lead := Record{
			"id": id, "email": person.Email, "firstName": person.First, "lastName": person.Last, "company": person.Company,
			"country": g.oneOf("United States|Germany|Japan|Brazil|India"), "leadSource": g.oneOf("Web form|Webinar|List import|Partner"),
			"leadStatus": g.oneOf("New|New|Engaged|Qualified"), "leadScore": g.Int64N(100), "unsubscribed": g.IntN(15) == 0,
			"acquisitionProgramId": fmt.Sprint(firstProgram + id%int64(g.Programs)), "createdAt": created, "updatedAt": created,
		}
		if g.IntN(2) == 0 {
			lead["title"], lead["postalCode"] = g.oneOf("Analyst|Director, Operations|Engineer"), fmt.Sprintf("%05d", g.IntN(20000))
			lead["annualRevenue"], lead["winChance_c"], lead["seats_c"] = float64(g.IntN(1e8))/100, float64(g.IntN(200))/2, g.Int64N(500)
			lead["dateOfBirth"], lead["phone"] = created.AddDate(-30, 0, 0).Format(time.DateOnly), fmt.Sprintf("+1 555 01%02d", g.IntN(100))
		}
		if g.Awkward {
			quirk := awkwardValues[id%int64(len(awkwardValues))]
			lead[quirk.field] = quirk.value
		}
		row := Row{Record: lead, Changed: created}
		if edited := created.Add(time.Duration(g.IntN(20*24*3600)) * time.Second); g.IntN(3) == 0 && edited.Before(g.To) {
			row.Changed, lead["lastDemoAt_c"] = edited, edited
		}
		if g.within(created) {
			g.Leads = append(g.Leads, row)
		}
	}
}

var awkwardValues = []struct {
	field string
	value any
}{
	{"notes_c", "a\nb"}, {"notes_c", "a\r\nb"}, {"notes_c", "a\rb"}, {"notes_c", "北\u2028京 Nguyễn"}, {"notes_c", `back\slash\`},
	{"notes_c", Spelled{"ab\x00cd", "abcd"}}, {"notes_c", Spelled{`"5"x7 card"`, `5"x7 card`}}, {"notes_c", Spelled{`6" nail`, `6" nail`}},
	{"notes_c", `she said "hi", twice`}, {"notes_c", strings.Repeat("ễ", 10_000)}, {"notes_c", "=1+1"}, {"notes_c", "\x1b[2J\x1b]0;title\a"},
	{"notes_c", Spelled{"", nil}}, {"notes_c", "'); DROP TABLE leads; --"}, {"postalCode", "00123"},
	{"winChance_c", Spelled{"40.00", int64(40)}}, {"winChance_c", 12.5},
	{"seats_c", Spelled{"65.00", int64(65)}}, {"seats_c", int64(9007199254740993)}, {"seats_c", "many"}, {"seats_c", "99999999999999999999"},
	{"unsubscribed", Spelled{"True", true}}, {"updatedAt", nil},
	{"updatedAt", Spelled{"2019-02-03T04:05:06-08:00", time.Date(2019, 2, 3, 12, 5, 6, 0, time.UTC)}},
}
