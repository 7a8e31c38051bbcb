package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// Dump reads whole tables, all as of one moment, while a sync may be writing.
type Dump struct {
	// Tables are the streams' and the user's, without views and bookkeeping.
	Tables []DumpTable
	// LeftOut are the user's virtual tables, and those named like our bookkeeping.
	LeftOut []string
	reader  *Reader
	// second reads the same moment on another core. It is nil if a writer never paused long enough.
	second *Dump
	// file is closed last, because that takes away the locks that SQLite has on it.
	file *os.File
}

// DumpTable is a table of a Dump.
type DumpTable struct {
	Name string
	// TimeColumn dates the rows of a stream's table, and is "" if nothing does.
	TimeColumn string
	// HasRowids says that the table can be read by Span.
	HasRowids bool
	// TimesInUTC takes the start of each time for its day, which is much faster. Whoever sets it checks the times.
	TimesInUTC bool
}

// madeOnDemand is the bookkeeping that no migration makes.
var madeOnDemand = []string{"_queries", "_timezone", "_usage"}

// OpenDump takes the connectors' streams, because the file shows a time column only once it is indexed.
func OpenDump(path string, streams []sources.Stream) (*Dump, error) {
	d := &Dump{}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		d.file, _ = os.Open(path) // OpenReader explains a failure.
	}
	r, err := OpenReader(path)
	if err != nil {
		_ = d.file.Close()
		return nil, err
	}
	d.reader = r
	err = d.begin(path)
	if err == nil {
		err = d.list(streams)
	}
	if err == nil {
		r.fixedSchema, err = r.schema()
	}
	if err != nil {
		d.Close()
		return nil, r.conn.Explain(err)
	}
	return d, nil
}

// begin fixes the moment. Two readers have the same one if no commit came between their beginnings.
func (d *Dump) begin(path string) error {
	const attempts, begin = 20, "BEGIN; SELECT count(*) FROM sqlite_schema"
	second, err := OpenReader(path)
	if err != nil {
		return err
	}
	for range attempts {
		before, beforeErr := second.conn.DataVersion()
		err := errors.Join(beforeErr, d.reader.conn.Exec(begin), second.conn.Exec(begin))
		after, afterErr := second.conn.DataVersion()
		if _, same := d.sameFile(); same && before == after && errors.Join(err, afterErr) == nil && len(d.reader.marked)+len(second.marked) == 0 {
			d.second = &Dump{reader: second}
			return nil
		}
		_, _ = d.reader.conn.Exec("ROLLBACK"), second.conn.Exec("ROLLBACK") // A lasting failure comes again below.
	}
	return errors.Join(second.Close(), d.reader.conn.Exec(begin))
}

// Close lets go of the moment.
func (d *Dump) Close() {
	if d.second != nil {
		_ = d.second.reader.Close()
	}
	_, _ = d.reader.Close(), d.file.Close()
}

