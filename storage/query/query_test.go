package query_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// numbered is a file whose table t has the rows 1 to n, under rowids with holes.
func numbered(tb testing.TB, n int) string {
	path := filepath.Join(tb.TempDir(), "test.db")
	db, err := storage.Open(path)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		tb.Fatal(err)
	}
	enginetest.Query(tb, path, "CREATE TABLE t (id INTEGER PRIMARY KEY, n, note TEXT)")
	enginetest.Query(tb, path, "WITH s(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM s WHERE i < ?) INSERT INTO t SELECT 7 * i, i, hex(i) FROM s", n)
	return path
}

func TestAQueryCannotWrite(t *testing.T) {
	path := numbered(t, 3)
	other := filepath.Join(filepath.Dir(path), "other.db")
	before, _ := os.ReadFile(path)
	for _, sql := range []string{
		"DELETE FROM t", "SELECT 1; DELETE FROM t", "SELECT 1; SELECT 2", "WITH x AS (SELECT 1) UPDATE t SET n = 0 RETURNING n", "CREATE TEMP TABLE x (a)",
		"ATTACH '" + other + "' AS o", "VACUUM", "VACUUM INTO '" + other + "'", "BEGIN IMMEDIATE", "ANALYZE", "REINDEX", "SELECT load_extension('none')",
		"PRAGMA user_version = 9", "PRAGMA User_Version(9)", "PRAGMA journal_mode = DELETE", "PRAGMA query_only = 0", "PRAGMA wal_checkpoint", "PRAGMA optimize",
		"SELECT * FROM pragma_optimize", "SELECT 1; PRAGMA writable_schema = 1", "SELECT 1\x00; DELETE FROM t", "", "-- nothing",
	} {
		_, err := query.Browse(t.Context(), path, query.Subject{SQL: sql}, query.Page{}, query.ToStart)
		if _, refused := errors.AsType[*query.Error](err); !refused {
			t.Errorf("%q gave %v", sql, err)
		}
	}
	after, _ := os.ReadFile(path)
	if _, err := os.Stat(other); err == nil || !bytes.Equal(before, after) {
		t.Error("a file was written")
	}
	for sql, want := range map[string]string{
		"SELECT ';', n FROM t LIMIT 1;; -- done": "[[; 1]]", "PRAGMA user_version": "[[3]]", "SELECT count(*) FROM pragma_table_info('t')": "[[3]]",
		"SELECT value FROM json_each('[2.0, 1e999, 0.1]')": "[[2.0] [9.0e+999] [0.1]]",
	} {
		if page, err := query.Browse(t.Context(), path, query.Subject{SQL: sql}, query.Page{}, query.ToStart); fmt.Sprint(page.Rows) != want {
			t.Errorf("%q gave %v, %v; want %s", sql, page.Rows, err, want)
		}
	}
}

func TestPagesAreNumberedRightInBothDirectionsAndHoldNoCursor(t *testing.T) {
	const rows = 4321
	path := numbered(t, rows)
	for _, subject := range []query.Subject{{Table: "t", Rows: rows}, {SQL: "SELECT * FROM t"}} {
		var page query.Page
		move := func(to query.Move) {
			var err error
			if page, err = query.Browse(t.Context(), path, subject, page, to); err != nil {
				t.Fatal(err)
			}
			last := page.First + int64(len(page.Rows))
			if page.Rows[0][1].Int() != page.First+1 || page.Rows[len(page.Rows)-1][1].Int() != last || page.More != (last < rows) {
				t.Fatalf("%+v: move %d gave rows %d to %d, starting with %v; more: %t", subject, to, page.First, last, page.Rows[0], page.More)
			}
		}
		for move(query.ToStart); page.More; {
			move(query.Forward)
		}
		move(query.ToStart)
		for move(query.ToEnd); page.First > 0; {
			move(query.Back)
		}
		enginetest.Query(t, path, "UPDATE t SET note = ?", subject.SQL)
		if _, result := enginetest.Query(t, path, "PRAGMA wal_checkpoint(TRUNCATE)"); result[0][0] != int64(0) {
			t.Error("a reader holds up the checkpoint")
		}
	}
}

// BenchmarkBrowse reads the first and the last page of five million rows.
func BenchmarkBrowse(b *testing.B) {
	const rows = 5_000_000
	path := numbered(b, rows)
	for b.Loop() {
		for _, move := range []query.Move{query.ToStart, query.ToEnd} {
			if _, err := query.Browse(b.Context(), path, query.Subject{Table: "t", Rows: rows}, query.Page{}, move); err != nil {
				b.Fatal(err)
			}
		}
	}
}
