package export_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// rowByRow has a row in each batch.
type rowByRow struct {
	columns []query.Column
	rows    [][]query.Value
}

func (r *rowByRow) Columns() []query.Column { return r.columns }

func (r *rowByRow) Next() (row []query.Value, err error) {
	if len(r.rows) == 0 {
		return nil, io.EOF
	}
	row, r.rows = r.rows[0], r.rows[1:]
	return row, nil
}

func TestALateValueRetypesTheRowGroupsBeforeIt(t *testing.T) {
	text := func(s string) query.Value { return query.Value{Kind: query.Text, Bytes: []byte(s)} }
	whole, fraction, null := query.IntegerValue, query.RealValue, query.Value{}
	const at = "1970-01-01T00:00:01.000Z"
	cases := []struct {
		values [3]query.Value
		want   string
	}{
		{[3]query.Value{whole(1), null, fraction(2.5)}, "DOUBLE 1 <null> 2.5"},
		{[3]query.Value{whole(1), fraction(2), text("x")}, "STRING 1 2.0 x"},
		{[3]query.Value{fraction(0.5), whole(1), whole(1<<53 + 1)}, "STRING 0.5 1 9007199254740993"},
		{[3]query.Value{text(at), text("1970-01-01 00:00:02"), text("soon")}, "STRING " + at + " 1970-01-01 00:00:02 soon"},
		{[3]query.Value{text(at), text("soon"), text(at)}, "STRING " + at + " soon " + at},
		{[3]query.Value{text("1970-01-02"), text("1970-01-03"), text(at)}, "STRING 1970-01-02 1970-01-03 " + at},
		{[3]query.Value{text("1970-01-02"), null, whole(7)}, "STRING 1970-01-02 <null> 7"},
		{[3]query.Value{null, text(at), text("1970-01-01T01:00:02+01:00")}, "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS) <null> 1000000 2000000"},
		{[3]query.Value{null, null, whole(-3)}, "INT(64,true) <null> <null> -3"},
		{[3]query.Value{text(""), text("b"), text("\xff")}, "BYTE_ARRAY  b \xff"},
	}
	// Each row is long enough to end its row group.
	filler := text(strings.Repeat("x", 8<<20))
	rows, out := &rowByRow{columns: make([]query.Column, len(cases)+1), rows: make([][]query.Value, 3)}, &bytes.Buffer{}
	for i := range rows.rows {
		for _, c := range cases {
			rows.rows[i] = append(rows.rows[i], c.values[i])
		}
		rows.rows[i] = append(rows.rows[i], filler)
	}
	if _, err := export.Write(out, rows, export.Options{Format: export.Named("parquet"), SpoolDir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || len(file.RowGroups()) != 3 {
		t.Fatal("want three row groups:", err)
	}
	got, reader, read := make([]string, len(cases)), parquet.NewReader(file), make([]parquet.Row, 1)
	for range 3 {
		if n, err := reader.ReadRows(read); n != 1 {
			t.Fatal(err)
		}
		for i := range got {
			got[i] += " " + read[0][i].String()
		}
	}
	for i, c := range cases {
		if got := fmt.Sprint(file.Schema().Fields()[i].Type()) + got[i]; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
