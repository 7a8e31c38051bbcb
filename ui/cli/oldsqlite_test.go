package cli_test

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-sqlite3"

	"tapdeck/storage/sqltext"
	"tapdeck/sync/enginetest"
)

// oldSQLite runs statements in the shell of SQLite 3.37, which Ubuntu 22.04 has.
func oldSQLite(t *testing.T, path string, statements ...string) string {
	t.Helper()
	shell := os.Getenv("TAPDECK_OLD_SQLITE")
	if shell == "" {
		t.Skip("TAPDECK_OLD_SQLITE names no sqlite3 of version 3.37; .ci/run installs one")
	}
	out, err := exec.Command(shell, append([]string{"-init", os.DevNull, "-batch", "-readonly", path}, statements...)...).CombinedOutput()
	if err != nil {
		t.Errorf("%.200s: %v: %s", statements, err, out)
	}
	return string(out)
}

// checkInOldSQLite compares the rows of every table and view. Fractions are rounded, as newer versions add them up more exactly.
func checkInOldSQLite(t *testing.T, path string) {
	if got := oldSQLite(t, path, "SELECT substr(sqlite_version(), 1, 4); PRAGMA integrity_check"); got != "3.37\nok\n" {
		t.Fatal(got)
	}
	db, err := sql.Open("sqlite3", "file:"+path+"?mode=ro")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	ours := func(query string) (lines []string) {
		var list string
		err := db.QueryRow("WITH found(line) AS (" + query + ") SELECT json_group_array(line) FROM found").Scan(&list)
		if err := cmp.Or(err, json.Unmarshal([]byte(list), &lines)); err != nil {
			t.Fatalf("%.200s: %v", query, err)
		}
		return slices.Sorted(slices.Values(lines))
	}
	for _, name := range ours("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')") {
		var cells []string
		for _, column := range ours("SELECT name FROM pragma_table_info(" + sqltext.Literal(name) + ")") {
			cells = append(cells, fmt.Sprintf("iif(typeof(%s) = 'real', printf('%%.9e', %[1]s), quote(%[1]s))", sqltext.Quote(column)))
		}
		query := fmt.Sprintf("WITH r AS MATERIALIZED (SELECT * FROM %s) SELECT replace(%s, char(10), ' ') FROM r", sqltext.Quote(name), strings.Join(cells, " || ',' || "))
		got, want := strings.FieldsFunc(oldSQLite(t, path, query), func(r rune) bool { return r == '\n' }), ours(query)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			at := 0
			for at < min(len(got), len(want)) && got[at] == want[at] {
				at++
			}
			t.Errorf("%s has %d rows in SQLite 3.37 and %d in ours, which differ from %q and %q", name, len(got), len(want), got[at:min(at+1, len(got))], want[at:min(at+1, len(want))])
		}
	}
}

// checkTotalsSpareTheScan counts the rows that SQLite steps through, of the demo's 40,000 activities.
func checkTotalsSpareTheScan(t *testing.T, path string) {
	_, stats, _ := strings.Cut(oldSQLite(t, path, ".stats on", "SELECT * FROM marketo_email_performance"), "Fullscan Steps:")
	var steps int
	if _, err := fmt.Sscan(stats, &steps); err != nil || steps > 4000 {
		t.Errorf("the email model took %d steps of scans: %v", steps, err)
	}
}

func TestASyncOfAnotherSourceReplacesTheModelsOfARelease(t *testing.T) {
	enginetest.Slow(t)
	for _, fixture := range []string{"format1", "format2", "format3", "marked2"} {
		d := newDesk(t)
		d.unpackFile("testdata/" + fixture + ".db.gz")
		d.write("messages", `{"type":"SCHEMA","stream":"s","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}`)
		d.configure("sources: {other: {type: singer, command: [sh, -c, cat messages]}}")
		d.run("sync").succeeds()
		if _, views := enginetest.Query(t, d.path("tapdeck.db"), "SELECT name FROM sqlite_schema WHERE sql LIKE '%->%' OR sql LIKE '%unixepoch(%'"); len(views) > 0 {
			t.Errorf("%s keeps %v", fixture, views)
		}
		t.Run(fixture, func(t *testing.T) { checkInOldSQLite(t, d.path("tapdeck.db")) })
	}
}

// A program that writes or checkpoints beside another can corrupt the WAL before 3.51.3, and tapdeck has two such connections.
func TestOurSQLiteHasTheFixOfTheWALResetBug(t *testing.T) {
	if version, number, _ := sqlite3.Version(); number < 3_051_003 {
		t.Error(version)
	}
}

func TestOldSQLiteGivesTheSameRowsOfAwkwardDataInAZone(t *testing.T) {
	enginetest.Slow(t)
	d, _ := fixtureDesk(t)
	config, err := os.ReadFile(d.path("tapdeck.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	d.configure(strings.Replace(string(config), ", streams: [guide_events, page_events, visitors, guides]", "", 1) + "\ntimezone: Australia/Adelaide")
	d.run("sync").succeeds()
	checkInOldSQLite(t, d.path("tapdeck.db"))
}
