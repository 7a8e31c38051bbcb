package commit_test

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

var noon = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// file is a writer on a real file, and a second connection that sees only what is committed.
type file struct {
	*testing.T
	db     *storage.DB
	writer *commit.Writer
	stop   func()
	reader *sql.DB
}

// withFile runs a test in a bubble, where the writer's timer fires only if the test sleeps.
func withFile(t *testing.T, test func(*file)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f, path := &file{T: t}, filepath.Join(t.TempDir(), "test.db")
		var err error
		f.db, err = storage.Open(path)
		f.check(err)
		defer func() { f.check(f.db.Close()) }()
		f.reader, err = sql.Open("sqlite3", path)
		f.check(err)
		defer func() { f.check(f.reader.Close()) }()
		f.restart(f.db)
		defer func() { f.stop() }()
		test(f)
	})
}

// restart begins another run, which writes to the sink.
func (f *file) restart(sink commit.Sink) {
	if f.stop != nil {
		f.stop()
	}
	f.writer = commit.NewWriter(sink, f.TempDir())
	f.stop = f.writer.Start()
}

func (f *file) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wantQuery compares the one value that a query gives.
func (f *file) wantQuery(query, want string) {
	f.Helper()
	var got sql.NullString
	f.check(f.reader.QueryRowContext(f.Context(), query).Scan(&got))
	if got.String != want {
		f.Errorf("%s gives %q, want %q", query, got.String, want)
	}
}

// stream is a table with an id and a value, and one read of it.
type stream struct {
	file   *file
	tables *commit.Tables
	status *commit.Status
}

func table(name string) storage.Table {
	columns := []row.Column{{Name: "id", Type: row.Integer}, {Name: "value", Type: row.Text}}
	return storage.Table{Source: "shop", Stream: sources.Stream{Name: name, Kind: sources.Cursor, Key: []string{"id"}, Columns: columns}}
}

// open picks a stream up from what the file has saved.
func (f *file) open(own storage.Table) *stream {
	f.Helper()
	var saved storage.Saved
	f.check(f.writer.CommitAlone(func(sink commit.Sink) (err error) {
		saved, err = sink.Load()
		return err
	}))
	tables, err := f.writer.Tables(own, saved, clock.Real{}, slog.New(slog.DiscardHandler))
	f.check(err)
	_, err = tables.Define(own)
	f.check(err)
	return &stream{file: f, tables: tables, status: &commit.Status{}}
}

// sent is the output of one call of write.
type sent struct {
	row.Output
	stream *stream
	more   bool
}

func (o sent) Write(ctx context.Context, b *row.Batch) error {
	s := o.stream
	b.More = o.more
	return s.tables.Write(ctx, s.status, s.tables.Own, commit.Rows{Batch: b, Key: []string{"id"}, Arrivals: true})
}

// write sends one batch. more says that another follows.
func (s *stream) write(asOf time.Time, more bool, value string, ids ...int64) error {
	rows := row.NewRows(sent{stream: s, more: more})
	rows.AsOf = asOf
	for _, c := range s.tables.Of.Stream.Columns {
		_, err := rows.Column(c)
		s.file.check(err)
	}
	for _, id := range ids {
		rows.Int(0, id)
		rows.Text(1, []byte(value))
		s.file.check(rows.EndRow(s.file.Context()))
	}
	return rows.Flush(s.file.Context())
}

func (s *stream) add(ids ...int64) {
	s.file.Helper()
	s.file.check(s.write(s.tables.Stamp(noon, false), false, "v", ids...))
}

func (s *stream) checkpoint(cursor string) error {
	return s.tables.Update(s.status, func(b *plan.Bookmark) { b.Cursor = []byte(cursor) })
}

// wantOrders compares what is committed of the orders, and what the screen is told.
func (s *stream) wantOrders(ids, cursor string) {
	s.file.Helper()
	s.file.wantQuery(`SELECT group_concat(id) FROM (SELECT id FROM shop_orders ORDER BY id)`, ids)
	s.file.wantQuery(`SELECT max(json_extract(state, '$.cursor')) FROM _bookmarks WHERE stream = 'shop_orders'`, cursor)
	if published := string(s.tables.Bookmark().Cursor); published != cursor {
		s.file.Errorf("the published cursor is %q, want %q", published, cursor)
	}
}

func (s *stream) wantSize(rows int64) {
	s.file.Helper()
	if got := s.tables.Own.Rows.Load(); got != rows {
		s.file.Errorf("%s shows %d rows, want %d", s.tables.Own.Name, got, rows)
	}
}

func upTo(last int64) (ids []int64) {
	for id := range last {
		ids = append(ids, id+1)
	}
	return ids
}
