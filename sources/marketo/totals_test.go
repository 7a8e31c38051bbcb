package marketo_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/marketo/sim"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

const (
	emailTotals = "_totals_marketo_email_counts"
	// fromTotals reads every column of the totals, through two models.
	fromTotals = `SELECT 'email', email_id, name, program_id, ` + emailCounts + ` FROM marketo_email_performance
		UNION ALL SELECT 'total', email_id, NULL, campaign_id, ` + emailCounts + ` FROM marketo_email_totals ORDER BY 1, 2, 4`
)

func backupOf(t *testing.T, path string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "copy.db")
	if _, err := query.Backup(t.Context(), path, copied, query.Inputs{}, false); err != nil {
		t.Fatal(err)
	}
	return copied
}

// plainCopy is the file with no mark that its totals are fresh, and none of their rows.
func plainCopy(t *testing.T, path string) string {
	t.Helper()
	copied := backupOf(t, path)
	enginetest.Exec(t, copied, "DELETE FROM "+emailTotals+"; DELETE FROM _memory WHERE key GLOB '_totals_*'")
	return copied
}

func answerOf(t *testing.T, path string, request query.Request) string {
	t.Helper()
	var rows strings.Builder
	err := query.Read(t.Context(), path, request, func(r *query.Result) error {
		return query.EachRow(r, func(row []query.Value) error {
			for _, v := range row {
				rows.WriteString(v.String() + "|")
			}
			rows.WriteString("\n")
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows.String()
}

func wantPlain(t *testing.T, path, after string) {
	t.Helper()
	plain := plainCopy(t, path)
	clients := map[string]func(string) string{"tapdeck": func(path string) string { return answerOf(t, path, query.Request{SQL: fromTotals}) }}
	if old := os.Getenv("TAPDECK_OLD_SQLITE"); old != "" {
		clients[old] = func(path string) string {
			out, err := exec.CommandContext(t.Context(), old, path, "PRAGMA trusted_schema = OFF", fromTotals).CombinedOutput()
			if err != nil {
				t.Fatalf("after %s: %v: %s", after, err, out)
			}
			return string(out)
		}
	}
	for name, answer := range clients {
		if got, want := answer(path), answer(plain); got != want {
			t.Fatalf("after %s, %s reads\n%s\nand the plain calculation gives\n%s", after, name, got, want)
		}
	}
}

// readsTotals tells by making them wrong, in a copy in which that is not noticed.
func readsTotals(t *testing.T, path string) bool {
	t.Helper()
	copied := backupOf(t, path)
	enginetest.Exec(t, copied, `CREATE TEMP TABLE marks AS SELECT * FROM _memory; UPDATE `+emailTotals+` SET campaign_id = -5; REPLACE INTO _memory SELECT * FROM marks`)
	_, rows := enginetest.Query(t, copied, "SELECT 1 FROM marketo_email_totals WHERE campaign_id = -5")
	return len(rows) > 0
}

func mailings(t *testing.T, r *rand.Rand) (a *account, leads []int64, activity func(at time.Time) sim.Activity) {
	data := sim.Generate(days(2))
	for _, lead := range data.Leads {
		leads = append(leads, lead.Record["id"].(int64))
	}
	n := 0
	activity = func(at time.Time) sim.Activity {
		n++
		return sim.Activity{
			GUID: fmt.Sprint("m", n), Lead: oneOf(r, leads[:min(len(leads), 30)]...), Type: oneOf[int64](r, 1, 6, 6, 6, 7, 7, 8, 9, 10, 10, 11, 27), At: at,
			Campaign: oneOf[int64](r, 0, 1, 2), Target: oneOf(r, 0, 9000+r.Int64N(40), 9000+r.Int64N(40)), TargetName: fmt.Sprint("Mail ", n),
			Attributes: oneOf(r, "{}", "{}", `{"Bot Activity":true}`),
		}
	}
	for range 200 {
		data.Activities = append(data.Activities, activity(t0.Add(-time.Duration(1+r.IntN(40))*time.Hour)))
	}
	a = newAccount(t, sim.Options{}, data, "start_date: 3d, streams: [leads, activities]")
	a.MustSync()
	return a, leads, activity
}

func TestStoredTotalsAlwaysEqualThePlainCalculation(t *testing.T) {
	enginetest.Slow(t)
	r := rand.New(rand.NewPCG(3, 4))
	a, leads, activity := mailings(t, r)
	a.MergeLeads(leads[1], leads[0]) // Some edits need the table of merges.
	leads = leads[1:]
	const some = " WHERE rowid IN (SELECT rowid FROM marketo_activities WHERE activity_type_id IN (6, 10) ORDER BY (rowid * :n) % 101 LIMIT 3)"
	edits := []string{
		"DELETE FROM marketo_activities" + some,
		"UPDATE marketo_activities SET activity_type_id = 11" + some,
		"UPDATE marketo_activities SET lead_id = :n" + some,
		"UPDATE marketo_activities SET campaign_id = :n" + some,
		"UPDATE marketo_activities SET primary_attribute_value_id = :n" + some,
		"UPDATE marketo_activities SET primary_attribute_value = 'Renamed :n'",
		"UPDATE marketo_activities SET action_result = 'skipped'" + some,
		`UPDATE marketo_activities SET attributes = '{"Bot Activity":1}'`,
		"UPDATE marketo_activities SET rowid = -rowid",
		"INSERT INTO marketo_activities (marketo_guid, lead_id, activity_type_id, primary_attribute_value_id, _as_of) VALUES ('hand:n', 1, 6, 9001, '')",
		"REPLACE INTO marketo_activities (marketo_guid, activity_type_id, _as_of) SELECT marketo_guid, 1, _as_of FROM marketo_activities" + some,
		"UPDATE OR REPLACE marketo_activities SET marketo_guid = 'same' WHERE activity_type_id = 6",
		"DELETE FROM marketo_activities",
		"CREATE TABLE copy AS SELECT * FROM marketo_activities" + some + "; DROP TABLE marketo_activities; CREATE TABLE marketo_activities AS SELECT * FROM copy; DROP TABLE copy",
		"INSERT OR IGNORE INTO marketo_merged_leads (lead_id, merged_into, _as_of) SELECT DISTINCT lead_id, :n, '' FROM marketo_activities" + some,
		"UPDATE marketo_merged_leads SET merged_into = lead_id + 100000",
		"DELETE FROM marketo_merged_leads",
		"UPDATE " + emailTotals + " SET sent = sent + 1",
		"DELETE FROM " + emailTotals + " WHERE sent > 0",
		"INSERT INTO " + emailTotals + " SELECT * FROM " + emailTotals,
		"ALTER TABLE " + emailTotals + " ADD COLUMN note",
		"DROP TRIGGER " + emailTotals + "__marketo_activities_update; UPDATE marketo_activities SET campaign_id = :n" + some,
		"DELETE FROM _memory WHERE key GLOB '_totals_*'; DELETE FROM marketo_activities" + some,
		"VACUUM",
	}
	change := func() {
		a.clock.Advance(time.Hour)
		a.Edit(func(d *sim.Data) {
			for range 1 + r.IntN(3) {
				d.Activities = append(d.Activities, activity(a.clock.Now().Add(-time.Minute)))
			}
		})
		if r.IntN(3) == 0 && len(leads) > 2 {
			a.MergeLeads(leads[1], leads[0])
			leads = leads[1:]
		}
		a.clock.Advance(time.Minute)
	}
	sync := func(after string) {
		t.Helper()
		a.MustSync()
		wantPlain(t, a.Path, after)
		if !readsTotals(t, a.Path) {
			t.Fatalf("after %s the totals are not used\n%s", after, a.Log())
		}
	}
	for n, i := range r.Perm(len(edits)) {
		if n%4 == 0 {
			change()
			sync("a sync")
		}
		edit := strings.ReplaceAll(edits[i], ":n", fmt.Sprint(n+2))
		enginetest.Exec(t, a.Path, edit)
		wantPlain(t, a.Path, edit)
		change()
		sync("a sync that followed " + edit)
	}

	want := answerOf(t, a.Path, query.Request{SQL: fromTotals})
	past := query.Request{SQL: fromTotals, AsOf: a.clock.Now().Add(-5 * time.Hour)}
	if got, plain := answerOf(t, a.Path, past), answerOf(t, plainCopy(t, a.Path), past); got != plain || got == want {
		t.Errorf("as of five hours ago:\n%s\nwant\n%s", got, plain)
	}

	for _, drop := range []string{"DROP TABLE " + emailTotals, "DROP TABLE _memory", "DELETE FROM _memory; DROP TABLE " + emailTotals} {
		enginetest.Exec(t, a.Path, drop)
		if got := answerOf(t, a.Path, query.Request{SQL: fromTotals}); got != want {
			t.Errorf("after %s:\n%s\nwant\n%s", drop, got, want)
		}
		sync("a sync that followed " + drop)
	}

	db, err := storage.Open(a.Path)
	if err != nil {
		t.Fatal(err)
	}
	if err := db.Privacy.Forget(storage.Request{Kind: sources.LeadID, Value: fmt.Sprint(leads[0])}); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	wantPlain(t, a.Path, "forget")
	if left := a.Query("SELECT 1 FROM " + emailTotals); len(left) > 0 {
		t.Errorf("forget left %d rows of totals", len(left))
	}
	sync("a sync that followed forget")
}

func TestALaterSyncCountsOnlyTheEmailsThatItTouched(t *testing.T) {
	a, leads, activity := mailings(t, rand.New(rand.NewPCG(5, 6)))
	// A row that is counted again loses this mark.
	enginetest.Exec(t, a.Path, `CREATE TEMP TABLE marks AS SELECT * FROM _memory; UPDATE `+emailTotals+` SET name = 'kept'; REPLACE INTO _memory SELECT * FROM marks`)
	recounted := func() string {
		a.clock.Advance(time.Hour)
		a.MustSync()
		return fmt.Sprint(a.Query("SELECT DISTINCT email_id FROM " + emailTotals + " WHERE name IS NOT 'kept' ORDER BY 1"))
	}
	if got := recounted(); got != "[]" {
		t.Errorf("a sync that changed nothing counted %s", got)
	}
	sent := activity(a.clock.Now())
	sent.Type, sent.Target, sent.Lead = 6, 9003, leads[0]
	a.Edit(func(d *sim.Data) { d.Activities = append(d.Activities, sent) })
	if got := recounted(); got != "[[9003]]" {
		t.Errorf("a send of email 9003 had %s counted", got)
	}
}

// Table editors rebuild a table in this way, and a dump has the same order.
func TestARebuiltTableWithTheSameTextAndTriggersIsCountedAfresh(t *testing.T) {
	a, _, _ := mailings(t, rand.New(rand.NewPCG(5, 6)))
	for range 2 { // The first renaming may respell the table's name.
		script := "PRAGMA legacy_alter_table = ON;"
		for _, made := range a.Query("SELECT sql FROM sqlite_schema WHERE tbl_name = 'marketo_activities' AND sql IS NOT NULL ORDER BY type != 'table', rowid") {
			statement := fmt.Sprint(made[0])
			if strings.HasPrefix(statement, "CREATE TABLE") {
				statement = strings.Replace(statement, "marketo_activities", "rebuilt", 1) + `; INSERT INTO rebuilt SELECT * FROM marketo_activities WHERE rowid % 3;
					DROP TABLE marketo_activities; ALTER TABLE rebuilt RENAME TO marketo_activities`
			}
			script += statement + ";"
		}
		enginetest.Exec(t, a.Path, script)
		wantPlain(t, a.Path, "a rebuild")
		a.MustSync()
	}
}

func TestAnExcludedFieldLeavesTheTotalsInASyncOfAnyStream(t *testing.T) {
	a, _, _ := mailings(t, rand.New(rand.NewPCG(5, 6)))
	a.set("start_date: 3d, streams: [leads], exclude_fields: [primaryAttributeValue]")
	a.MustSync()
	if left := a.Query("SELECT name FROM " + emailTotals + " WHERE name IS NOT NULL"); len(left) > 0 {
		t.Errorf("the totals still have %v", left)
	}
}
