package sim

import (
	"encoding/json"
	"fmt"
)

var (
	emailAttributes = []Field{{"Campaign Run ID", "integer"}, {"Is Mobile Device", "boolean"}}

	activityTypes = []ActivityType{
		{1, "Visit Webpage", []Field{{"Client IP Address", "string"}, {"Referrer URL", "string"}}},
		{2, "Fill Out Form", []Field{{"Webpage ID", "integer"}, {"Opted", "boolean"}}},
		{6, "Send Email", emailAttributes[:1]},
		{7, "Email Delivered", emailAttributes[:1]},
		{10, "Open Email", emailAttributes},
		{11, "Click Email", append([]Field{{"Link", "string"}}, emailAttributes...)},
		{12, "New Lead", []Field{{"Source Type", "string"}, {"Created Date", "date"}, {"Lead ID", "integer"}}},
		{13, "Change Data Value", []Field{{"Old Value", "mixed"}, {"New Value", "mixed"}, {"Reason", "string"}}},
		{22, "Change Score", []Field{{"Change Value", "string"}, {"New Value", "integer"}, {"Decided At", "datetime"}}},
		{24, "Add to List", nil},
		{deleteLead, "Delete Lead", nil},
		{104, "Change Status in Progression", []Field{{"New Status", "string"}, {"Success", "boolean"}}},
	}

	// typeMix makes each step of the email funnel rarer than the one before.
	typeMix = []int64{1, 1, 1, 1, 1, 2, 6, 6, 6, 6, 6, 6, 7, 7, 7, 7, 7, 10, 10, 10, 11, 12, 13, 13, 22, 24, 104}
)

func (g *generator) activitiesOfDay() {
	const recentDays = 3
	for n := range g.ActivitiesPerDay {
		a := Activity{
			GUID: fmt.Sprint(g.day.Unix()/int64(day.Seconds())*int64(g.ActivitiesPerDay+1) + int64(n)),
			Lead: g.firstLeadOf(g.day) - 1 - g.Int64N(int64(recentDays*g.LeadsPerDay)),
			Type: typeMix[g.IntN(len(typeMix))],
			At:   g.moment(n, g.ActivitiesPerDay),
		}
		attributes, _ := json.Marshal(g.detail(&a))
		a.Attributes = string(attributes)
		if g.within(a.At) {
			g.Activities = append(g.Activities, a)
		}
	}
	// The day's deleted lead has an id that no remaining lead has.
	gone := Activity{GUID: fmt.Sprint("d", g.day.Unix()), Lead: 1<<40 + g.firstLeadOf(g.day), Type: deleteLead, At: g.moment(1, 2)}
	if g.within(gone.At) {
		g.Activities = append(g.Activities, gone)
	}
}

// detail sets the activity's primary attribute and returns its others.
func (g *generator) detail(a *Activity) object {
	asset := g.Int64N(int64(g.Programs))
	a.Target, a.TargetName = firstAsset+asset, programName(asset)
	switch a.Type {
	case 1:
		a.TargetName = g.oneOf("/pricing|/docs|/blog/launch|/customers")
		return object{"Client IP Address": fmt.Sprint("203.0.113.", g.IntN(255)), "Referrer URL": "https://search.example/?q=a,b"}
	case 2:
		return object{"Webpage ID": g.IntN(9), "Opted": g.IntN(2)}
	case 6, 7:
		a.Campaign = a.Target
		return object{"Campaign Run ID": fmt.Sprint(g.IntN(900))}
	case 10, 11:
		a.Campaign = a.Target
		return object{"Campaign Run ID": g.IntN(900), "Is Mobile Device": g.IntN(3) == 0, "Link": "https://www.example.com/offer"}
	case 12:
		return object{"Source Type": g.oneOf("Web form fillout|List import"), "Created Date": a.At.Format("2006-01-02"), "Lead ID": a.Lead}
	case 13:
		a.TargetName = "Lead Status"
		return object{"Old Value": "New", "New Value": "Engaged", "Reason": `Rule "warm", step 2`}
	case 22:
		return object{"Change Value": "+5", "New Value": g.IntN(100), "Decided At": a.At.In(chicago).Format("2006-01-02T15:04:05-0700")}
	case 104:
		return object{"New Status": "Attended", "Success": g.oneOf("True|False")}
	default:
		return object{}
	}
}
