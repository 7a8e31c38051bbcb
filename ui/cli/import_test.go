package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func (d *desk) wantImported(query, want string) {
	d.t.Helper()
	if _, rows := enginetest.Query(d.t, d.path("tapdeck.db"), query); fmt.Sprint(rows) != want {
		d.t.Errorf("%s gives %v, want %s", query, rows, want)
	}
}

func TestAnImportNeedsNoConfigAndReplacesOnlyWhenAsked(t *testing.T) {
	d := newDesk(t)
	if err := os.Remove(d.path("tapdeck.yaml")); err != nil {
		t.Fatal(err)
	}
	load := func(content string, flags ...string) result {
		d.write("Q1 Targets.csv", content)
		return d.run(append([]string{"import", d.path("Q1 Targets.csv"), "--db", d.path("tapdeck.db")}, flags...)...)
	}
	const query = "SELECT zip_code, target FROM q1_targets"
	said := load("\ufeffTargets\n\nZip Code;Target\n01234;1.234,5\n").succeeds().out
	enginetest.WantWords(t, said, "Imported 1 row into q1_targets", "Note: skipped line 1")

	const next = "zip_code,target\n007,2\n"
	load(next).fails(2, "--replace")
	load(next+"1,2,3\n", "--replace").fails(2, "line 3")
	load(next, "--table", "pendo_targets").fails(2, "--table")
	d.wantImported(query, "[[01234 1234.5]]")
	load(next, "--replace").succeeds()
	d.wantImported(query, "[[007 2]]")
}

func TestAnImportRunsInTheMiddleOfASync(t *testing.T) {
	d := newDesk(t)
	d.write("owners.csv", "id,owner\n1,ann\n2,bob\n")
	var requests atomic.Int64
	imported := make(chan result, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The sync holds the file while it waits for this answer.
		if requests.Add(1) == 3 {
			imported <- d.run("import", d.path("owners.csv"))
		}
		d.pendo.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.url = server.URL
	d.configure(d.pendoConfig())

	d.run("sync").succeeds()
	if requests.Load() <= 3 {
		t.Fatal("the sync did not go on after the import")
	}
	(<-imported).succeeds()
	d.wantImported("SELECT count(*) FROM pendo_guide_events", fmt.Sprintf("[[%d]]", len(d.pendo.Truth(pendosim.GuideEvents))))
	d.run("sync").succeeds()
	d.wantImported("SELECT id, owner FROM owners", "[[1 ann] [2 bob]]")
}
