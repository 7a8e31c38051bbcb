//go:build unix

package e2e_test

import (
	"fmt"
	"os"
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
