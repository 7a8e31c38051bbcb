package sorter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/row"
)

var columns = []string{"name", "id", "value"}

// record has an int64, float64, bool, string, rawJSON or nil for each column.
type record []any

type rawJSON string

func batches(t *testing.T, names []string, records ...record) (all []*row.Batch) {
	t.Helper()
	rows := row.NewRows(output{write: func(_ context.Context, b *row.Batch) error {
		if b.Len() > 0 {
			all = append(all, b)
		}
		return nil
	}})
	for _, name := range names {
		_, err := rows.Column(row.Column{Name: name, Type: row.Any})
		check(t, err)
	}
	for _, r := range records {
		for i, value := range r {
			switch value := value.(type) {
			case int64:
				rows.Int(i, value)
			case float64:
				rows.Float(i, value)
			case bool:
				rows.Bool(i, value)
			case string:
				rows.Text(i, []byte(value))
			case rawJSON:
				rows.JSON(i, []byte(value))
			}
		}
		check(t, rows.EndRow(t.Context()))
	}
	check(t, rows.Flush(t.Context()))
	return all
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filled(t *testing.T, key Key, dir string, records []record) *Sorter {
	t.Helper()
	all := batches(t, columns, records...)
	s := New(key, all[0], dir)
	for _, b := range all {
		if !s.Fits(b) {
			t.Fatal("a batch does not fit")
		}
		check(t, s.Add(b))
	}
	return s
}

func drained(t *testing.T, s *Sorter) (records []record) {
	t.Helper()
	check(t, s.Drain(t.Context(), func(_ context.Context, b *row.Batch) error {
		for i := range b.Len() {
			r := make(record, len(b.Columns))
			for _, cell := range b.Row(i) {
				r[cell.Column] = valueOf(b, cell)
			}
			records = append(records, r)
		}
		return nil
	}))
	return records
}

func valueOf(b *row.Batch, cell row.Cell) any {
	switch cell.Kind {
	case row.IntValue:
		return cell.Int()
	case row.FloatValue:
		return cell.Float()
	case row.BoolValue:
		return cell.Int() != 0
	case row.JSONValue:
		return rawJSON(b.Bytes(cell))
	default:
		return string(b.Bytes(cell))
	}
}

// scattered has many copies of each key, which their values tell apart.
func scattered(seed uint64, count, padding int) (records []record) {
	dice := rand.New(rand.NewPCG(seed, 3))
	names := []string{"", "a", "ab", "b", "Z", "é", "a long shared prefix 1", "a long shared prefix 10", "a long shared prefix 2"}
	ids := []int64{math.MinInt64, -256, -1, 0, 1, 255, 256, math.MaxInt64}
	for i := range count {
		values := []any{int64(-i), float64(i) + 0.5, i%2 == 0, nil, rawJSON(fmt.Sprintf("[%d]", i)), fmt.Sprint(i, strings.Repeat("x", padding))}
		records = append(records, record{names[dice.IntN(len(names))], ids[dice.IntN(len(ids))], values[dice.IntN(len(values))]})
	}
	return records
}

func wantRecords(t *testing.T, got, want []record) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("row %d is %.40v, want %.40v", i, got[i], want[i])
		}
	}
}

func TestRowsComeOutWholeInKeyOrderAndCopiesInTheOrderTheyCame(t *testing.T) {
	byName := func(a, b record) int { return cmp.Compare(a[0].(string), b[0].(string)) }
	byID := func(a, b record) int { return cmp.Compare(a[1].(int64), b[1].(int64)) }
	for seed, order := range []struct {
		key     Key
		compare func(a, b record) int
	}{
		{Key{"id"}, byID},
		{Key{"name"}, byName},
		{Key{"name", "id"}, func(a, b record) int { return cmp.Or(byName(a, b), byID(a, b)) }},
		{Key{"id", "name"}, func(a, b record) int { return cmp.Or(byID(a, b), byName(a, b)) }},
	} {
		for _, size := range []struct{ rows, padding, leastRuns int }{{1, 0, 0}, {500, 0, 0}, {6000, 12_000, 5}} {
			t.Run(fmt.Sprint(order.key, size.rows), func(t *testing.T) {
				dir, records := t.TempDir(), scattered(uint64(seed), size.rows, size.padding)
				s := filled(t, order.key, dir, records)
				if runs := len(s.runs.ends); runs < size.leastRuns || (size.leastRuns == 0 && runs > 0) || cap(s.runs.records) > runBytes {
					t.Fatalf("%d runs are on disk and %d bytes in memory", runs, cap(s.runs.records))
				}
				slices.SortStableFunc(records, order.compare)
				wantRecords(t, drained(t, s), records)
				if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
					t.Errorf("left %v behind (%v)", left, err)
				}
			})
		}
	}
}

