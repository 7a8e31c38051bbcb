package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Dump reads whole tables, all as of one moment, while a sync may be writing.
type Dump struct {
	// Tables are the streams' and the user's, without views and bookkeeping.
	Tables []DumpTable
	// LeftOut are the user's virtual tables, and those named like our bookkeeping.
	LeftOut []string
	reader  *Reader
}

// DumpTable is a table of a Dump.
type DumpTable struct {
	Name string
	// TimeColumn dates the rows of a stream's table, and is "" if nothing does.
	TimeColumn string
}

// madeOnDemand is the bookkeeping that no migration makes.
var madeOnDemand = []string{"_queries", "_timezone", "_usage"}

// OpenDump takes the connectors' streams, because the file shows a time column only once it is indexed.
func OpenDump(path string, streams []sources.Stream) (*Dump, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	d := &Dump{reader: r}
	err = r.conn.Exec("BEGIN")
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

// Close lets go of the moment.
func (d *Dump) Close() { _ = d.reader.Close() }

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
		case slices.Contains(madeOnDemand, t.name), storage.IsExtract(t.name):
		case t.virtual || strings.HasPrefix(t.name, "_"):
			d.LeftOut = append(d.LeftOut, t.name)
		case t.hasRowids:
			d.Tables = append(d.Tables, DumpTable{t.name, d.timeColumn(t.name, streams)})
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

// Rows reads a table in any order. If it has a TimeColumn, each row ends with its day in UTC, or "" for none.
func (d *Dump) Rows(ctx context.Context, t DumpTable) (*Result, error) {
	if t.TimeColumn == "" {
		return d.reader.ownQuery(ctx, "SELECT * FROM "+sqltext.Quote(t.Name))
	}
	return d.reader.ownQuery(ctx, fmt.Sprintf("SELECT *, %s FROM %s", t.day(), sqltext.Quote(t.Name)))
}

// RowsOn is Rows for some days, one day after another. Only days and rowids are sorted, however wide the rows.
func (d *Dump) RowsOn(ctx context.Context, t DumpTable, days []string) (*Result, error) {
	if t.TimeColumn == "" {
		return d.Rows(ctx, t)
	}
	if d.reader.isShadowed(t.Name) {
		return d.reader.ownQuery(ctx, fmt.Sprintf("SELECT *, %s FROM %s WHERE %[1]s IN (%[3]s) ORDER BY %[1]s", t.day(), sqltext.Quote(t.Name), file.TextList(days)))
	}
	return d.reader.ownQuery(ctx, fmt.Sprintf(`SELECT t.*, picked.day
		FROM (SELECT %s AS day, _rowid_ AS id FROM %s WHERE %[1]s IN (%[3]s) ORDER BY 1, 2 LIMIT -1) picked
		CROSS JOIN %[2]s t ON t._rowid_ = picked.id`, t.day(), sqltext.Quote(t.Name), file.TextList(days)))
}

// day keeps date() from rounding a day's last microseconds up, and from taking a number or "now" for a time.
func (t DumpTable) day() string {
	return fmt.Sprintf(`coalesce(CASE WHEN %s GLOB '[0-9][0-9][0-9][0-9]-*' THEN date(iif(%[1]s GLOB '*Z', substr(%[1]s, 1, 10), %[1]s)) END, '')`, sqltext.Quote(t.TimeColumn))
}
