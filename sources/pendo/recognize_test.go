package pendo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// rekey leads the file to a new server by a new key.
func (s *subscription) rekey(data *sim.Data, keys string) {
	s.key += "-next"
	s.serve(sim.Options{Key: s.key}, data)
	s.set(keys)
}

func (s *subscription) wantRefusal(table, words string) {
	s.tb.Helper()
	before := s.Rows(table)
	enginetest.WantWords(s.tb, fmt.Sprint(s.Sync()), words)
	if difference := enginetest.Difference(s.Rows(table), before); difference != "" {
		s.tb.Errorf("another subscription left %s with %s", table, difference)
	}
}

func TestANewKeyWorksOnlyForTheSameSubscription(t *testing.T) {
	enginetest.Slow(t)
	for _, stream := range allStreams() {
		if stream == "metadata_schemas" {
			continue
		}
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			keys, other := "start_date: 2d, streams: "+stream, days(1)
			s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), keys)
			s.MustSync()

			other.Seed = 9
			s.rekey(sim.Generate(other), keys)
			s.wantRefusal("pendo_"+stream, "the key's subscription has other")

			// This key sees one app less, and its first answer is empty.
			s.rekey(sim.Generate(days(1)), keys)
			for _, source := range simNames {
				s.Remove(source, sim.Where(sim.Record{"appId": sim.SecondApp}))
			}
			s.Inject(sim.Fault{Match: "aggregation", Kind: sim.Canned, Body: noRows})
			s.Inject(sim.Fault{Match: "expand=", Kind: sim.Canned, Body: "[]"})
			s.MustSync()
		})
	}
}

func TestTheSubscriptionInAGuidesAddressOutweighsIds(t *testing.T) {
	guide := func(id, host string) *sim.Data {
		return &sim.Data{sim.Guides: {{Fields: sim.Record{"id": id, "steps": []sim.Record{{"contentUrl": "https://" + host + "/guide-content/a"}}}}}}
	}
	s := newSubscription(t, sim.Options{}, guide("g1", "pendo-static-111.storage.googleapis.com"), "streams: guides")
	s.MustSync()
	s.rekey(guide("g1", "pendo-static-222.storage.googleapis.com"), "streams: guides")
	s.wantRefusal("pendo_guides", "subscription 222")
	s.rekey(guide("g2", "content-111.static.pendo.io"), "streams: guides")
	s.MustSync()
	s.Want("SELECT count(*) FROM pendo_guides WHERE id = 'g2'", "[[1]]")
}

func TestWithNothingToCompareANewKeyIsTakenWithAWarning(t *testing.T) {
	s := newSubscription(t, sim.Options{}, sim.Generate(days(1)), "streams: metadata_schemas")
	s.MustSync()
	s.rekey(sim.Generate(days(1)), "streams: metadata_schemas")
	s.MustSync()
	enginetest.WantWords(t, s.Log(), "nothing in the file can be compared")
}

func TestEventsTellASubscriptionThatIsQuietOrTooBusyForOneQuery(t *testing.T) {
	const keys = "streams: page_events"
	for _, name := range []string{"quiet", "busy", "busy and ours"} {
		t.Run(name, func(t *testing.T) {
			ours := []sim.Record{with(total, sim.Record{"hour": hoursAgo(9)}), with(total, sim.Record{"hour": hoursAgo(5)})}
			s := empty(t, keys)
			s.Add(sim.PageEvents, ours...)
			s.MustSync()

			s.rekey(nil, "start_date: 2d, "+keys)
			s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": "stranger", "hour": hoursAgo(2)}))
			if name != "quiet" {
				s.Inject(sim.Fault{Match: "pageEvents", Kind: sim.Canned, Status: 400, Body: "Query exceeded memory limit"})
			}
			if name == "busy and ours" {
				s.Add(sim.PageEvents, ours...)
				s.MustSync()
				s.wantExact("page_events")
				return
			}
			s.wantRefusal("pendo_page_events", "other page events")
		})
	}
}
