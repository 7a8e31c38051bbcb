package pendo_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/sources/row"
	"tapdeck/sync/enginetest"
)

var t0 = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// subscription is a simulated subscription and a file that syncs from it.
type subscription struct {
	*enginetest.Harness
	*sim.Server
	tb    testing.TB
	clock *clocktest.Fake
	url   string
	key   string
}

func days(n int) sim.Spec {
	return sim.Spec{From: t0.AddDate(0, 0, -n), To: t0.Add(-time.Hour), EventsPerDay: 40, Visitors: 12, TieSize: 7, Awkward: true}
}

func newSubscription(tb testing.TB, options sim.Options, data *sim.Data, keys string) *subscription {
	s := &subscription{tb: tb, clock: clocktest.New(t0).SkipWaits(tb, 10*time.Minute), key: sim.IntegrationKey}
	s.serve(options, data)
	s.Harness = enginetest.New(tb, s.clock, pendo.Connector)
	s.set(keys)
	return s
}

// serve starts a simulator on the same host as any earlier one. It counts from the next set.
func (s *subscription) serve(options sim.Options, data *sim.Data) {
	options.Clock = s.clock
	s.Server = sim.New(options, data)
	server := httptest.NewServer(s.Server)
	s.tb.Cleanup(server.Close)
	s.tb.Cleanup(s.Close)
	s.url = server.URL
}

func (s *subscription) set(keys string) {
	s.Configure(fmt.Sprintf("sources: {pendo: {endpoint: %q, integration_key: %s, rate_limit: 1000/s, %s}}", s.url+"/api/v1/", s.key, keys))
}

// simNames are the simulator's names for the streams that it holds as they are.
var simNames = map[string]string{
	"guide_events": sim.GuideEvents, "poll_events": sim.PollEvents, "page_events": sim.PageEvents, "feature_events": sim.FeatureEvents,
	"track_events": sim.TrackEvents, "events": sim.Events, "visitors": sim.Visitors, "accounts": sim.Accounts, "track_types": sim.TrackTypes,
	"pages": sim.Pages, "features": sim.Features, "guides": sim.Guides, "reports": sim.Reports, "segments": sim.Segments, "visitor_history": sim.History,
}

var timeFields = strings.Fields(`guideTimestamp browserTime hour firstTime lastTime createdAt lastUpdatedAt ts lastTs
	metadata.auto.firstvisit metadata.auto.lastvisit metadata.auto.lastupdated`)

// flatten puts a simulator's value into a row as the file should have it.
func flatten(row enginetest.Row, field string, value any) {
	switch v := value.(type) {
	case nil:
	case string:
		row[field] = v
	case bool:
		row[field] = map[bool]int64{false: 0, true: 1}[v]
	case json.Number:
		if n, err := v.Int64(); err != nil {
			row[field], _ = v.Float64()
		} else if slices.Contains(timeFields, field) {
			row[field] = time.UnixMilli(n).UTC().Format("2006-01-02T15:04:05.000Z")
		} else {
			row[field] = n
		}
	default:
		if members, isObject := v.(map[string]any); isObject && strings.HasPrefix(field, "metadata") && strings.Count(field, ".") < 2 {
			for name, member := range members {
				flatten(row, field+"."+name, member)
			}
			return
		}
		text, _ := json.Marshal(v)
		row[field] = string(text)
	}
}

func storedRows(records []sim.Record) (rows []enginetest.Row) {
	for _, record := range records {
		row := enginetest.Row{}
		for field, value := range record {
			flatten(row, field, value)
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *subscription) wantExact(streams ...string) {
	s.tb.Helper()
	for _, stream := range streams {
		s.WantRows("pendo_"+stream, storedRows(s.truth(stream)))
	}
}

func (s *subscription) truth(stream string) (records []sim.Record) {
	if stream != "metadata_schemas" {
		return s.Truth(simNames[stream])
	}
	for kind, source := range map[string]string{"visitor": sim.VisitorSchema, "account": sim.AccountSchema} {
		for group, fields := range s.Truth(source)[0] {
			for field, description := range fields.(sim.Record) {
				record := sim.Record{"kind": kind, "group": group, "field": field}
				maps.Copy(record, description.(sim.Record))
				records = append(records, record)
			}
		}
	}
	return records
}

func allStreams() []string { return append(slices.Sorted(maps.Keys(simNames)), "metadata_schemas") }

// wantHonestCoverage fails if the file claims a range and differs from the source in it.
func (s *subscription) wantHonestCoverage(stream, timeField string) {
	s.tb.Helper()
	for _, claimed := range s.Coverage("pendo_" + stream) {
		outside := func(record enginetest.Row) bool {
			at, _ := row.ParseTime(fmt.Append(nil, record[timeField]))
			return at.Before(claimed.From) || !at.Before(claimed.To)
		}
		got, want := slices.DeleteFunc(s.Rows("pendo_"+stream), outside), slices.DeleteFunc(storedRows(s.Truth(simNames[stream])), outside)
		if difference := enginetest.Difference(got, want); difference != "" {
			s.tb.Fatalf("%s claims %s, and there has %s", stream, claimed, difference)
		}
	}
}

// queried lists the ranges of the event queries, other than counts, from the nth request on, in hours from t0.
func (s *subscription) queried(from int) string {
	var list []string
	hours := func(ms int64) float64 { return time.UnixMilli(ms).Sub(t0).Round(time.Hour).Hours() }
	for _, r := range s.Requests()[from:] {
		if r.Last != 0 && !r.Counts {
			list = append(list, fmt.Sprintf("%g..%g", hours(r.First), hours(r.Last)))
		}
	}
	return strings.Join(list, " ")
}
