package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"tapdeck/storage/query"
)

const (
	dayColumn = "day"
	// noDay is what Hive, Spark and DuckDB read as null.
	noDay = "__HIVE_DEFAULT_PARTITION__"
	// asOfColumn changes whenever a row is read again, which is no reason to write it again.
	asOfColumn = "_as_of"
)

// ErrBadFolder marks a refusal that running the export again will not fix.
var ErrBadFolder = errors.New("the folder cannot take the export")

// Summary is what ToFolder did. It counts the rows that the folder now holds, and files.
type Summary struct {
	Rows                        int64
	Written, Unchanged, Removed int
}

// ToFolder brings a folder of Parquet up to date. Nothing in it changes until every new file is ready.
func ToFolder(ctx context.Context, dir string, dump *query.Dump, warn func(string)) (s Summary, err error) {
	f, err := openFolder(ctx, dir, dump)
	if err != nil {
		return s, err
	}
	defer f.close()
	for _, table := range dump.Tables {
		t := partitioned{DumpTable: table, dump: dump, folder: f, days: map[string]*content{}}
		if err := t.scan(ctx, warn); err != nil {
			return s, fmt.Errorf("cannot export %s: %w", t.Name, err)
		}
		if err := t.stageChanges(ctx); err != nil {
			return s, fmt.Errorf("cannot export %s: %w", t.Name, err)
		}
		for _, c := range t.days {
			s.Rows += c.rows
		}
	}
	s.Written, s.Unchanged = len(f.staged), len(f.wanted)-len(f.staged)
	s.Removed, err = f.commit()
	return s, err
}

// content sums up rows, whatever their order.
type content struct {
	rows      int64
	high, low uint64
}

// partitioned is a table with one schema, divided by day. "" is the day of rows that have none.
type partitioned struct {
	query.DumpTable
	dump   *query.Dump
	folder *folder
	names  []string
	types  []valueType
	days   map[string]*content
}

// split takes the day off the end of a row.
func (t *partitioned) split(row []query.Value) (values []query.Value, day []byte) {
	if t.TimeColumn == "" {
		return row, nil
	}
	return row[:len(row)-1], row[len(row)-1].Bytes
}

// scan reads the whole table, for its types and each day's content.
func (t *partitioned) scan(ctx context.Context, warn func(string)) error {
	result, err := t.dump.Rows(ctx, t.DumpTable)
	if err != nil {
		return err
	}
	columns := result.Columns()
	if t.TimeColumn != "" {
		columns = columns[:len(columns)-1]
	}
	profiles, err := profilesOf(columns, result)
	if err != nil {
		return err
	}
	var encoded []byte
	err = query.EachRow(result, func(row []query.Value) error {
		values, day := t.split(row)
		encoded = encoded[:0]
		for i, v := range values {
			profiles[i].note(v)
			if profiles[i].Name != asOfColumn || profiles[i].stated == "" {
				encoded = appendValue(encoded, v)
			}
		}
		c, hash := t.days[string(day)], xxh3.Hash128(encoded)
		if c == nil {
			c = &content{}
			t.days[string(day)] = c
		}
		c.rows, c.high, c.low = c.rows+1, c.high+hash.Hi, c.low+hash.Lo
		return nil
	})
	if err != nil {
		return err
	}
	// An empty table gets a file too, for its schema.
	if len(t.days) == 0 {
		t.days[""] = &content{}
	}
	var reserved []string
	if t.TimeColumn != "" {
		// Readers would replace the values of a column with this name by the folder's.
		reserved = []string{dayColumn}
	}
	t.names = parquetNames(columns, reserved...)
	for i := range profiles {
		typed, warning := profiles[i].typed()
		t.types = append(t.types, typed)
		if warning != "" {
			warn(t.Name + "." + warning)
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_ -]`)

func folderOf(table string) string {
	return cmp.Or(unsafeInName.ReplaceAllStringFunc(table, func(r string) string {
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", r), " ", "%")
	}), "%")
}

func (t *partitioned) place(day string) string {
	dir := folderOf(t.Name)
	if t.TimeColumn == "" {
		return path.Join(dir, dataFile)
	}
	return path.Join(dir, dayColumn+"="+cmp.Or(day, noDay), dataFile)
}

func (t *partitioned) digest(day string) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintf("%d %q %q %v", parquetLayout, t.names, t.types, *t.days[day])).Bytes())
}

// stageChanges reads the days that differ from the folder's a second time, and writes them.
func (t *partitioned) stageChanges(ctx context.Context) error {
	var changed []string
	for _, day := range slices.Sorted(maps.Keys(t.days)) {
		if current, err := t.folder.want(t.place(day), t.digest(day)); err != nil {
			return err
		} else if !current {
			changed = append(changed, day)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	result, err := t.dump.RowsOn(ctx, t.DumpTable, changed)
	if err != nil {
		return err
	}
	rows := &rowReader{rows: result}
	for _, day := range changed {
		file, err := t.folder.stage(t.place(day))
		if err != nil {
			return err
		}
		if err := cmp.Or(t.writeDay(file, day, rows), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *partitioned) writeDay(file *os.File, day string, rows *rowReader) error {
	writer := newParquetWriter(file, t.names, t.types)
	writer.SetKeyValueMetadata(placeKey, t.place(day))
	writer.SetKeyValueMetadata(digestKey, t.digest(day))
	writer.SetKeyValueMetadata(databaseKey, t.folder.origin.ID)
	for range t.days[day].rows {
		row, err := rows.next()
		if err != nil {
			return err
		}
		values, itsDay := t.split(row)
		if string(itsDay) != day {
			return fmt.Errorf("a row of %q came among those of %q", itsDay, day)
		}
		if err := writer.write(values); err != nil {
			return err
		}
	}
	return cmp.Or(writer.Close(), file.Sync())
}

// rowReader gives rows one at a time.
type rowReader struct {
	rows   query.Rows
	unread []query.Value
}

func (r *rowReader) next() (row []query.Value, err error) {
	if len(r.unread) == 0 {
		if r.unread, err = r.rows.Next(); err != nil {
			return nil, err
		}
	}
	width := len(r.rows.Columns())
	row, r.unread = r.unread[:width], r.unread[width:]
	return row, nil
}
