package pendo_test

import (
	"testing"
	"time"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestAnEditedPageRefreshesItsFeatures(t *testing.T) {
	enginetest.Slow(t)
	for _, streams := range []string{"feature_events", "[pages, features, page_events, feature_events]"} {
		t.Run(streams, func(t *testing.T) {
			s := filled(t, sim.Options{}, 35, "backfill_window: 10d, streams: "+streams)
			feature := s.busiestTag(sim.FeatureEvents, "featureId")
			page := s.busiestTag(sim.PageEvents, "pageId")
			s.Update(sim.Features, sim.Where(sim.Record{}), func(r sim.Record) { delete(r, "pageId") })
			s.Update(sim.Features, sim.Where(sim.Record{"id": feature}), func(r sim.Record) { r["pageId"] = page })
			s.pass(sim.FeatureEvents)

			// The feature's own entry never changes, though its clicks are cleared and rebuilt with the page.
			clicks, before := sim.Where(sim.Record{"featureId": feature}), storedRows(s.Truth(sim.FeatureEvents))
			var old []sim.Record
			for _, click := range s.Truth(sim.FeatureEvents) {
				if clicks(click) {
					old = append(old, click)
				}
			}
			s.clock.Advance(time.Minute)
			s.BeginRetag(sim.Pages, page)
			s.Remove(sim.FeatureEvents, clicks)
			s.pass(sim.FeatureEvents)
			s.WantRows("pendo_feature_events", before)

			s.FinishRetag(sim.Pages, page, nil)
			s.Add(sim.FeatureEvents, everyOther(old)...)
			s.pass(sim.FeatureEvents)
			s.wantExact("feature_events")
			s.wantCalls(sim.FeatureEvents, 1, 1)

			// An edit that is rebuilt between two passes shows only in the page's date.
			s.clock.Advance(time.Minute)
			s.BeginRetag(sim.Pages, page)
			s.FinishRetag(sim.Pages, page, nil)
			s.Remove(sim.FeatureEvents, clicks)
			s.Add(sim.FeatureEvents, old...)
			s.pass(sim.FeatureEvents)
			s.wantExact("feature_events")
			s.wantCalls(sim.FeatureEvents, 1, 1)
		})
	}
}
