package enginetest

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/storage/query"
)

// AgainstScans benchmarks a query in CPU time. It reports that time over that of reading every row of a table,
// as `tapdeck query` would (x-read), and over that of SQLite counting each column without handing over a row (x-count).
func AgainstScans(b *testing.B, path, table, query string) {
	_, counts := Query(b, path, "SELECT group_concat('count(' || name || ')') FROM pragma_table_info(?)", table)
	read, count := cpuOf(b, path, "SELECT * FROM "+table), cpuOf(b, path, fmt.Sprintf("SELECT %s FROM %s", counts[0][0], table))
	var took time.Duration
	for b.Loop() {
		took = cpuOf(b, path, query)
	}
	b.ReportMetric(float64(took), "ns/op")
	b.ReportMetric(float64(took)/float64(read), "x-read")
	b.ReportMetric(float64(took)/float64(count), "x-count")
}

func cpuOf(b *testing.B, path, sql string) time.Duration {
	used := func() time.Duration {
		spent, err := cpuUsed()
		if err != nil {
			b.Fatal(err)
		}
		return spent
	}
	before, rows := used(), 0
	err := query.Read(b.Context(), path, query.Request{SQL: sql}, func(r *query.Result) error {
		return query.EachRow(r, func([]query.Value) error { rows++; return nil })
	})
	if err != nil || rows == 0 {
		b.Fatalf("%s: %d rows, %v", sql, rows, err)
	}
	return used() - before
}
