package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"tapdeck/internal/people"
)

const oddText = "請求書 \"quoted\" back\\slash\ttab\nline \x1b[31mred 🙂"

var (
	pageNames    = strings.Fields("Dashboard Projects Reports Billing Team Settings Integrations Search")
	featureNames = strings.Fields("Export Share Filter Invite Upgrade Comment Archive Duplicate Import Print")
	trackNames   = strings.Fields("ProjectCreated FileUploaded PlanChanged ReportScheduled")
	guideNames   = []string{"Welcome tour", "Satisfaction survey", "Mobile onboarding", "New report builder", "Invite your team", "Export feedback"}
	plans        = []string{"free", "team", "enterprise"}
	comments     = []any{"Very useful", "Too many steps", "Needs dark mode", "Saved me an hour"}
)

// guide holds, for each step, the shared fields of each type of event.
type guide []map[string]*part

// catalog builds resources from a random sequence of its own.
type catalog struct {
	*generator
	random *rand.Rand
}

func (g *generator) addCatalog() {
	c := catalog{g, seeded(g.Seed, "catalog", 0)}
	var pages []Record
	for i, name := range pageNames {
		page := c.resource("Page", name, i)
		page["rules"] = []Record{{"rule": "//*/" + strings.ToLower(name)}}
		if i%2 == 0 {
			page["group"] = Record{"id": "core", "name": "Core"}
		}
		pages = append(pages, page)
		g.add(Pages, Row{Fields: page})
		c.target(PageEvents, page, Record{"pageId": page["id"], "parameters": nil})
	}
	for i, name := range featureNames {
		feature := c.resource("Feature", name, i)
		feature["pageId"] = pages[i%6]["id"] // A multiple of three keeps to the same app.
		feature["elementPathRules"] = []string{"#" + strings.ToLower(name)}
		g.add(Features, Row{Fields: feature})
		c.target(FeatureEvents, feature, Record{"featureId": feature["id"], "parameters": nil})
	}
	for i, name := range trackNames {
		track := c.resource("TrackType", name, i)
		track["trackTypeName"], track["trackTypeRules"] = name, []string{name}
		g.add(TrackTypes, Row{Fields: track})
		for _, plan := range plans {
			c.target(TrackEvents, track, Record{"trackTypeId": track["id"], "properties": Record{"plan": plan}})
		}
	}
	for _, app := range []int{DefaultApp, SecondApp} {
		c.target(Events, Record{"appId": app}, Record{"pageId": "allevents", "parameters": nil})
	}
	for i, name := range guideNames {
		c.addGuide(name, i)
	}
	for i, plan := range plans {
		c.addDefinition(Reports, "Report", "Usage on "+plan, i)
		c.addDefinition(Segments, "Segment", "Accounts on "+plan, i)
	}
}

// resource returns the common fields of the ith resource of a kind. Every
// third belongs to the second app.
func (c catalog) resource(kind, name string, i int) Record {
	created := catalogEpoch + c.random.Int64N(90*dayMs)
	author := people.Nth(c.random.IntN(5))
	record := Record{
		"id": c.id(i), "kind": kind, "name": name, "appId": DefaultApp,
		"createdAt": created, "lastUpdatedAt": created + c.random.Int64N(90*dayMs),
		"createdByUser": Record{"username": author.Email, "first": author.First, "last": author.Last},
	}
	if i%3 == 2 {
		record["appId"] = SecondApp
	}
	if c.Awkward && i == 1 {
		record["name"] = name + " " + oddText
		delete(record, "createdByUser")
	}
	return record
}

func (c catalog) id(i int) string {
	if c.Awkward && i < 2 {
		return newID(c.random)[3:] + `"b\`
	}
	return newID(c.random)
}

func hostOf(resource Record) string {
	if resource["appId"] == SecondApp {
		return "mobile.example.com"
	}
	return "app.example.com"
}

func (c catalog) target(source string, resource, fields Record) {
	fields["appId"], fields["server"] = resource["appId"], hostOf(resource)
	c.targets[source] = append(c.targets[source], newPart(fields))
}

func (c catalog) addDefinition(source, kind, name string, i int) {
	record := c.resource(kind, name, i)
	delete(record, "appId")
	record["definition"] = Record{"filters": []Record{{"field": "account.agent.plan", "operator": "==", "value": plans[i]}}}
	c.add(source, Row{Fields: record})
}

func (c catalog) addGuide(name string, i int) {
	record := c.resource("Guide", name, i)
	var steps []Record
	var events guide
	var shared *part
	for range 2 + i%3 {
		step := Record{"id": newID(c.random), "guideId": record["id"]}
		shared = newPart(Record{
			"appId": record["appId"], "guideId": record["id"], "guideStepId": step["id"], "eventId": "",
			"serverName": hostOf(record), "url": "https://" + hostOf(record) + "/" + strings.ToLower(pageNames[i]),
		})
		byType := map[string]*part{}
		for _, kind := range strings.Fields("Seen Advanced Dismissed Snoozed Timeout Activity") {
			byType[kind] = shared.with(Record{"type": "guide" + kind})
		}
		steps, events = append(steps, step), append(events, byType)
	}
	if i%3 != 0 {
		score, comment := c.id(i), newID(c.random)
		steps[len(steps)-1]["pollIds"] = []string{score, comment}
		record["polls"] = []Record{
			{"id": score, "question": fmt.Sprintf("How useful was %q, from 0 to 10?", name)},
			{"id": comment, "question": "What should we improve?"},
		}
		if c.Habits && i == surveyGuide {
			record["polls"] = c.addSurvey(shared, score, comment)
		} else {
			c.addAnswers(shared.with(Record{"type": "pollResponse", "pollId": score}), []any{9, 10, 8, 7, 6, 3, 0})
			c.addAnswers(shared.with(Record{"type": "ui:web:pollResponse", "pollId": comment}), comments)
		}
	}
	record["state"], record["steps"] = "public", steps
	c.add(Guides, Row{Fields: record})
	c.guides = append(c.guides, events)
}

func (c catalog) addAnswers(poll *part, answers []any) {
	for _, answer := range answers {
		c.targets[PollEvents] = append(c.targets[PollEvents], poll.with(Record{"pollResponse": answer}))
	}
}

// with returns a part that also holds the given fields.
func (p *part) with(fields Record) *part {
	merged := maps.Clone(p.fields)
	maps.Copy(merged, fields)
	return newPart(merged)
}

func (p *part) without(name string) *part {
	rest := maps.Clone(p.fields)
	delete(rest, name)
	return newPart(rest)
}
