//go:build unix

package sqlite_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/mattn/go-sqlite3"

	"tapdeck/storage/internal/sqlite"
)

const (
	tableRows, batchRows = 100_000, 1000
	words                = "the values of text columns are spans of this line"
	stamp                = "2026-03-20T12:00:00.000Z"
)

// shape has a key, and width columns of which one in every so many is filled: two thirds text, the rest integers.
type shape struct {
	name         string
	width, every int
}

var shapes = []shape{{"narrow", 6, 1}, {"wide", 60, 2}, {"sparse", 300, 10}}

// row gives the parameters from 2 on; 1 is the stamp.
func (s shape) row(id int, integer func(to uint16, n int64), text func(to uint16, start, length int)) {
	integer(2, int64(id))
	for c := id % s.every; c < s.width; c += s.every {
		if c%3 == 0 {
			integer(uint16(c+3), int64(id*c))
		} else {
			text(uint16(c+3), id%16, 8+c%24)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// table is empty, in a file with the writer's settings.
type table struct {
	shape
	plain  *sqlite3.SQLiteConn
	direct *sqlite.Conn
	upsert string
}

func newTable(b *testing.B, s shape) *table {
	pool := must(sql.Open("sqlite3", "file:"+filepath.Join(b.TempDir(), "bench.db")+"?_mutex=no&_synchronous=FULL"))
	conn := must(pool.Conn(b.Context()))
	b.Cleanup(func() { _, _ = conn.Close(), pool.Close() })
	t := &table{shape: s, direct: must(sqlite.Borrow(conn))}
	_ = conn.Raw(func(c any) error { t.plain = c.(*sqlite3.SQLiteConn); return nil })
	var columns, updates string
	for c := range s.width {
		columns += fmt.Sprintf(", c%d", c)
		updates += fmt.Sprintf(", c%d = excluded.c%[1]d", c)
	}
	t.exec("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -8192")
	t.exec("CREATE TABLE t (at, id INTEGER PRIMARY KEY" + columns + ")")
	t.upsert = "INSERT INTO t VALUES (?, ?" + strings.Repeat(", ?", s.width) + ") ON CONFLICT (id) DO UPDATE SET at = excluded.at" + updates
	return t
}

func (t *table) exec(statement string) { must(t.plain.Exec(statement, nil)) }

func (t *table) loadDirect(*testing.B) (inserted int64) {
	statement, _, err := t.direct.Prepare(t.upsert)
	defer must(statement, err).Close()
	rows := sqlite.Bindings{Bytes: []byte(words)}
	for id := 1; id <= tableRows; id++ {
		t.row(id, rows.Int, rows.Text)
		rows.EndRow()
		if id%batchRows == 0 {
			inserted += must((&sqlite.Loader{Table: "t", One: statement}).Load(&rows, stamp))
			rows.Reset(rows.Bytes)
		}
	}
	return inserted
}

// loadPlain leaves nulls unbound, reuses its arguments and copies no text.
func (t *table) loadPlain(b *testing.B) (inserted int64) {
	statement := must(t.plain.Prepare(t.upsert)).(*sqlite3.SQLiteStmt)
	defer func() { _ = statement.Close() }()
	args, ctx := []driver.NamedValue{{Ordinal: 1, Value: stamp}}, context.WithoutCancel(b.Context())
	for id := 1; id <= tableRows; id++ {
		args = args[:1]
		t.row(id, func(to uint16, n int64) {
			args = append(args, driver.NamedValue{Ordinal: int(to), Value: n})
		}, func(to uint16, start, length int) {
			args = append(args, driver.NamedValue{Ordinal: int(to), Value: words[start:][:length]})
		})
		inserted += must(must(statement.ExecContext(ctx, args)).RowsAffected())
	}
	return inserted
}

func (t *table) readDirect(b *testing.B) (read int64) {
	statement, _, err := t.direct.Prepare("SELECT * FROM t")
	cursor := must(must(statement, err).Open(b.Context()))
	defer cursor.Close()
	for err == nil {
		var cells []sqlite.Cell
		var text []byte
		cells, text, err = cursor.Fetch()
		for _, cell := range cells {
			if _, _, bytes := cell.Value(text); string(bytes) == stamp {
				read++
			}
		}
	}
	return read
}

// readPlain cannot be cancelled, which spares the driver a goroutine for each row.
func (t *table) readPlain(*testing.B) (read int64) {
	rows := must(t.plain.Query("SELECT * FROM t", nil))
	defer func() { _ = rows.Close() }()
	for values := make([]driver.Value, t.width+2); rows.Next(values) == nil; {
		if values[0] == stamp {
			read++
		}
	}
	return read
}

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkAgainstDriver reports CPU time for each row, which other work on the machine disturbs least.
func BenchmarkAgainstDriver(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			spent := map[string]int64{}
			measure := func(name string, t *table, work func(*testing.B) int64) {
				runtime.GC()
				start := cpuNanoseconds()
				t.exec("BEGIN")
				if rows := work(b); rows != tableRows {
					b.Fatalf("%s: %d rows", name, rows)
				}
				t.exec("COMMIT")
				spent[name] += cpuNanoseconds() - start
			}
			for b.Loop() {
				ours, theirs := newTable(b, s), newTable(b, s)
				measure("loader", ours, ours.loadDirect)
				measure("driver-load", theirs, theirs.loadPlain)
				measure("cursor", theirs, theirs.readDirect)
				measure("driver-read", ours, ours.readPlain)
			}
			for name, total := range spent {
				b.ReportMetric(float64(total)/float64(b.N*tableRows), name+"-ns/row")
			}
		})
	}
}
