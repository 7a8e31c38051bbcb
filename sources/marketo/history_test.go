package marketo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
)

func TestASurvivorsCurrentValueIsItsOwnThoughItInheritedChanges(t *testing.T) {
	for streams, want := range map[string]string{
		"[leads, activities]": "[[Email <nil> 0] [First Name Ann 0] [Last Name Lee 1] [Lead Score 5 1]]",
		"activities":          "[[Email b@example.com 1] [First Name <nil> 0] [Last Name Lee 1] [Lead Score 5 1]]",
	} {
		data := sim.Generate(days(1))
		winner, loser := data.Leads[0].Record, data.Leads[1].Record
		winner["firstName"], winner["lastName"], winner["email"], winner["leadScore"] = "Ann", "Lee", nil, int64(5)
		data.Activities = nil
		// All carry the winner's id, as they do once the merge is over.
		for i, change := range [][3]string{
			{"First Name", "A", "Ann"}, {"First Name", "B", "Bob"}, {"Last Name", "M", "L"}, {"Last Name", "L", "Lee"},
			{"Email", "", "b@example.com"}, {"Lead Score", "1", "5"},
		} {
			data.Activities = append(data.Activities, sim.Activity{
				GUID: fmt.Sprint(i + 1), Lead: winner["id"].(int64), Type: 13, At: t0.Add(time.Duration(i-9) * time.Hour), TargetName: change[0],
				Attributes: fmt.Sprintf(`{"Old Value":%q,"New Value":%q}`, change[1], change[2]),
			})
		}
		a := newAccount(t, sim.Options{}, data, "start_date: 3d, streams: "+streams)
		a.merge(winner["id"].(int64), loser["id"].(int64))
		a.MustSync()
		a.Want("SELECT field, value, marketo_guid IS NOT NULL FROM marketo_lead_history WHERE valid_to IS NULL ORDER BY 1", want)
		a.Want("SELECT count(DISTINCT marketo_guid) FROM marketo_lead_history", "[[6]]")
	}
}
