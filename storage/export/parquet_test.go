package export_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// oneBatch is rows that have a value between two short ones.
type oneBatch struct{ values []query.Value }

func (*oneBatch) Columns() []query.Column {
	return []query.Column{{Name: "before"}, {Name: "value"}, {Name: "after"}}
}

func (b *oneBatch) Next() (values []query.Value, err error) {
	values, b.values = b.values, nil
	if values == nil {
		return nil, io.EOF
	}
	return values, nil
}

// parquetOf writes the values, and checks that they read back.
func parquetOf(t *testing.T, values ...[]byte) *parquet.File {
	t.Helper()
	text := func(value []byte) query.Value { return query.Value{Kind: query.Text, Bytes: value} }
	rows, out := &oneBatch{}, &bytes.Buffer{}
	for _, value := range values {
		rows.values = append(rows.values, text([]byte("(")), text(value), text([]byte(")")))
	}
	if _, err := export.Write(out, rows, export.Options{Format: export.Named("parquet"), SpoolDir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	reader, read := parquet.NewReader(file), make([]parquet.Row, 1)
	for i, value := range values {
		if n, err := reader.ReadRows(read); n != 1 || read[0][0].String()+read[0][2].String() != "()" || !bytes.Equal(read[0][1].ByteArray(), value) {
			t.Fatalf("row %d does not read back: %v", i, err)
		}
	}
	return file
}

func TestLongValuesMakeAParquetFileOfTheirOwnSize(t *testing.T) {
	const count, length = 20, 1_000_000
	random, values := rand.NewChaCha8([32]byte{}), make([][]byte, count)
	for i := range values {
		values[i] = make([]byte, length)
		_, _ = random.Read(values[i])
	}
	if size := parquetOf(t, values...).Size(); size > count*length*101/100 {
		t.Errorf("%d bytes make a file of %d", count*length, size)
	}
}

// A reader skips what the statistics rule out, so a false bound loses rows.
func TestParquetStatisticsAreShortAndBoundTheValues(t *testing.T) {
	for _, unit := range []string{"a", "é", "日", "😀", "\x7f", "\ufffd", "\x80", "\xfe"} {
		// The long starts are of characters that cannot be raised.
		for _, start := range []string{"", "x", "xy", "xyz", strings.Repeat("\ud7ff", 100), strings.Repeat("\U0010ffff", 100), strings.Repeat("\xff", 400)} {
			value := []byte(start + strings.Repeat(unit, 2000))
			file := parquetOf(t, value)
			whole := file.Metadata().RowGroups[0].Columns[1].MetaData.Statistics
			if low, high := whole.MinValue, whole.MaxValue; bytes.Compare(low, value) > 0 || bytes.Compare(high, value) < 0 || len(low) == 0 || len(low)+len(high) > 1000 {
				t.Errorf("%.8q and %q have the bounds %.300q and %.300q", start, unit, low, high)
			}
			if utf8.Valid(value) && (!utf8.Valid(whole.MinValue) || !utf8.Valid(whole.MaxValue)) {
				t.Errorf("%.8q and %q have bounds that are not text", start, unit)
			}
		}
	}
	short := parquetOf(t, []byte("m"), []byte("b"), []byte("y")).Metadata().RowGroups[0].Columns[1].MetaData.Statistics
	if string(short.MinValue) != "b" || string(short.MaxValue) != "y" {
		t.Errorf("short values have the bounds %q and %q", short.MinValue, short.MaxValue)
	}
}
