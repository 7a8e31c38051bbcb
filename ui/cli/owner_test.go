package cli_test

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// otherPendo serves another subscription, to the same key.
func (d *desk) otherPendo() (url string) {
	data := pendosim.Generate(pendosim.Spec{Seed: 9, From: t0.AddDate(0, 0, -3), To: t0, EventsPerDay: 30, Visitors: 10})
	server := httptest.NewServer(pendosim.New(pendosim.Options{Clock: d.clock}, data))
	d.t.Cleanup(server.Close)
	return server.URL
}

func TestAFolderTakesOnlyItsOwnDatabase(t *testing.T) {
	enginetest.Slow(t)
	for _, marked := range []bool{true, false} {
		t.Run(fmt.Sprint("marked=", marked), func(t *testing.T) {
			d := synced(t)
			if !marked {
				d.alterByHand("DELETE FROM _memory WHERE key = '_database'")
			}
			d.exportLake().succeeds()
			before := d.lakeFiles()

			d.write("targets.csv", "a,b\n1,2\n")
			d.run("import", d.path("targets.csv"), "--db", d.path("imported.db")).succeeds()
			d.configure(strings.Replace(d.pendoConfig(), d.url, d.otherPendo(), 1))
			d.run("sync", "--db", d.path("other.db")).succeeds()
			for _, other := range []string{"imported.db", "other.db"} {
				d.run("export", d.path("lake"), "--db", d.path(other)).fails(2, "another database", "untouched")
			}
			if !maps.EqualFunc(before, d.lakeFiles(), os.SameFile) {
				t.Error("a refused export changed the folder")
			}

			d.configure(d.pendoConfig())
			d.run("sync").succeeds()
			d.alterByHand("UPDATE pendo_guide_events SET visitor_id = 'changed'")
			if err := os.Rename(d.path("tapdeck.db"), d.path("moved.db")); err != nil {
				t.Fatal(err)
			}
			d.run("export", d.path("lake"), "--db", d.path("moved.db")).succeeds()
		})
	}
}

func TestAnAccountHasOneNameInAFile(t *testing.T) {
	for kind, stream := range map[string]string{"pendo": "guide_events", "marketo": "activities"} {
		t.Run(kind, func(t *testing.T) {
			d := newDesk(t)
			if kind == "marketo" {
				d.useMarketo(marketosim.Options{}, "streams: activities, start_date: 3d")
			}
			config, _ := os.ReadFile(d.path("tapdeck.yaml"))
			d.run("sync").succeeds()
			before := d.value("SELECT count(*) FROM people_timeline")
			renamed := strings.NewReplacer("  pendo:\n", "  second:\n    type: pendo\n", "marketo: {", "second: {type: marketo, ").Replace(string(config))
			d.configure(renamed)
			d.run("sync").fails(2, "same account", "`"+kind+":`", "--db second.db")
			// A file of an earlier version has no hashes.
			d.alterByHand("DELETE FROM _memory")
			d.run("sync", "--same-account").fails(2, "same account")
			d.wantQuery("SELECT count(*) FROM people_timeline", "[["+before+"]]")
			d.wantQuery("SELECT count(*) FROM sqlite_schema WHERE name = 'second_"+stream+"'", "[[0]]")
			d.run("sync", "--db", d.path("second.db")).succeeds()
		})
	}
}

func TestTwoNamesInOneConfigNeedTwoAccounts(t *testing.T) {
	d := newDesk(t)
	second := strings.Replace(d.pendoConfig(), "sources:\n  pendo:\n", "  second:\n    type: pendo\n", 1)
	d.configure(d.pendoConfig() + second)
	d.run("sync").fails(2, "second is the same account")
	d.configure(d.pendoConfig() + strings.Replace(second, d.url, d.otherPendo(), 1))
	d.run("sync").succeeds()
	d.wantQuery("SELECT count(DISTINCT source) FROM people_timeline", "[[2]]")
}

func TestABackupFromBeforeTheFileWasNamedKeepsItsFolder(t *testing.T) {
	d := synced(t)
	// Each round is a copy without a name that is synced, and so named anew.
	for range 2 {
		d.alterByHand("DELETE FROM _memory WHERE key = '_database'")
		d.run("sync").succeeds()
		d.exportLake().succeeds()
	}
}
