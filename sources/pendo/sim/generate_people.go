package sim

import (
	"encoding/json"
	"fmt"
	"strings"

	"tapdeck/internal/people"
)

var (
	roles      = []string{"viewer", "editor", "admin"}
	tiers      = []string{"bronze", "silver", "gold"}
	userAgents = []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/131.0",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 14_6) Safari/605.1",
		"Mozilla/5.0 (X11; Linux x86_64) Firefox/133.0",
	}
	places = []Record{
		{"country": "US", "latitude": 35.5}, {"country": "DE", "latitude": 52.52},
		{"country": "JP", "latitude": 35.6764}, {"country": "AU", "latitude": -33.87}, {},
	}
	// drifting is one field's value as it changes type from record to record.
	drifting = []any{12, "12", json.Number("9007199254740993")}
	// oddIDs need escaping in a filter or a path, or sort differently without case.
	oddIDs = []string{`a"b\`, `Z\\"`, "B/c d?e#f%2F+", "訪問者", "b`\t'"}
)

// visitor is a generated person, who visits at a fixed time every few days.
type visitor struct {
	id              string
	brief, detailed *part // their fields in an hourly total and in a single event
	period, phase   int64
	company         int
	doNotProcess    bool
	habit           habit
}

// lastVisit is the end of the latest visit before the given time.
func (v visitor) lastVisit(before int64) int64 {
	return before - 1 - (before-1-v.phase)%v.period
}

func (g *generator) personID(prefix string, n int) string {
	if g.Awkward && n%4 == 1 {
		return fmt.Sprint(oddIDs[n/4%len(oddIDs)], n, `\`)
	}
	return fmt.Sprintf("%s-%d", prefix, n)
}

func (g *generator) addPeople() {
	known := map[int]bool{}
	for n := range g.Visitors {
		person := people.Nth(n)
		account := g.personID("acct", person.CompanyIndex)
		g.addVisitor(n, person, account)
		if !known[person.CompanyIndex] {
			known[person.CompanyIndex] = true
			g.addAccount(person, account)
		}
	}
	auto := describe("accountid:string accountids:list firstvisit:time lastupdated:time")
	g.add(VisitorSchema, Row{Fields: Record{
		"auto": auto, "agent": describe("email:string name:string role:string"),
		"custom": describe("tier: seats:integer"), "pendo": describe("donotprocess:boolean"),
	}})
	g.add(AccountSchema, Row{Fields: Record{
		"auto": describe("firstvisit:time lastupdated:time"), "agent": describe("name:string plan:string"),
		"custom": describe("seats:integer"),
	}})
}

// describe turns "name:type" pairs into a group of a metadata schema.
func describe(pairs string) Record {
	group := Record{}
	for pair := range strings.FieldsSeq(pairs) {
		name, kind, _ := strings.Cut(pair, ":")
		group[name] = Record{"Type": kind, "DisplayName": strings.ToUpper(name[:1]) + name[1:]}
	}
	return group
}

func (g *generator) addVisitor(n int, person people.Person, account string) {
	random := seeded(g.Seed, Visitors, int64(n))
	v := visitor{id: g.personID("v", n), company: person.CompanyIndex, period: (1 + random.Int64N(3)) * dayMs, doNotProcess: g.Awkward && n%12 == 6}
	// Whole hours, so that many visitors share one lastupdated.
	v.phase = random.Int64N(3)*dayMs + (1+random.Int64N(23))*hourMs
	if g.Awkward && n%12 == 3 {
		v.id = anonymousPrefix + newID(random)[:11]
	}
	v.brief = newPart(Record{
		"visitorId": v.id, "accountId": account,
		"remoteIp": fmt.Sprintf("203.0.113.%d", 1+random.IntN(254)), "userAgent": pick(random, userAgents),
	})
	if n%10 == 9 {
		v.brief = v.brief.without("remoteIp")
	}
	v.detailed = v.brief.with(pick(random, places)).with(Record{"accountIds": []string{account}})
	if g.Habits {
		v.habit = g.newHabit(n)
	}
	g.visitors = append(g.visitors, v)

	metadata := Record{
		"auto": Record{
			"accountid": account, "accountids": []string{account}, "firstvisit": catalogEpoch + random.Int64N(90*dayMs),
			"lastupdated": v.lastVisit(max(g.To.UnixMilli(), catalogEpoch)),
		},
		"agent": Record{"email": person.Email, "name": person.First + " " + person.Last, "role": popular(random, roles)},
	}
	if g.Habits {
		child(metadata, "auto")["firstvisit"] = v.habit.firstVisit
	}
	if n%5 != 4 {
		metadata["custom"] = Record{"tier": popular(random, tiers)}
	}
	g.addOddMetadata(metadata, n)
	if v.doNotProcess {
		metadata["auto"], metadata["pendo"] = Record{}, Record{"donotprocess": true}
	}
	g.add(Visitors, Row{Fields: Record{"visitorId": v.id, "metadata": metadata}})
}

func (g *generator) addAccount(person people.Person, id string) {
	n := person.CompanyIndex
	random := seeded(g.Seed, Accounts, int64(n))
	first := catalogEpoch + random.Int64N(90*dayMs)
	metadata := Record{
		"auto":   Record{"firstvisit": first, "lastupdated": first + random.Int64N(200*dayMs)},
		"agent":  Record{"name": person.Company, "plan": pick(random, plans)},
		"custom": Record{"seats": 5 + random.IntN(200)},
	}
	g.addOddMetadata(metadata, n)
	row := Row{Fields: Record{"accountId": id, "metadata": metadata}}
	if n%5 == 2 {
		row.App = SecondApp
	}
	g.add(Accounts, row)
}

func (g *generator) addOddMetadata(metadata Record, n int) {
	if !g.Awkward {
		return
	}
	child(metadata, "custom")["seats"] = drifting[n%len(drifting)]
	switch n % 7 {
	case 2:
		metadata["salesforce"] = Record{"Owner__c": oddText, "arr": json.Number("1234.50"), "region": nil}
	case 4:
		metadata["auto__323232"] = Record{"lastvisit": catalogEpoch + int64(n), "tags": []any{"a", 1}}
	}
}