// SideBySide runs jobs on up to two cores, until one fails. A job reads only through the Dump that it is given.
func (d *Dump) SideBySide(ctx context.Context, jobs int, run func(ctx context.Context, d *Dump, job int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for _, own := range []*Dump{d, d.second} {
		if own == nil {
			continue
		}
		group.Go(func() error {
			defer func() { own.reader.result.Close() }()
			for job := int(taken.Add(1)) - 1; job < jobs; job = int(taken.Add(1)) - 1 {
				if err := run(ctx, own, job); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (d *Dump) list(streams []sources.Stream) error {
	formats, err := file.Bookkeeping()
	if err != nil {
		return err
	}
	var next struct {
		name               string
		virtual, hasRowids bool
	}
	tables, err := file.Collect(d.reader.conn, &next, `SELECT name, type = 'virtual', NOT wr FROM pragma_table_list
		WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*' ORDER BY name`, nil, &next.name, &next.virtual, &next.hasRowids)
	for _, t := range tables {
		switch {
		case slices.ContainsFunc(formats[len(file.Migrations)], func(own file.OwnTable) bool { return own.Name == t.name }):
		case slices.Contains(madeOnDemand, t.name), storage.IsExtract(t.name), strings.HasPrefix(t.name, models.TotalsPrefix):
		case t.virtual || strings.HasPrefix(t.name, "_"):
			d.LeftOut = append(d.LeftOut, t.name)
		case t.hasRowids:
			d.Tables = append(d.Tables, DumpTable{Name: t.name, TimeColumn: d.timeColumn(t.name, streams), HasRowids: d.showsRowids(t.name)})
		default:
			d.Tables = append(d.Tables, DumpTable{Name: t.name})
		}
	}
	for _, name := range d.reader.comingVersions() {
		d.Tables = append(d.Tables, DumpTable{Name: name})
	}
	return err
}

// timeColumn finds none where the bookkeeping cannot be read, as in another program's file.
func (d *Dump) timeColumn(table string, streams []sources.Stream) string {
	conn := d.reader.conn
	shape, err := file.ReadShape(conn, table)
	if err != nil {
		return ""
	}
	// A tap has a bookmark for all of its streams, whose names may be those of a connector's.
	name, _ := file.Scalar[string](conn, `SELECT substr(stream, length(source) + 2) FROM _bookmarks
		WHERE stream = ? AND source || '_*' NOT IN (SELECT stream FROM _bookmarks)`, table)
	indexes, _ := file.Column[string](conn, "SELECT name FROM pragma_index_list(?, 'main')", table)
	for _, f := range shape.Order {
		declares := func(s sources.Stream) bool {
			prefix, open := strings.CutSuffix(s.Name, "*")
			return name != "" && s.TimeColumn == f.Name && (name == prefix || (open && strings.HasPrefix(name, prefix)))
		}
		isTime := slices.Contains([]row.Type{row.Time, row.TimeMillis, row.TimeMicros, row.Date}, f.Type)
		if isTime && (slices.Contains(indexes, file.KeyIndex(table)+f.SQLName) || slices.ContainsFunc(streams, declares)) {
			return f.SQLName
		}
	}
	return ""
}

// showsRowids is false where a view or a column hides them, or a result has no room for them and the day.
func (d *Dump) showsRowids(table string) bool {
	const mostColumns = 2000
	shows, _ := file.Scalar[bool](d.reader.conn, "SELECT count(*) + 2 <= ? AND NOT max(lower(name) = '_rowid_') FROM pragma_table_xinfo(?, 'main')", mostColumns, table)
	return shows && !d.reader.isShadowed(table)
}

// Span is the rows from one rowid to another. In a table without HasRowids any span is all of them.
type Span struct{ First, Last int64 }

// Spans divides a table into a few parts, in order, that can be read side by side.
func (d *Dump) Spans(t DumpTable) (spans []Span, err error) {
	const mostSpans, shortest = 32, 10_000
	if !t.HasRowids {
		return []Span{{}}, nil
	}
	var all Span
	err = d.reader.conn.Scan(fmt.Sprintf("SELECT coalesce((SELECT min(_rowid_) FROM %s), 0), coalesce((SELECT max(_rowid_) FROM %[1]s), 0)", sqltext.Quote(t.Name)), nil, &all.First, &all.Last)
	step := max(uint64(all.Last-all.First)/mostSpans, shortest)
	for ; uint64(all.Last-all.First) > step; all.First += int64(step) {
		spans = append(spans, Span{all.First, all.First + int64(step) - 1})
	}
	return append(spans, all), d.reader.conn.Explain(err)
}

func (t DumpTable) within(span Span) string {
	if !t.HasRowids {
		return "1"
	}
	return fmt.Sprintf("_rowid_ BETWEEN %d AND %d", span.First, span.Last)
}

// Rows reads a span in any order. If the table has a TimeColumn, each row ends with its rowid, if it HasRowids,
// and its day in UTC, or "" for none.
func (d *Dump) Rows(ctx context.Context, t DumpTable, span Span) (*Result, error) {
	columns := "*"
	if t.TimeColumn != "" && t.HasRowids {
		columns += ", _rowid_"
	}
	if t.TimeColumn != "" {
		columns += ", " + t.day()
	}
	return d.reader.ownQuery(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s", columns, sqltext.Quote(t.Name), t.within(span)))
}

// RowsOn reads some days, which lie within the span, one after another. Each row ends with its day.
// Only days and rowids are sorted, however wide the rows. A table without a TimeColumn is read whole.
func (d *Dump) RowsOn(ctx context.Context, t DumpTable, days []string, span Span) (*Result, error) {
	table, list := sqltext.Quote(t.Name), file.TextList(days)
	picked := fmt.Sprintf("%s WHERE %s AND %s IN (%s)", table, t.within(span), t.day(), list)
	switch {
	case t.TimeColumn == "":
		return d.reader.ownQuery(ctx, "SELECT * FROM "+table)
	case len(days) == 1:
		return d.reader.ownQuery(ctx, fmt.Sprintf("SELECT *, %s FROM %s", list, picked))
	case !t.HasRowids:
		return d.reader.ownQuery(ctx, fmt.Sprintf("SELECT *, %s FROM %s ORDER BY %[1]s", t.day(), picked))
	}
	return d.reader.ownQuery(ctx, fmt.Sprintf(`WITH _picked AS MATERIALIZED (SELECT %s AS day, _rowid_ AS id FROM %s ORDER BY 1, 2)
		SELECT t.*, _picked.day FROM _picked CROSS JOIN %s t ON t._rowid_ = _picked.id`, t.day(), picked, table))
}

// day keeps date() from rounding a day's last microseconds up, and from taking a number or "now" for a time.
func (t DumpTable) day() string {
	if t.TimesInUTC {
		return fmt.Sprintf("coalesce(substr(%s, 1, 10), '')", sqltext.Quote(t.TimeColumn))
	}
	return fmt.Sprintf(`coalesce(CASE WHEN %s GLOB '[0-9][0-9][0-9][0-9]-*' THEN date(iif(%[1]s GLOB '*Z', substr(%[1]s, 1, 10), %[1]s)) END, '')`, sqltext.Quote(t.TimeColumn))
}
