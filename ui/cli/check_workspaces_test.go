package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestCheckSaysWhenTheRoleSeesOnlySomeWorkspaces(t *testing.T) {
	const both = `[{"id":1,"name":"Default"},{"id":1008,"name":"EMEA"}]`
	for name, c := range map[string]struct {
		zone         int64
		listed, want string
	}{
		"cannot tell":     {1, "", "whether there are others"},
		"all":             {1, `[{"id":1,"name":"Default"}]`, "sees them all"},
		"not the default": {1008, "", "and not the default one"},
		"not another":     {1, both, "and not EMEA"},
	} {
		t.Run(name, func(t *testing.T) {
			d, data := newDesk(t), marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -1), To: t0})
			for _, folder := range data.Lists["folders"] {
				folder["accessZoneId"] = c.zone
			}
			simulator := marketosim.New(marketosim.Options{Clock: d.clock}, data)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path != "/userservice/management/v1/users/workspaces.json":
					simulator.ServeHTTP(w, r)
				case c.listed == "":
					http.Error(w, `{"errors":[{"code":603,"message":"Access denied"}]}`, http.StatusForbidden)
				default:
					_, _ = w.Write([]byte(c.listed))
				}
			}))
			defer server.Close()
			d.configure(fmt.Sprintf("sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q}}", server.URL, marketosim.ClientID, marketosim.ClientSecret))
			out, partial := d.run("check").succeeds().out, strings.HasPrefix(name, "not")
			enginetest.WantWords(t, out, c.want)
			if strings.Contains(out, "WARN   workspaces") != partial || strings.Contains(d.run("check", "--json").succeeds().out, `"warning"`) != partial {
				t.Errorf("want a warning: %t\n%s", partial, out)
			}
		})
	}
}

func TestCheckNoticesExportedLeadsThatTheRoleCannotSee(t *testing.T) {
	a := newAccount(t, "streams: [leads, deleted_leads]")
	a.run("sync").succeeds()
	a.clock.Advance(time.Minute)
	a.server.DeleteLead(a.data.Leads[0].Record["id"].(int64))
	a.clock.Advance(time.Minute)
	a.run("sync").succeeds()
	enginetest.WantWords(t, a.run("check").succeeds().out, "ok     workspaces")

	a.server.Edit(func(d *marketosim.Data) { d.Leads = slices.Delete(d.Leads, 100, 107) })
	enginetest.WantWords(t, a.run("check").succeeds().out, "WARN   workspaces", "does not show 7 of", "deletions")
}
