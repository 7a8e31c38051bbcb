//go:build unix

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkParquet writes 200 MB of random blobs, and reports the file's size and the process's peak memory.
func BenchmarkParquet(b *testing.B) {
	for _, shape := range []struct{ rows, columns, bytes int }{{200, 1, 1e6}, {20, 100, 1e5}, {12, 1, 16e6}} {
		b.Run(fmt.Sprintf("%dx%dx%d", shape.rows, shape.columns, shape.bytes), func(b *testing.B) {
			dir := b.TempDir()
			must(b, os.WriteFile(filepath.Join(dir, "empty.db"), nil, 0o600))
			query := fmt.Sprintf("WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i%s FROM n",
				shape.rows, strings.Repeat(fmt.Sprintf(", randomblob(%d)", shape.bytes), shape.columns))
			output, most := filepath.Join(dir, "out.parquet"), 0.0
			for b.Loop() {
				most = max(most, timed(b, command(b, dir, "query", "--db", filepath.Join(dir, "empty.db"), query, "--output", output)).peakMB)
			}
			file, err := os.Stat(output)
			must(b, err)
			b.ReportMetric(float64(file.Size())/1e6, "file-MB")
			b.ReportMetric(most, "peak-MB")
		})
	}
}

// outputFile has narrow rows with JSON in the table activities, and wide, sparse ones in leads.
func outputFile(b *testing.B, activities, leads int) (dir, path string) {
	const stamp = "strftime('%Y-%m-%dT%H:%M:%SZ', 1750000000 + i * 50, 'unixepoch')"
	kinds := [][2]string{
		{"TEXT", "'value ' || (random() % 3000)"}, {"INTEGER", "random() % 1000"}, {"TEXT", "lower(hex(randomblob(6))) || '@example.com'"},
		{"REAL", "random() % 100000 / 100.0"}, {"TIMESTAMP", stamp}, {"BOOLEAN", "random() > 0"},
	}
	var columns, values string
	for i := range 120 {
		kind := kinds[i%len(kinds)]
		columns += fmt.Sprintf(", field_%d %s", i, kind[0])
		values += fmt.Sprintf(", iif(abs(random() %% 100) < %d, %s, NULL)", []int{70, 10, 40, 2, 5}[i%5], kind[1])
	}
	dir = b.TempDir()
	path = filepath.Join(dir, "tapdeck.db")
	const count = "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT %d)"
	must(b, exec.CommandContext(b.Context(), "sqlite3", path, fmt.Sprintf(`PRAGMA page_size = 16384;
		CREATE TABLE activities (guid TEXT, lead_id INTEGER, activity_date TIMESTAMP, type_id INTEGER, asset TEXT, attributes TEXT, seen TIMESTAMP);
		`+count+` INSERT INTO activities SELECT 25000000 + i, abs(random() %% 900000), %s, i %% 13, 'Spring webinar ' || (i %% 40),
			json_object('Campaign Run ID', i %% 900, 'Device', 'Desktop', 'Link', 'https://example.com/' || hex(randomblob(6))), %[2]s FROM n;
		CREATE TABLE leads (id INTEGER PRIMARY KEY%s);
		`+count+` INSERT INTO leads SELECT i%s FROM n`, activities, stamp, columns, leads, values)).Run())
	return dir, path
}

// BenchmarkOutput writes a table in each format, against writing it as CSV.
func BenchmarkOutput(b *testing.B) {
	sizes := map[string]int{"activities": 500_000, "leads": 80_000}
	dir, path := outputFile(b, sizes["activities"], sizes["leads"])
	for _, extension := range []string{"parquet", "xlsx", "jsonl", "txt"} {
		for _, table := range []string{"activities", "leads"} {
			b.Run(extension+"/"+table, func(b *testing.B) {
				write := func(extension string) func() spent {
					return func() spent {
						output := filepath.Join(dir, "out."+extension)
						must(b, os.RemoveAll(output))
						return timed(b, command(b, dir, "query", "--db", path, "SELECT * FROM "+table, "--output", output))
					}
				}
				race(b, sizes[table], write(extension), write("csv"))
			})
		}
	}
}
