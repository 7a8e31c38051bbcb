package cli_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func (d *desk) useMarketo(options marketosim.Options, keys string) {
	options.Clock = d.clock
	server := httptest.NewServer(marketosim.New(options, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -3), To: t0})))
	d.t.Cleanup(server.Close)
	d.configure(fmt.Sprintf("sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q, %s}}", server.URL, marketosim.ClientID, marketosim.ClientSecret, keys))
}

func TestCheckReportsPermissionsAndQuota(t *testing.T) {
	d := newDesk(t)
	enginetest.WantWords(t, d.run("check").succeeds().out, "ok     credentials")
	options := marketosim.Options{Denied: []string{"Read-Only Campaign"}, Neighbour: marketosim.Neighbour{Earlier: 10_000}}
	d.useMarketo(options, "streams: leads")
	enginetest.WantWords(t, d.run("check").succeeds().out, "ok     Read-Only Lead", "29,98", "of 40,000 left", marketosim.NeighbourUser+": 10,000")
	d.useMarketo(options, "")
	d.run("check").fails(1, "Read-Only Campaign")
	if _, err := os.Stat(d.path("tapdeck.db")); err == nil {
		t.Error("check made a database")
	}
}

func TestStreamsListsTheAccountsOwnFields(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: [leads, 'custom_*']")
	enginetest.WantWords(t, d.run("streams").succeeds().out, "* marketo_leads", "id:integer(key)", "winChance_c:number", "* marketo_custom_product_licence_c", "  marketo_forms")
	if out := d.run("streams", "--offline", "Leads").succeeds().out; strings.Contains(out, "winChance_c") || strings.Contains(out, "forms") || !strings.Contains(out, "updatedAt") {
		t.Errorf("want the usual fields of leads alone:\n%s", out)
	}
	d.run("streams", "leeds").fails(2, "leeds")
}

func TestSimRefusesWhatItCannotServe(t *testing.T) {
	d := newDesk(t)
	for _, flag := range []string{"--rate-limit=fast", "--days=0", "--rows-per-day=9999999", "--fault-rate=2", "--neighbour=-1"} {
		d.run("sim", flag).fails(2, strings.Split(flag, "=")[0])
	}
}
