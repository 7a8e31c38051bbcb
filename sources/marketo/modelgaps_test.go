package marketo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// mailing sends an email to four leads at a time. One opens it, one only clicks, one bounces and one does nothing.
func mailing(email int64, at time.Time) (activities []sim.Activity) {
	for lead, types := range [][]int64{{6, 7, 10}, {6, 7, 11}, {6, 8}, {6, 7}} {
		for _, kind := range types {
			activities = append(activities, sim.Activity{
				GUID: fmt.Sprint(email, at.Unix(), lead, kind), Lead: at.Unix() + int64(lead), Type: kind, At: at, Campaign: 2001, Target: email, Attributes: "{}",
			})
		}
	}
	return activities
}

func mailed(t *testing.T, keys string, mailings ...[]sim.Activity) *account {
	data := sim.Generate(days(1))
	data.Activities = nil
	for _, activities := range mailings {
		data.Activities = append(data.Activities, activities...)
	}
	return newAccount(t, sim.Options{}, data, keys)
}

const outcomesByEmail = "SELECT email_id, sent, delivered, bounced, opened, clicked, open_rate IS NULL FROM marketo_email_performance ORDER BY 1"

func TestAnOutcomeWhoseTypeWasNotSelectedIsNull(t *testing.T) {
	enginetest.Slow(t)
	const keys = "start_date: 5d, streams: [activities, campaigns, program_members]"
	a := mailed(t, keys+", activity_types: [6, 7]", mailing(1, t0.Add(-3*day)), mailing(2, t0.Add(2*day)))
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 4 3 <nil> <nil> <nil> 1]]")
	for _, view := range []string{"email_totals", "email_outcomes", "campaign_performance", "program_performance"} {
		a.Want("SELECT sum(sent), count(opened), count(clicked), count(hard_bounced) FROM marketo_"+view, "[[4 0 0 0]]")
	}

	a.set(keys + ", activity_types: [6, 7, 10]")
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 4 3 <nil> <nil> <nil> 1]]")
	a.set(keys)
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 4 3 1 2 1 0]]")

	// The first email may have been opened since.
	a.set(keys + ", activity_types: [6, 7, 11]")
	a.clock.Advance(3 * day)
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 4 3 <nil> <nil> 1 1] [2 4 3 <nil> <nil> 1 1]]")

	// Only the second was sent after the opens were taken up again.
	a.set("start_date: 2d, streams: activities")
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 4 3 <nil> <nil> 1 1] [2 4 3 1 2 1 0]]")
}

func TestAnEmailWithExpiredSendsHasNoCounts(t *testing.T) {
	old := func(email int64) (kept []sim.Activity) {
		for _, a := range mailing(email, t0.Add(-100*day)) {
			if a.Type > 7 {
				kept = append(kept, a)
			}
		}
		return kept
	}
	for _, start := range []string{"120d", "900d"} {
		a := mailed(t, "streams: activities, start_date: "+start, old(1), old(2), mailing(2, t0.Add(-day)), mailing(3, t0.Add(-day)))
		a.MustSync()
		a.Want(outcomesByEmail, "[[1 <nil> <nil> <nil> <nil> <nil> 1] [2 <nil> <nil> <nil> <nil> <nil> 1] [3 4 3 1 2 1 0]]")
		a.Want("SELECT sum(opens_without_send), sum(clicks_without_send) FROM marketo_email_performance", "[[4 2]]")
		a.Want("SELECT count(*), count(sent), count(sent_at) FROM marketo_email_outcomes WHERE email_id = 2", "[[7 4 4]]")
	}
}

func TestEmailCountsWaitForTheBackfillAndOutlastAFailedPass(t *testing.T) {
	a := mailed(t, "start_date: 5d, streams: activities", mailing(1, t0.Add(-3*day)), mailing(1, t0.Add(-8*day)))
	a.MustSync()
	a.Inject(code("create.json", "603", "", sim.Always))
	a.clock.Advance(10 * time.Minute)
	a.WantFailure("603")
	a.Want(outcomesByEmail, "[[1 4 3 1 2 1 0]]")
	a.set("start_date: 10d, streams: activities")
	a.WantFailure("603")
	a.Want(outcomesByEmail, "[[1 <nil> <nil> <nil> <nil> <nil> 1]]")
	a.ClearFaults()
	a.MustSync()
	a.Want(outcomesByEmail, "[[1 8 6 2 4 2 0]]")
}

func TestAProgramsEmailsAreNullUntilCampaignsAreFetched(t *testing.T) {
	a := mailed(t, "start_date: 5d, streams: [activities, campaigns, programs, program_members]", mailing(1, t0.Add(-day)))
	a.Inject(code("campaigns.json", "603", "", sim.Always))
	a.WantFailure("603")
	a.Want("SELECT count(*), count(sent), count(opens_without_send) FROM marketo_program_performance", "[[6 0 0]]")
}

func TestTheFeedGivesTheHistoryOfAnExport(t *testing.T) {
	changes := func() *sim.Data {
		data := sim.Generate(days(1))
		data.Activities = nil
		for i, attributes := range []string{
			`{"Old Value":null,"New Value":"a"}`, `{"Old Value":"a","New Value":"a"}`, `{"Old Value":"a","New Value":""}`, `{"Old Value":"","New Value":"b"}`,
		} {
			data.Activities = append(data.Activities, sim.Activity{
				GUID: fmt.Sprint(i + 1), Lead: 1, Type: 13, At: t0.Add(time.Duration(i-9) * time.Hour), TargetName: "Title", Attributes: attributes,
				Result: map[int]string{1: "skipped"}[i],
			})
		}
		return data
	}
	const keys = "start_date: 2d, streams: activities"
	for _, a := range []*account{newAccount(t, sim.Options{}, changes(), keys), withoutExports(t, changes(), keys+byFeed)} {
		a.MustSync()
		a.Want("SELECT version, value, substr(valid_to, 12, 2) FROM marketo_lead_history ORDER BY 1", "[[1 a 05] [2 <nil> 06] [3 b <nil>]]")
	}
}