func TestARowLargerThanARunIsKept(t *testing.T) {
	records := []record{{"c", int64(3), nil}, {"b", int64(2), strings.Repeat("x", runBytes+1)}, {"a", int64(1), nil}}
	s := filled(t, Key{"id"}, t.TempDir(), records)
	slices.Reverse(records)
	wantRecords(t, drained(t, s), records)
}

func TestAColumnThatComesLaterIsNullInEarlierRows(t *testing.T) {
	s := filled(t, Key{"id"}, "", []record{{"b", int64(2), nil}})
	check(t, s.Add(batches(t, append(slices.Clone(columns), "late"), record{"a", int64(1), nil, true})[0]))
	wantRecords(t, drained(t, s), []record{{"a", int64(1), nil, true}, {"b", int64(2), nil, nil}})
}

func TestSortedRowsKeepTheirBatchsStampAndMeaning(t *testing.T) {
	in, asOf := batches(t, columns, record{"a", int64(1)})[0], time.Unix(1e9, 0)
	in.Partial, in.AsOf, in.DeletedAt = true, asOf, "value"
	s := New(Key{"id"}, in, "")
	check(t, s.Add(in))
	out := &row.Batch{}
	check(t, s.Drain(t.Context(), func(_ context.Context, b *row.Batch) error { out = b; return nil }))
	if !out.Partial || !out.AsOf.Equal(asOf) || out.DeletedAt != "value" {
		t.Errorf("partial %v, as of %v, deleted at %q", out.Partial, out.AsOf, out.DeletedAt)
	}
}

func TestOnlyRowsThatWouldBeStoredTheSameFit(t *testing.T) {
	one := func(names []string, r record, partial bool) *row.Batch {
		b := batches(t, names, r)[0]
		b.Partial = partial
		return b
	}
	plain, wider := record{"a", int64(5)}, append(slices.Clone(columns), "late")
	for name, c := range map[string]struct {
		partial bool
		next    *row.Batch
		fits    bool
	}{
		"whole rows, more columns":   {false, one(wider, plain, false), true},
		"partial rows":               {true, one(columns, plain, true), true},
		"partial rows, more columns": {true, one(wider, plain, true), false},
		"partial after whole":        {false, one(columns, plain, true), false},
		"fewer columns":              {false, one(columns[:2], plain, false), false},
		"other columns":              {false, one([]string{"name", "id", "other"}, plain, false), false},
		"text for a number":          {false, one(columns, record{"a", "5"}, false), false},
		"no key":                     {false, one(columns, record{"a"}, false), false},
		"a very long key":            {false, one(columns, record{strings.Repeat("a", mostKeyBytes+1), int64(5)}, false), false},
	} {
		if fits := New(Key{"name", "id"}, one(columns, plain, c.partial), "").Fits(c.next); fits != c.fits {
			t.Errorf("%s: fits is %v", name, fits)
		}
	}
	for _, key := range []Key{nil, {"absent"}, {"value"}} {
		if New(key, one(columns, record{"a", int64(5), 1.5}, false), "") != nil {
			t.Errorf("got a sorter for the key %v", key)
		}
	}
}

func TestAFailureToSpillOrToWriteIsReturned(t *testing.T) {
	records := scattered(1, 2000, 12_000)
	all := batches(t, columns, records...)
	s := New(Key{"id"}, all[0], filepath.Join(t.TempDir(), "absent"))
	var err error
	for i := 0; i < len(all) && err == nil; i++ {
		err = s.Add(all[i])
	}
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "cannot sort rows") {
		t.Errorf("without a folder: %v", err)
	}
	full := errors.New("full")
	err = filled(t, Key{"id"}, t.TempDir(), records).Drain(t.Context(), func(context.Context, *row.Batch) error { return full })
	if !errors.Is(err, full) {
		t.Errorf("with a failing writer: %v", err)
	}
}

func TestOnlyKeysThatKeepReturningAreWorthSorting(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 4))
	for name, id := range map[string]func(n int64) int64{
		"rising":    func(n int64) int64 { return n },
		"falling":   func(n int64) int64 { return -n },
		"scattered": func(int64) int64 { return dice.Int64() },
	} {
		var scatter Scatter
		var seen bool
		for batch := range int64(3 * batchesBetweenLooks) {
			var records []record
			for i := range int64(100) {
				records = append(records, record{"a", id(100*batch + i)})
			}
			seen = scatter.Sees(Key{"id"}, batches(t, columns, records...)[0]) || seen
		}
		if seen != (name == "scattered") {
			t.Errorf("%s keys are worth sorting: %v", name, seen)
		}
	}
}
