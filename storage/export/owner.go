package export

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"tapdeck/internal/problem"
	"tapdeck/storage/query"
)

// A folder whose files name no database is known by so many rows of so many files of each table.
const rowsCompared, filesCompared = 100, 20

// checkOwner refuses a folder that holds another database's export.
func (f *folder) checkOwner(ctx context.Context, dump *query.Dump) error {
	byTable, owner := map[string][]string{}, ""
	for _, place := range f.places() {
		err := f.read(place, func(file *parquet.File, _ time.Time) error {
			table := tableFolder(place)
			byTable[table] = append(byTable[table], place)
			if id, _ := file.Lookup(databaseKey); f.origin.ID != "" {
				owner = id
			}
			return nil
		})
		if err != nil && !errors.Is(err, errNotOurs) {
			return err
		} else if owner != "" {
			break
		}
	}
	if len(byTable) == 0 || (owner != "" && owner == f.origin.ID) {
		return nil
	}
	if owner == "" || f.origin.MayBe(owner) {
		if same, err := f.resembles(ctx, dump, byTable); same || err != nil {
			return err
		}
	}
	return &problem.Problem{What: f.dir + " holds the export of another database, and is untouched", Next: "name a new folder, or delete this one to replace it", Err: ErrBadFolder}
}

// resembles compares the files with the tables. Streams decide if there are any: a user's own table may be replaced whole.
func (f *folder) resembles(ctx context.Context, dump *query.Dump, byTable map[string][]string) (bool, error) {
	// lead is how many more tables are alike than not, by whether they are streams.
	lead, compared := map[bool]int{}, false
	for name, places := range byTable {
		s := sample{texts: values{}, numbers: values{}}
		for i := 0; i < len(places); i += 1 + len(places)/filesCompared {
			if err := f.read(places[i], s.add); err != nil {
				return false, err
			}
		}
		at := slices.IndexFunc(dump.Tables, func(t query.DumpTable) bool { return folderOf(t.Name) == name })
		known := at >= 0 || slices.Contains(f.origin.Streams, name)
		if s.isStream && (!known || s.written.Before(f.origin.FirstRun)) {
			return false, nil
		}
		wanted := s.texts
		if len(wanted) == 0 {
			wanted = s.numbers
		}
		before := wanted.counts()
		compared = compared || len(before) > 0
		if at < 0 || len(before) == 0 {
			continue
		}
		if err := wanted.crossOff(ctx, dump, dump.Tables[at]); err != nil {
			return false, err
		}
		if alike(before, wanted.counts()) {
			lead[s.isStream]++
		} else {
			lead[s.isStream]--
		}
	}
	_, hasStreams := lead[true]
	return lead[hasStreams] > 0 || !compared, nil
}

// values are distinct ones, by column.
type values map[string]map[string]bool

func (v values) add(column, text string) {
	if v[column] == nil {
		v[column] = map[string]bool{}
	}
	v[column][text] = true
}

func (v values) counts() map[string]int {
	counts := map[string]int{}
	for column, distinct := range v {
		counts[column] = len(distinct)
	}
	return counts
}

// alike takes how many values of each column were looked for, and how many are gone. Edits may take most of
// one column's, but leave some, or the times of creation; another account's table lacks nearly all of some column's.
func alike(sought, gone map[string]int) bool {
	lead, someOfEach := 0, true
	for column, n := range sought {
		if strings.HasPrefix(column, "created") && gone[column]*2 < n {
			return true
		}
		lead, someOfEach = lead+n-2*gone[column], someOfEach && gone[column]*10 < n*9
	}
	return lead > 0 || someOfEach
}

// crossOff removes those that a table still has.
func (v values) crossOff(ctx context.Context, dump *query.Dump, table query.DumpTable) error {
	result, err := dump.Rows(ctx, query.DumpTable{Name: table.Name}, query.Span{})
	if err != nil {
		return err
	}
	columns := result.Columns()
	return query.EachRow(result, func(row []query.Value) error {
		for i, value := range row {
			if wanted := v[columns[i].Name]; len(wanted) > 0 {
				delete(wanted, value.String())
			}
		}
		return nil
	})
}

// sample is some of a table's exported values. Numbers tell less than texts, since two accounts may both count from 1.
type sample struct {
	texts, numbers values
	isStream       bool
	// written is when the latest of the files was.
	written time.Time
}

// volatile are the columns that any edit changes.
var volatile = regexp.MustCompile(`updated|modified|changed|^last_|^` + asOfColumn + `$`)

func (s *sample) add(file *parquet.File, written time.Time) error {
	if written.After(s.written) {
		s.written = written
	}
	fields := file.Schema().Fields()
	s.isStream = slices.ContainsFunc(fields, func(f parquet.Field) bool { return f.Name() == asOfColumn })
	reader := parquet.NewReader(file)
	defer func() { _ = reader.Close() }()
	rows := make([]parquet.Row, rowsCompared)
	n, err := reader.ReadRows(rows)
	for _, v := range slices.Concat(rows[:n]...) {
		field := fields[v.Column()]
		switch {
		case v.IsNull() || volatile.MatchString(field.Name()):
		case v.Kind() == parquet.ByteArray:
			s.texts.add(field.Name(), string(v.ByteArray()))
		case v.Kind() == parquet.Int64 && field.Type().String() == parquetTypes[asInteger].String():
			s.numbers.add(field.Name(), query.IntegerValue(v.Int64()).String())
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
