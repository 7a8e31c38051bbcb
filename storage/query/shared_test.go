package query_test

import (
	"os"
	"path/filepath"
	"testing"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func TestASharedStepIsKeptUntilItsParametersOrTheFileChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "any.db")
	must(t, os.WriteFile(path, nil, 0o600))
	enginetest.Exec(t, path, "PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
	reader, err := query.OpenReader(path)
	must(t, err)
	defer func() { _ = reader.Close() }()
	reader.ShareSteps()
	run := func(sql, least string) (sum, stamp int64) {
		t.Helper()
		result, err := reader.Run(t.Context(), query.Request{SQL: sql, Params: query.Params{"least": least}})
		must(t, err)
		defer result.Close()
		must(t, query.EachRow(result, func(row []query.Value) error {
			sum, stamp = row[0].Int(), row[1].Int()
			return nil
		}))
		return sum, stamp
	}
	const step = "(/* shared */ SELECT sum(n) AS total, random() AS stamp FROM (/* shared */ SELECT n FROM t WHERE n >= :least))"
	_, first := run("SELECT * FROM "+step, "1")
	if sum, stamp := run("SELECT total + 10, stamp FROM "+step, "1"); sum != 13 || stamp != first {
		t.Errorf("another query got %d, and a stamp of %d after %d", sum, stamp, first)
	}
	if sum, _ := run("SELECT * FROM "+step, "2"); sum != 2 {
		t.Errorf("another parameter got %d", sum)
	}
	enginetest.Exec(t, path, "INSERT INTO t VALUES (4)")
	if sum, _ := run("SELECT * FROM "+step, "1"); sum != 7 {
		t.Errorf("after an insert it got %d", sum)
	}
	if sum, _ := run("WITH t(n) AS (VALUES (50)) SELECT * FROM "+step, "1"); sum != 50 {
		t.Errorf("with a WITH in front of its table it got %d", sum)
	}
}
