package marketo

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
	settings := Connector.Defaults
	settings.RequestTimeout = time.Minute
	c := config{Settings: settings, endpoint: endpoint, clientID: sim.ClientID, clientSecret: sim.ClientSecret}.
		newClient(sources.Env{Clock: clock.Real{}, Memory: &sources.Scratch{}})
	query := url.Values{"filterType": {"id"}, "filterValues": {"7"}, "fields": {strings.Repeat("id,", 3000) + "id"}}
	w := sources.LogWatcher("test", slog.New(slog.DiscardHandler), c.Clock)
	page, err := fetch[json.RawMessage](t.Context(), c, w, request{path: "/rest/v1/leads.json", query: query, unbudgeted: true})
	if err != nil || len(page.Result) != 1 {
		t.Errorf("%s, %v", page.Result, err)
	}
}
