package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tapdeck/sync/enginetest"
)

// withEveryType writes out.parquet, with enough rows for several pages. Each third row is null.
func withEveryType(t *testing.T) *desk {
	enginetest.Slow(t)
	d := synced(t)
	d.alterByHand("CREATE TABLE kinds (n INTEGER, ok BOOLEAN, day DATE, at TIMESTAMP, x REAL, name TEXT)",
		`WITH RECURSIVE s(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM s WHERE i < 29999)
		INSERT INTO kinds SELECT iif(i % 3 = 2, NULL, 9007199254740993 + i), iif(i % 3 = 2, NULL, i % 5 = 0), iif(i % 3 = 2, NULL, '1969-12-31'),
			iif(i % 3 = 2, NULL, '2026-01-31T08:00:00.000250Z'), iif(i % 3 = 2, NULL, i + 0.5), iif(i % 3 = 2, NULL, 'Zoë ' || i) FROM s`)
	d.run("query", `SELECT *, 'a' AS Name, 'b' AS name_2, 'c' AS "é", 'd' AS "É", '' AS "" FROM kinds`, "--output", d.path("out.parquet")).succeeds()
	return d
}

func TestDuckDBReadsEveryTypeOfAResult(t *testing.T) {
	withEveryType(t).wantFromDuckDB(`SELECT count(*), count(name), max(n), count(*) FILTER (ok), min(day), max(epoch_us("at")), sum(x), max(name),
		min(Name_3 || name_2 || "é" || "É_2" || column_11) FROM 'out.parquet'`,
		"30000,20000,9007199254770991,4000,1969-12-31,1769846400000250,299990000.0,\"Zoë 9999\",abcd\n")
}

func TestFastparquetReadsEveryTypeOfAResult(t *testing.T) {
	environment := os.Getenv("TAPDECK_FASTPARQUET")
	if environment == "" {
		t.Skip("TAPDECK_FASTPARQUET names no environment; .ci/run installs one")
	}
	const script = `
import sys, fastparquet
f = fastparquet.ParquetFile(sys.argv[1]).to_pandas()
print(*f.columns)
print(*f.iloc[29985], sep="|")
print(len(f), f.name.count(), f.n.count(), f["at"].count(), f.day.count(), f.ok.sum(), f.x.sum())`
	const want = "n ok day at x name Name_3 name_2 é É_2 column_11\n" +
		"9007199254770978|True|1969-12-31 00:00:00|2026-01-31 08:00:00.000250|29985.5|Zoë 29985|a|b|c|d|\n" +
		"30000 20000 20000 20000 20000 4000 299990000.0\n"
	got, err := exec.Command(filepath.Join(environment, "bin", "python"), "-X", "utf8", "-c", script, withEveryType(t).path("out.parquet")).CombinedOutput()
	if err != nil || string(got) != want {
		t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
	}
}

func TestAnImportedBooleanIsOneInParquet(t *testing.T) {
	d := synced(t)
	d.write("flags.csv", "id,ok\n1,true\n2,false\n")
	d.run("import", d.path("flags.csv")).succeeds()
	d.run("query", "SELECT * FROM flags", "--output", d.path("out.parquet")).succeeds()
	d.wantFromDuckDB("SELECT * FROM 'out.parquet'", "1,true\n2,false\n")
}
