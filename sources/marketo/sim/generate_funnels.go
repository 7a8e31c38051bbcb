package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	sendEmail, emailDelivered, hardBounce, unsubscribe, openEmail, clickEmail, softBounce = 6, 7, 8, 9, 10, 11, 27
	changeValue, changeScore                                                              = 13, 22

	// A lead is mailed on the mailingDays after its creation, and has done all it will within storyDays.
	mailingDays, storyDays = 3, 7
)

var (
	bounceAttributes = []Field{{"Campaign Run ID", "integer"}, {"Category", "string"}, {"Details", "string"}}
	readAttributes   = []Field{{"Campaign Run ID", "integer"}, {"Is Mobile Device", "boolean"}, {"Bot Activity", "boolean"}}

	// funnelTypes are the types that only stories make.
	funnelTypes = []ActivityType{
		{sendEmail, "Send Email", emailAttributes[:1]},
		{emailDelivered, "Email Delivered", emailAttributes[:1]},
		{hardBounce, "Email Bounced", bounceAttributes},
		{unsubscribe, "Unsubscribe Email", emailAttributes[:1]},
		{openEmail, "Open Email", readAttributes},
		{clickEmail, "Click Email", append([]Field{{"Link", "string"}}, readAttributes...)},
		{changeValue, "Change Data Value", []Field{{"Old Value", "mixed"}, {"New Value", "mixed"}, {"Reason", "string"}}},
		{changeScore, "Change Score", []Field{{"Change Value", "string"}, {"Old Value", "integer"}, {"New Value", "integer"}}},
		{softBounce, "Email Bounced Soft", bounceAttributes},
	}
)

func inFunnel(kind int64) bool {
	return slices.ContainsFunc(funnelTypes, func(t ActivityType) bool { return t.ID == kind })
}

// funnels replaces the unrelated email activities and changes by a story for each lead.
// Leads from before From have one too, so some opens have no send.
func (g *generator) funnels() {
	g.Activities = slices.DeleteFunc(g.Activities, func(a Activity) bool { return inFunnel(a.Type) })
	g.ActivityTypes = append(slices.DeleteFunc(slices.Clone(activityTypes), func(t ActivityType) bool { return inFunnel(t.ID) }), funnelTypes...)
	slices.SortFunc(g.ActivityTypes, func(a, b ActivityType) int { return cmp.Compare(a.ID, b.ID) })

	records := map[any]Record{}
	for _, lead := range g.Leads {
		records[lead.Record["id"]] = lead.Record
	}
	// Stories are two thirds of all activities, and a send comes to about three.
	sendsPerLead := float64(g.ActivitiesPerDay) / float64(g.LeadsPerDay) * 2 / 3 / 3.1
	for created := g.From.UTC().Truncate(day).Add(-storyDays * day); created.Before(g.To); created = created.Add(day) {
		for n := range int64(g.LeadsPerDay) {
			id := g.firstLeadOf(created) + n
			s := story{Rand: rand.New(rand.NewPCG(g.Seed, uint64(id))), lead: id, status: "New", buzz: g.buzz(created)}
			s.mail(created, int(sendsPerLead+s.Float64()), int64(g.Programs))
			s.react()
			for i, a := range s.activities {
				a.GUID = fmt.Sprint(1e15 + id*1e6 + int64(i))
				if g.within(a.At) {
					g.Activities = append(g.Activities, a)
				}
			}
			if lead := records[id]; lead != nil {
				lead["leadScore"], lead["leadStatus"], lead["unsubscribed"] = s.score, s.status, s.unsubscribed
			}
		}
	}
	slices.SortStableFunc(g.Activities, func(a, b Activity) int { return a.At.Compare(b.At) })
}

// story is all that one lead is sent and does.
type story struct {
	*rand.Rand
	lead       int64
	activities []Activity
	buzz       int64

	score                 int64
	status                string
	unsubscribed, invalid bool
}

func (s *story) chance(percent int64) bool { return s.Int64N(100) < percent }

