package cli_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func (d *desk) alterByHand(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		enginetest.Query(d.t, d.path("tapdeck.db"), statement)
	}
}

func (d *desk) exportLake() result {
	return d.run("export", d.path("lake"), "--db", d.path("tapdeck.db"))
}

func (d *desk) lakeFiles() map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	_ = fs.WalkDir(os.DirFS(d.path("lake")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = entry.Info()
		}
		return err
	})
	return files
}

// wantChanges exports, and compares the folders whose file was written (+) or removed (-).
func (d *desk) wantChanges(want ...string) {
	d.t.Helper()
	before := d.lakeFiles()
	d.exportLake().succeeds()
	var got []string
	for name, now := range d.lakeFiles() {
		if was := before[name]; !os.SameFile(was, now) || !was.ModTime().Equal(now.ModTime()) {
			got = append(got, "+"+filepath.Base(filepath.Dir(name)))
		}
		delete(before, name)
	}
	for name := range before {
		got = append(got, "-"+filepath.Base(filepath.Dir(name)))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		d.t.Errorf("the export did %v, want %v", got, want)
	}
}

const (
	march17, march18, march19, march20 = "day=2026-03-17", "day=2026-03-18", "day=2026-03-19", "day=2026-03-20"
	noDay                              = "day=__HIVE_DEFAULT_PARTITION__"
)

func firstEventOn(day string) string {
	return " WHERE _rowid_ = (SELECT min(_rowid_) FROM pendo_guide_events WHERE guide_timestamp GLOB '" + strings.TrimPrefix(day, "day=") + "*')"
}

func TestAnExportRewritesOnlyWhatChanged(t *testing.T) {
	d := synced(t)
	d.configure("")
	if first := d.exportLake().succeeds(); strings.Contains(first.errors, "WARN") || len(d.lakeFiles()) != 4 {
		t.Errorf("it wrote %v, and said %s", slices.Collect(maps.Keys(d.lakeFiles())), first.errors)
	}
	d.alterByHand("UPDATE pendo_guide_events SET _as_of = '2026-04-01T00:00:00.000Z'", "DROP INDEX pendo_guide_events__guide_timestamp", "UPDATE pendo_guide_events SET _rowid_ = -_rowid_")
	d.wantChanges()
	d.alterByHand("UPDATE pendo_guide_events SET visitor_id = 'other'" + firstEventOn(march18))
	d.wantChanges("+" + march18)
	d.alterByHand("DELETE FROM pendo_guide_events" + firstEventOn(march19))
	d.wantChanges("+" + march19)
	d.alterByHand("UPDATE pendo_guide_events SET guide_timestamp = '2026-03-20T23:59:59.999999Z'" + firstEventOn(march17))
	d.wantChanges("+"+march17, "+"+march20)
	d.alterByHand("UPDATE pendo_guide_events SET guide_timestamp = NULL WHERE guide_timestamp < '2026-03-18'")
	d.wantChanges("+"+noDay, "-"+march17)
	if _, err := os.Stat(d.path("lake/pendo_guide_events/" + march17)); err == nil {
		t.Error("an empty day stayed")
	}
	d.alterByHand("ALTER TABLE pendo_guide_events ADD COLUMN note TEXT")
	d.wantChanges("+"+march18, "+"+march19, "+"+march20, "+"+noDay)
	d.alterByHand("DELETE FROM pendo_guide_events", `CREATE TABLE "../mine" (n PRIMARY KEY) WITHOUT ROWID`)
	d.wantChanges("+%2E%2E%2Fmine", "+"+noDay, "-"+march18, "-"+march19, "-"+march20)
	d.alterByHand(`ALTER TABLE "../mine" RENAME TO _mine`)
	d.wantChanges("-%2E%2E%2Fmine")
	enginetest.WantWords(t, d.exportLake().errors, "_mine is left out")
}

func TestAnExportSeesNoChangeInRowsThatOnlyShift(t *testing.T) {
	d := synced(t)
	d.alterByHand("CREATE TABLE many AS WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT iif(i % 7 > 2, i, NULL) AS v FROM n")
	d.exportLake().succeeds()
	d.alterByHand("UPDATE many SET _rowid_ = -_rowid_")
	d.wantChanges()
}

