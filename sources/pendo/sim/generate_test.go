package sim_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tapdeck/internal/people"
	"tapdeck/sources/pendo/sim"
)

var spec = sim.Spec{Seed: 7, From: now.AddDate(0, 0, -3), To: now, Zone: india, TieSize: 7, Awkward: true}

// texts returns records as sorted JSON, without the named fields.
func texts(t *testing.T, records []sim.Record, without ...string) []string {
	var out []string
	for _, record := range records {
		for _, name := range without {
			delete(record, name)
		}
		text, err := json.Marshal(record)
		if err != nil {
			t.Fatal(err)
		}
		out = append(out, string(text))
	}
	slices.Sort(out)
	return out
}

func TestGeneratedEventsAreServedExactlyDistinctAndRepeatable(t *testing.T) {
	f := start(t, sim.Options{Zone: india}, sim.Generate(spec))
	shifted := spec
	shifted.From = spec.From.Add(now.Sub(spec.From) / 7)
	later := start(t, sim.Options{Zone: india}, sim.Generate(shifted))
	for _, source := range []string{sim.GuideEvents, sim.PollEvents, sim.PageEvents, sim.FeatureEvents, sim.TrackEvents, sim.Events} {
		truth := texts(t, f.Truth(source))
		all := events(source, spec.From.UnixMilli(), now.UnixMilli())
		if len(truth) < 280 || !slices.Equal(texts(t, f.rows(all)), truth) {
			t.Errorf("%s: the reply differs from the %d true rows", source, len(truth))
		}
		identities := texts(t, f.Truth(source), "numEvents", "numMinutes", "firstTime", "lastTime", "browserTime", "loadTime")
		if len(slices.Compact(identities)) != len(truth) {
			t.Errorf("%s: two rows share an identity", source)
		}
		lastDays := events(source, midnight, now.UnixMilli())
		if !slices.Equal(texts(t, f.rows(lastDays)), texts(t, later.rows(lastDays))) {
			t.Errorf("%s: a later start changed the rows", source)
		}
	}
}

func TestGeneratedEdgesAndTies(t *testing.T) {
	f := start(t, sim.Options{}, sim.Generate(spec))
	groups, times := map[string]int{}, map[string]bool{}
	largest := 0
	for _, event := range f.Truth(sim.GuideEvents) {
		key := fmt.Sprint(event["guideTimestamp"], event["guideId"], event["type"])
		groups[key]++
		largest, times[fmt.Sprint(event["guideTimestamp"])] = max(largest, groups[key]), true
	}
	if largest != spec.TieSize || !times[fmt.Sprint(midnight)] || !times[fmt.Sprint(midnight-1)] {
		t.Errorf("want rows around midnight and a tie of %d; the largest is %d", spec.TieSize, largest)
	}
	sorted := events(sim.GuideEvents, midnight, midnight+24*hour) + `,{"sort":["guideTimestamp","guideId"]}`
	if first, second := f.rows(sorted), f.rows(sorted); reflect.DeepEqual(first, second) {
		t.Error("ties came twice in one order")
	}
}

func TestGeneratedVisitorsJoinByEmail(t *testing.T) {
	f := start(t, sim.Options{}, sim.Generate(spec))
	f.expect(filtered(`metadata.agent.email == "`+people.Nth(8).Email+`" && metadata.auto.accountid == "acct-8"`), "visitorId", "v-8")
	f.expect(filtered(`metadata.pendo.donotprocess && isNil(metadata.auto.lastupdated)`), "visitorId", "v-18 v-30 v-42 v-6")
	f.expect(visitors+`,{"identified":"visitorId"},{"count":null}`, "count", "46")
	if got := f.ask("/metadata/schema/visitor"); !json.Valid([]byte(got.body)) || !strings.Contains(got.body, `"email":{"DisplayName":"Email"`) {
		t.Errorf("schema: %+v", got)
	}
}

var large = sim.Spec{From: now.AddDate(0, 0, -30), To: now, EventsPerDay: 10_000, Visitors: 2000, Sources: []string{sim.GuideEvents}}

func BenchmarkGenerate300k(b *testing.B) {
	for b.Loop() {
		sim.New(sim.Options{}, sim.Generate(large))
	}
}

func BenchmarkQueryOneDayOf300k(b *testing.B) {
	server := sim.New(sim.Options{}, sim.Generate(large))
	body := fmt.Sprintf(`{"response":{"mimeType":"application/json"},"request":{"pipeline":[%s,
		{"filter":"guideTimestamp >= %d"},{"sort":["guideTimestamp","guideId"]}]}}`, events(sim.GuideEvents, midnight, midnight+24*hour-1), midnight)
	for b.Loop() {
		request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/api/v1/aggregation", strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "X-Pendo-Integration-Key": {sim.IntegrationKey}}
		server.ServeHTTP(&httptest.ResponseRecorder{}, request)
	}
}
