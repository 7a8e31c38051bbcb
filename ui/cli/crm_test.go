package cli_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

func TestADatedExtractOfACustomObjectReadsOnlyItsDates(t *testing.T) {
	a := newAccount(t, "start_date: 2d")
	from, to := dayAgo(30), dayAgo(9)
	var want []string
	for _, row := range a.data.CustomObjects[0].Rows {
		if !row.Changed.Before(from) && row.Changed.Before(to) {
			want = append(want, row.Record["marketoGUID"].(string))
		}
	}
	slices.Sort(want)
	got := a.run("extract", "marketo_custom_product_licence_c", "--format", "csv", "--since", from.Format(time.DateOnly), "--until", dayAgo(10).Format(time.DateOnly)).column(0)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, e := range a.server.Stats().Exports {
		if e.From.Before(from) {
			t.Errorf("it exported from %s", e.From)
		}
	}
}

func TestCheckPassesWhatAWildcardCanDoWithout(t *testing.T) {
	a := newAccount(t, "streams: '*'")
	a.seen = func(r *http.Request) { r.URL.Path = strings.Replace(r.URL.Path, "/companies/", "/absent/", 1) }
	enginetest.WantWords(t, a.run("check").succeeds().out, "Read-Only Company", "skipped")
}

func TestACatalogLeavesOutWhatAWildcardCanDoWithout(t *testing.T) {
	a := newAccount(t, "streams: '*'")
	a.seen = func(r *http.Request) {
		r.URL.Path = strings.NewReplacer("/companies/", "/absent/", "/v2/", "/absent/", "/asset/v1/program/", "/absent/").Replace(r.URL.Path)
	}
	catalog := a.run("tap", "--discover").succeeds().out
	for name, want := range map[string]bool{"companies": false, "designer_emails": false, "program_costs": false, "list_leads": false, "opportunities": true} {
		if strings.Contains(catalog, "marketo_"+name) != want {
			t.Errorf("%s in the catalog: want %v", name, want)
		}
	}
}