func (s *story) after(t time.Time, atMost time.Duration) time.Time {
	return t.Add(time.Second + time.Duration(s.Int64N(int64(atMost)))).Truncate(time.Second)
}

func (s *story) add(a Activity, attributes object) {
	text, _ := json.Marshal(attributes)
	a.Lead, a.Attributes = s.lead, string(text)
	s.activities = append(s.activities, a)
}

// mail includes the lead in some of the daily mailings.
func (s *story) mail(created time.Time, sends int, programs int64) {
	for n := range sends {
		at := created.Add(time.Duration(1+n*mailingDays/sends)*day + 15*time.Hour)
		today := at.Unix() / int64(day.Seconds())
		asset := (today + s.lead%2 + int64(2*n)) % programs
		s.send(s.after(at, 10*time.Minute), asset, today*programs+asset)
	}
}

func (s *story) send(at time.Time, asset, run int64) {
	event := func(kind int64, at time.Time, result string, attributes object) {
		attributes["Campaign Run ID"] = run
		email := firstAsset + asset
		s.add(Activity{Type: kind, At: at, Campaign: email, Target: email, TargetName: programName(asset), Result: result}, attributes)
	}
	read := func(kind int64, at time.Time, bot bool) {
		attributes := object{"Is Mobile Device": !bot && s.chance(40), "Bot Activity": bot}
		if kind == clickEmail {
			attributes["Link"] = "https://www.example.com/offer"
		}
		event(kind, at, "", attributes)
	}
	if s.unsubscribed || s.invalid || s.chance(3) {
		event(sendEmail, at, "skipped", object{})
		return
	}
	event(sendEmail, at, "succeeded", object{})
	at = s.after(at, time.Minute)
	switch {
	case s.chance(2):
		s.invalid = true
		event(hardBounce, at, "", object{"Category": "2", "Details": "550 No such user"})
		return
	case s.chance(3):
		event(softBounce, at, "", object{"Category": "3", "Details": "452 Mailbox full"})
		return
	}
	event(emailDelivered, at, "", object{})
	if s.chance(6) {
		read(openEmail, at.Add(time.Second), true)
		read(clickEmail, at.Add(2*time.Second), true)
	}
	appeal := asset*7%25 + s.buzz
	if !s.chance(20 + appeal) {
		return
	}
	at = s.after(at, 20*time.Hour)
	read(openEmail, at, false)
	for again := 0; again < 4 && s.chance(30); again++ {
		read(openEmail, s.after(at, 2*day), false)
	}
	switch {
	case s.chance(12 + appeal/2):
		read(clickEmail, s.after(at, 2*time.Minute), false)
	case s.chance(3):
		s.unsubscribed = true
		event(unsubscribe, s.after(at, 2*time.Minute), "", object{})
	}
}

// react adds the changes that the lead's opens, clicks and unsubscribes cause.
func (s *story) react() {
	slices.SortStableFunc(s.activities, func(a, b Activity) int { return a.At.Compare(b.At) })
	for _, cause := range slices.Clone(s.activities) {
		change := func(kind, id int64, name string, attributes object) {
			s.add(Activity{Type: kind, At: cause.At.Add(5 * time.Second), Target: id, TargetName: name}, attributes)
		}
		if cause.Type == unsubscribe {
			change(changeValue, 14, "Unsubscribed", object{"Old Value": false, "New Value": true, "Reason": "Unsubscribe page"})
		}
		var attributes map[string]any
		_ = json.Unmarshal([]byte(cause.Attributes), &attributes)
		points := map[int64]int64{openEmail: 5, clickEmail: 15}[cause.Type]
		if points == 0 || attributes["Bot Activity"] == true {
			continue
		}
		change(changeScore, 12, "Lead Score", object{"Change Value": fmt.Sprint("+", points), "Old Value": s.score, "New Value": s.score + points})
		s.score += points
		if status := []string{"New", "Engaged", "Qualified"}[min(s.score/10, 2)]; status != s.status {
			change(changeValue, 11, "Lead Status", object{"Old Value": s.status, "New Value": status, "Reason": "Score threshold"})
			s.status = status
		}
	}
}
