package cli_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func (d *desk) fingerprintOf(table string) string {
	d.t.Helper()
	dump, err := query.OpenDump(d.path("tapdeck.db"), nil)
	if err != nil {
		d.t.Fatal(err)
	}
	defer dump.Close()
	return dump.Fingerprint(query.DumpTable{Name: table, HasRowids: true})
}

// The bytes are changed in the file itself, so that no counter, pointer or time shows it.
func TestAFingerprintCoversEveryValueOfItsTableAlone(t *testing.T) {
	enginetest.Slow(t)
	for _, pageSize := range []int{512, 4096, 65536} {
		d := newDesk(t)
		d.write("tapdeck.db", "")
		d.alterByHand("CREATE TABLE t (v)", "CREATE TABLE other (v)", "CREATE TABLE made (v, w AS (v + 1))", "INSERT INTO other VALUES ('elsewhere')",
			fmt.Sprintf(`WITH n(i) AS (VALUES (-60) UNION ALL SELECT i + 1 FROM n LIMIT 120)
				INSERT INTO t (_rowid_, v) SELECT i, printf('%%.*c', iif(i < 0, %d + i, i * %[1]d / 17), '.') || '@' FROM n`, pageSize))
		db, err := sql.Open("sqlite3", d.path("tapdeck.db"))
		if err == nil {
			_, err = db.Exec(fmt.Sprintf("PRAGMA journal_mode = DELETE; PRAGMA page_size = %d; VACUUM", pageSize))
		}
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
		first := d.fingerprintOf("t")
		if first == "" || d.fingerprintOf("made") != "" {
			t.Fatalf("t has the fingerprint %q, and a table with a generated column %q", first, d.fingerprintOf("made"))
		}
		content, _ := os.ReadFile(d.path("tapdeck.db"))
		file, err := os.OpenFile(d.path("tapdeck.db"), os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		tried := 0
		for at := pageSize; at < len(content); at++ {
			ours := string(content[at-2:at+1]) == "..@"
			if !ours && string(content[at-8:at+1]) != "elsewhere" {
				continue
			}
			tried++
			_, _ = file.WriteAt([]byte("!"), int64(at))
			if changed := d.fingerprintOf("t") != first; changed != ours {
				t.Errorf("pages of %d: a change at byte %d changes the fingerprint: %v", pageSize, at, changed)
			}
			_, _ = file.WriteAt(content[at:at+1], int64(at))
		}
		if err := file.Close(); err != nil || tried < 110 {
			t.Error(tried, err)
		}
	}
}

func TestAnExportThatSkipsATableLeavesNothingStale(t *testing.T) {
	d := synced(t)
	d.alterByHand("CREATE TABLE mixed AS SELECT 1 AS v UNION ALL SELECT 'one'", "PRAGMA wal_checkpoint(TRUNCATE)")
	first := d.exportLake().succeeds().errors
	if d.fingerprintOf("mixed") == "" {
		t.Fatal("the tables have no fingerprints, so none is skipped")
	}
	enginetest.WantWords(t, first, "mixed.v is written as text")
	enginetest.WantWords(t, d.exportLake().succeeds().errors, "mixed.v is written as text", "files_written=0", "unchanged=5")

	if err := os.RemoveAll(d.path("lake/pendo_guide_events/" + march18)); err != nil {
		t.Fatal(err)
	}
	d.wantChanges("+" + march18)

	// An older file is put back, beside one with a proof of the table as it is.
	place := d.path("lake/pendo_guide_events/" + march19 + "/data.parquet")
	old, _ := os.ReadFile(place)
	d.alterByHand("UPDATE pendo_guide_events SET visitor_id = 'other'"+firstEventOn(march19), "UPDATE pendo_guide_events SET visitor_id = 'other'"+firstEventOn(march17), "PRAGMA wal_checkpoint(TRUNCATE)")
	d.wantChanges("+"+march17, "+"+march19)
	if err := os.WriteFile(place, old, 0o600); err != nil {
		t.Fatal(err)
	}
	d.wantChanges("+" + march19)

	// The table's own pages stay as they are.
	d.alterByHand("UPDATE _columns SET type = 'text' WHERE table_name = 'pendo_guide_events' AND type = 'integer'", "PRAGMA wal_checkpoint(TRUNCATE)")
	if files, _ := filepath.Glob(d.path("lake/pendo_guide_events/*")); len(files) != 4 {
		t.Fatal(files)
	}
	d.wantChanges("+"+march17, "+"+march18, "+"+march19, "+"+march20)

	// This change is only in the log.
	d.holdOpen("tapdeck.db")
	d.alterByHand("UPDATE mixed SET v = 2 WHERE v = 1")
	d.wantChanges("+mixed")
}

func TestAnExportHasEachRowOnceHoweverItsDaysLie(t *testing.T) {
	enginetest.Slow(t)
	d := synced(t)
	const rows = 45_000
	d.alterByHand("DROP TABLE pendo_guide_events", "CREATE TABLE pendo_guide_events (guide_timestamp TEXT, n, late, _as_of TEXT)",
		fmt.Sprintf(`WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT %d)
		INSERT INTO pendo_guide_events (_rowid_, guide_timestamp, n, late) SELECT iif(i = 1, -9223372036854775808, i - 100),
			date('2026-01-01', CASE WHEN i < 15000 THEN i %% 5 WHEN i %% 4000 = 0 THEN 5 ELSE 6 + i / 2500 END || ' days') || 'T10:00:00Z', i, iif(i = %[1]d, 0.5, i) FROM n`, rows),
		"CREATE TABLE plain AS SELECT n, late FROM pendo_guide_events", "CREATE TABLE hiding AS SELECT n, late, NULL AS _rowid_ FROM plain")
	d.exportLake().succeeds()
	for pattern, want := range map[string]int{"pendo_guide_events/*": 19, "plain": 1, "hiding": 1} {
		files, _ := filepath.Glob(d.path("lake/" + pattern + "/data.parquet"))
		seen, count := map[int64]bool{}, 0
		for _, name := range files {
			read, err := parquet.ReadFile[struct {
				N    int64   `parquet:"n,optional"`
				Late float64 `parquet:"late,optional"`
			}](name)
			for _, r := range read {
				seen[r.N], count = true, count+1
				if (r.N == rows && r.Late != 0.5) || (r.N < rows && r.Late != float64(r.N)) {
					t.Fatalf("%s has %v", name, r)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if len(files) != want || count != rows || len(seen) != rows {
			t.Errorf("%s has %d files with %d rows, of which %d differ", pattern, len(files), count, len(seen))
		}
	}
}

func TestAnExportFindsTheDayOfATimeThatIsNotInUTC(t *testing.T) {
	d := synced(t)
	d.exportLake().succeeds()
	d.alterByHand("UPDATE pendo_guide_events SET guide_timestamp = '2026-03-17T23:00:00-05:00'" + firstEventOn(march17))
	d.wantChanges("+"+march17, "+"+march18)
}
