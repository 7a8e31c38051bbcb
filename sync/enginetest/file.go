package enginetest

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/span"
	"tapdeck/storage"
	"tapdeck/sync"
)

// Query reads a file as any SQLite client would. Values are nil, int64, float64 or string.
func Query(tb testing.TB, path, query string, args ...any) (columns []string, rows [][]any) {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatalf("%s: %v", query, err)
		}
	}
	db, err := sql.Open("sqlite3", parse.FileURI(path, "mode=rw"))
	must(err)
	defer func() { must(db.Close()) }()
	result, err := db.QueryContext(tb.Context(), query, args...)
	must(err)
	defer func() { must(result.Close()) }()
	columns, err = result.Columns()
	must(err)
	for result.Next() {
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		must(result.Scan(targets...))
		for i, value := range row {
			if blob, ok := value.([]byte); ok {
				row[i] = string(blob)
			}
		}
		rows = append(rows, row)
	}
	must(result.Err())
	return columns, rows
}

// Query runs SQL on the harness's file.
func (r *Harness) Query(query string, args ...any) [][]any {
	r.tb.Helper()
	_, rows := Query(r.tb, r.Path, query, args...)
	return rows
}

// Rows returns a table keyed by the API's field names. It leaves out nulls and
// tapdeck's own columns, except for a `_deleted_at`, which no row should have.
func (r *Harness) Rows(table string) []map[string]any {
	r.tb.Helper()
	fields := map[string]string{"_deleted_at": "_deleted_at"}
	for _, row := range r.Query("SELECT column_name, source_name FROM _columns WHERE table_name = ? AND column_name NOT IN ('_key', '_as_of', '_extra', '_deleted_at')", table) {
		fields[fmt.Sprint(row[0])] = fmt.Sprint(row[1])
	}
	if len(fields) == 1 {
		return nil // The table has not been made yet.
	}
	columns, rows := Query(r.tb, r.Path, `SELECT * FROM "`+table+`"`)
	records := make([]map[string]any, len(rows))
	for n, row := range rows {
		records[n] = map[string]any{}
		for i, value := range row {
			if field, ok := fields[columns[i]]; ok && value != nil {
				records[n][field] = value
			}
		}
	}
	return records
}

// Coverage is what `_coverage` claims for a stream.
func (r *Harness) Coverage(stream string) span.Ranges {
	r.tb.Helper()
	var ranges span.Ranges
	for _, row := range r.Query("SELECT from_time, to_time FROM _coverage WHERE stream = ? ORDER BY 1", stream) {
		var ends [2]time.Time
		for i := range ends {
			if err := ends[i].UnmarshalText(fmt.Append(nil, row[i])); err != nil {
				r.tb.Fatal(err)
			}
		}
		ranges = append(ranges, span.Range{From: ends[0], To: ends[1]})
	}
	return ranges
}

// Status is what `tapdeck status` would say of a stream.
func (r *Harness) Status(stream string) sync.StreamStatus {
	r.tb.Helper()
	saved, err := storage.Inspect(r.Path)
	if err != nil {
		r.tb.Fatal(err)
	}
	snapshot, err := sync.Stored(saved, r.Options.Clock.Now())
	if err != nil {
		r.tb.Fatal(err)
	}
	return StreamIn(snapshot, stream)
}

// StreamIn returns the named stream's status, or the zero value.
func StreamIn(snapshot sync.Snapshot, stream string) sync.StreamStatus {
	for _, s := range snapshot.Streams {
		if s.Name == stream {
			return s
		}
	}
	return sync.StreamStatus{}
}

// Eventually polls until the condition holds. The deadline only turns a hang into a failure.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("never happened: %s", what)
		}
	}
}