func TestAnExportTouchesOnlyItsOwnFiles(t *testing.T) {
	d := synced(t)
	d.exportLake().succeeds()
	if err := os.CopyFS(d.path("lake/copy"), os.DirFS(d.path("lake/pendo_guide_events"))); err != nil {
		t.Fatal(err)
	}
	d.write("lake/pendo_guide_events/"+march17+"/notes.parquet", "mine")
	d.alterByHand("DELETE FROM pendo_guide_events WHERE guide_timestamp < '2026-03-18'")
	d.wantChanges("-" + march17)

	// A run that fails changes nothing, though it had a file ready.
	d.alterByHand("DELETE FROM pendo_guide_events"+firstEventOn(march19), "CREATE TABLE zebra (n)")
	if err := os.Mkdir(d.path("lake/zebra"), 0o700); err != nil {
		t.Fatal(err)
	}
	d.write("lake/zebra/data.parquet", "mine")
	d.exportLake().fails(2, filepath.FromSlash("zebra/data.parquet is in the way"))
	d.alterByHand("DROP TABLE zebra")
	d.wantChanges("+" + march19)

	// This is what a killed run leaves.
	if err := os.Mkdir(d.path("lake/.tapdeck-staging"), 0o700); err != nil {
		t.Fatal(err)
	}
	d.write("lake/.tapdeck-staging/0", "half a file")
	d.wantChanges("-.tapdeck-staging")
	d.run("export", d.path("tapdeck.db")).fails(2, "cannot make the folder")
	d.run("export", d.path("other"), "--db", d.path("none.db")).fails(2, "no database")
}

func TestAnExportIsOfOneMoment(t *testing.T) {
	d := synced(t)
	d.alterByHand("CREATE TABLE a (n BOOLEAN)", "INSERT INTO a VALUES (2)", "CREATE TABLE b AS SELECT 1 AS n")
	d.holdOpen("tapdeck.db")
	dump, err := query.OpenDump(d.path("tapdeck.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer dump.Close()
	// The warning comes between the two reads of the first table.
	_, err = export.ToFolder(context.Background(), d.path("lake"), dump, func(string) {
		d.alterByHand("UPDATE a SET n = 5", "UPDATE b SET n = 5")
		d.exportLake().fails(1, "another tapdeck")
	})
	if _, now := enginetest.Query(t, d.path("tapdeck.db"), "SELECT n FROM b"); err != nil || fmt.Sprint(now) != "[[5]]" {
		t.Fatal(now, err)
	}
	for table, want := range map[string]int64{"a": 2, "b": 1} {
		rows, err := parquet.ReadFile[struct {
			N int64 `parquet:"n,optional"`
		}](d.path("lake/" + table + "/data.parquet"))
		if err != nil || len(rows) != 1 || rows[0].N != want {
			t.Errorf("%s has %v (%v)", table, rows, err)
		}
	}
}

func (d *desk) wantFromDuckDB(query, want string) {
	d.t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("TAPDECK_NEED_DUCKDB") == "" {
		d.t.Skip("duckdb is not on PATH, so the Parquet is not read back; .ci/run installs it")
	}
	cmd := exec.Command("duckdb", "-init", os.DevNull, "-csv", "-noheader", "-nullvalue", "", "-c", "SET autoinstall_known_extensions = false; "+query)
	cmd.Dir = d.dir
	var said strings.Builder
	cmd.Stderr = &said
	if got, err := cmd.Output(); err != nil || string(got) != want {
		d.t.Errorf("%s gave\n%s\nwant\n%s\n%v %s", query, got, want, err, &said)
	}
}

func TestDuckDBReadsAnExport(t *testing.T) {
	d := synced(t)
	d.alterByHand("ALTER TABLE pendo_guide_events ADD COLUMN Day TEXT DEFAULT 'its own'",
		"UPDATE pendo_guide_events SET guide_timestamp = NULL"+firstEventOn(march17),
		"UPDATE pendo_guide_events SET load_time = 'slow'"+firstEventOn(march19),
		"CREATE TABLE mine (ok BOOLEAN, born DATE, id)", "INSERT INTO mine VALUES (1, '1969-12-31', 9007199254740993), (0, NULL, 1)")
	enginetest.WantWords(t, d.exportLake().succeeds().errors, "pendo_guide_events.load_time is written as text", "both numbers and text")
	const events = " FROM 'lake/pendo_guide_events/*/*.parquet'"
	want := d.run("query", "--format", "csv", `SELECT substr(guide_timestamp, 1, 10), CAST(round(unixepoch(guide_timestamp, 'subsec') * 1000) AS INTEGER),
		visitor_id, load_time, day FROM pendo_guide_events ORDER BY 2 NULLS LAST, 3, CAST(load_time AS TEXT) NULLS LAST`).succeeds().out
	_, want, _ = strings.Cut(want, "\n")
	d.wantFromDuckDB("SELECT day, epoch_ms(guide_timestamp), visitor_id, load_time, day_2"+events+" ORDER BY 2, 3, 4", want)
	d.wantFromDuckDB("SELECT DISTINCT typeof(guide_timestamp), typeof(_as_of)"+events, "TIMESTAMP WITH TIME ZONE,TIMESTAMP WITH TIME ZONE\n")
	d.wantFromDuckDB("SELECT *, typeof(born) FROM 'lake/mine/*.parquet'", "true,1969-12-31,9007199254740993,DATE\nfalse,,1,DATE\n")
}
