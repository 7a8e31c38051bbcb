package query_test

import (
	"fmt"
	"path/filepath"
	"testing"

	sqlfile "tapdeck/storage/internal/file"
	"tapdeck/storage/query"
)

func TestDumpingATableCostsTheSameAmongMany(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	allocations := func(tables int) float64 {
		conn, script := &sqlfile.Conn{Path: filepath.Join(t.TempDir(), "many.db")}, "BEGIN;"
		for i := range tables {
			script += fmt.Sprintf("CREATE TABLE t%d (id);", i)
		}
		check(conn.Connect("mode=rwc"))
		check(conn.Exec(script + "COMMIT"))
		check(conn.Close())
		dump, err := query.OpenDump(conn.Path, nil)
		check(err)
		defer dump.Close()
		return testing.AllocsPerRun(3, func() {
			result, err := dump.Rows(t.Context(), dump.Tables[0], query.Span{})
			check(err)
			_, err = result.Types()
			check(err)
		})
	}
	if few, many := allocations(30), allocations(300); many > 1.5*few {
		t.Errorf("a table takes %.0f allocations among 30, and %.0f among 300", few, many)
	}
}
