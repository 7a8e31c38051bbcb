package marketo_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const day = 24 * time.Hour

// t0 is 07:00 Central, so a test has 17 hours until the quotas reset.
var t0 = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// account is a simulated account and a file that syncs from it.
type account struct {
	*enginetest.Harness
	*sim.Server
	tb    testing.TB
	clock *clocktest.Fake
	url   string
}

func days(n int) sim.Spec {
	return sim.Spec{From: t0.AddDate(0, 0, -n), To: t0.Add(-time.Second), Awkward: true, Sales: true}
}

func newAccount(tb testing.TB, options sim.Options, data *sim.Data, keys string) *account {
	fake := clocktest.New(t0).SkipWaits(tb, 30*time.Minute)
	options.Clock = fake
	a := serve(tb, fake, sim.New(options, data), keys)
	a.clock = fake
	return a
}

func serve(tb testing.TB, clk clock.Clock, simulator *sim.Server, keys string) *account {
	server := httptest.NewServer(simulator)
	tb.Cleanup(server.Close)
	tb.Cleanup(simulator.Close)
	a := &account{Harness: enginetest.New(tb, clk, marketo.Connector), Server: simulator, tb: tb, url: server.URL}
	a.set(keys)
	return a
}

// small is an account of five days that syncs one stream.
func small(tb testing.TB, options sim.Options, stream string) *account {
	return newAccount(tb, options, sim.Generate(days(5)), "start_date: 6d, streams: "+stream)
}

// behind puts a handler before the simulator, and configures the account anew.
func (a *account) behind(keys string, front http.HandlerFunc) {
	server := httptest.NewServer(front)
	a.tb.Cleanup(server.Close)
	a.url = server.URL
	a.set(keys)
}

func (a *account) set(keys string) { a.Configure(a.yaml(keys)) }

func (a *account) yaml(keys string) string {
	return fmt.Sprintf("sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q, %s}}", a.url, sim.ClientID, sim.ClientSecret, keys)
}

// stored is a simulator's value as the file should have it.
func stored(value any) any {
	switch v := value.(type) {
	case sim.Spelled:
		return stored(v.Value)
	case time.Time:
		return v.UTC().Format(time.RFC3339)
	case bool:
		return map[bool]int64{false: 0, true: 1}[v]
	case float64:
		if v == math.Trunc(v) {
			return int64(v)
		}
		return v
	case nil, string, int64:
		return v
	default:
		text, _ := json.Marshal(v)
		return string(text)
	}
}

func storedRow(record sim.Record) enginetest.Row {
	row := enginetest.Row{}
	for field, value := range record {
		value = stored(value)
		if value != nil {
			row[field] = value
		}
	}
	return row
}

// truth is what a stream should hold of a range of time.
func (a *account) truth(stream string, within span.Range) (rows []enginetest.Row) {
	add := func(at time.Time, record sim.Record) {
		if !at.Before(within.From) && at.Before(within.To) {
			rows = append(rows, storedRow(record))
		}
	}
	a.Edit(func(d *sim.Data) {
		switch stream {
		case "leads":
			for _, lead := range d.Leads {
				add(lead.Changed, lead.Record)
			}
		case "activities":
			for _, activity := range d.Activities {
				if activity.Type != 37 {
					add(activity.At, activity.Record())
				}
			}
		default:
			for _, record := range undated(d, stream) {
				row := storedRow(record)
				if strings.HasPrefix(stream, "program_") || stream == "list_members" {
					row["workspace"] = "Default"
				}
				rows = append(rows, row)
			}
		}
	})
	return rows
}

var always = span.Range{To: t0.AddDate(100, 0, 0)}

func (a *account) wantExact(streams ...string) {
	a.tb.Helper()
	for _, stream := range streams {
		a.WantRows("marketo_"+stream, a.truth(stream, always))
	}
}

// wantHonestCoverage fails if the file claims a range and lacks a row of it.
func (a *account) wantHonestCoverage(stream, key string) {
	a.tb.Helper()
	have := map[any]bool{}
	for _, row := range a.Rows("marketo_" + stream) {
		have[row[key]] = true
	}
	for _, claimed := range a.Coverage("marketo_" + stream) {
		for _, row := range a.truth(stream, claimed) {
			if !have[row[key]] {
				a.tb.Fatalf("%s claims %s and lacks %v", stream, claimed, row[key])
			}
		}
	}
}

// windows lists exports as days from t0, such as "updatedAt -6..-1".
func windows(exports []sim.Export) string {
	var list []string
	for _, e := range exports {
		list = append(list, fmt.Sprintf("%s %.0f..%.0f", e.Filter, math.Round(e.From.Sub(t0).Hours()/24), math.Round(e.To.Sub(t0).Hours()/24)))
	}
	return strings.ReplaceAll(strings.Join(list, ", "), "-0", "0")
}

// allStreams names every declared stream, and the simulator's custom object.
func allStreams(tb testing.TB) (names []string) {
	for _, stream := range enginetest.Describe(tb, marketo.Connector, "endpoint: localhost, client_id: any, client_secret: any").Streams {
		names = append(names, strings.Replace(stream.Name, "*", "product_licence_c", 1))
	}
	return names
}

// undated is the truth of every stream but leads and activities.
func undated(d *sim.Data, stream string) (records []sim.Record) {
	with := func(record sim.Record, field string, value any) {
		record = maps.Clone(record)
		record[field] = value
		records = append(records, record)
	}
	switch stream {
	case "deleted_leads":
		for _, a := range d.Activities {
			if a.Type == 37 && t0.Sub(a.At) < 14*day {
				with(a.Record(), "attributes", "[]")
			}
		}
	case "activity_types":
		for _, t := range d.ActivityTypes {
			records = append(records, sim.Record{"id": t.ID, "name": t.Name})
			if t.Attributes != nil {
				records[len(records)-1]["attributes"] = t.Attributes
			}
		}
	case "list_members":
		for list, ids := range d.ListMembers {
			for _, id := range ids {
				with(sim.Record{"id": id}, "listId", list)
			}
		}
	case "list_leads":
		return leadsOn(d, "smart", 2001)
	case "program_tokens":
		for _, program := range d.Lists["programs"] {
			for _, token := range d.Lists[fmt.Sprint("tokens/", program["id"])] {
				with(token, "programId", program["id"])
			}
		}
	case "folders":
		for _, folder := range d.Lists["folders"] {
			with(folder, "folderId.type", folder["folderId"].(map[string]any)["type"])
		}
	case "program_costs", "program_tags":
		return programDetails(d, stream)
	case "companies", "opportunities", "opportunity_roles", "sales_persons":
		return d.CRM[crmPaths[stream]].Records
	case "designer_emails", "designer_email_templates", "designer_fragments":
		for _, asset := range d.Lists[designerLists[stream]] {
			with(asset, "workspaceId", asset["appData"].(map[string]any)["workspaceId"])
		}
	case "program_members":
		return d.ProgramMembers
	case "custom_product_licence_c":
		for _, row := range d.CustomObjects[0].Rows {
			records = append(records, row.Record)
		}
	default:
		for name, list := range d.Lists {
			if names.SnakeCase(name) == cmp.Or(map[string]string{"segmentations": "segmentation", "segments": "segments_7"}[stream], stream) {
				return list
			}
		}
	}
	return records
}
