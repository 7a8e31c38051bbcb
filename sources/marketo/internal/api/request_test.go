package api

import (
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/marketo/sim"
)

func TestALongQueryIsPosted(t *testing.T) {
	server := httptest.NewServer(sim.New(sim.Options{}, &sim.Data{LeadFields: []sim.Field{{Name: "id"}}, Leads: []sim.Row{{Record: sim.Record{"id": int64(7)}}}}))
	defer server.Close()
	endpoint, _ := url.Parse(server.URL)
	settings := sources.Settings{Concurrency: 5, RateLimit: sources.Rate{Calls: 50, Per: 20 * time.Second}, RequestTimeout: time.Minute}
	c := New(Config{Settings: settings, Endpoint: endpoint, ClientID: sim.ClientID, ClientSecret: sim.ClientSecret}, sources.Env{Clock: clock.Real{}, Memory: &sources.Scratch{}})
	query := url.Values{"filterType": {"id"}, "filterValues": {"7"}, "fields": {strings.Repeat("id,", 3000) + "id"}}
	w := sources.LogWatcher("test", slog.New(slog.DiscardHandler), c.clock)
	page, err := Fetch[json.RawMessage](t.Context(), c, w, Request{Path: "/rest/v1/leads.json", Query: query, Unbudgeted: true})
	if err != nil || len(page.Result) != 1 {
		t.Errorf("%s, %v", page.Result, err)
	}
}
