package export_test

import (
	"bytes"
	"math"
	"strconv"
	"testing"

	"github.com/xuri/excelize/v2"

	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

func TestAWorkbookCutsNoDigitsOffANumber(t *testing.T) {
	// The first is 19.99 * 100.
	numbers := []float64{1998.9999999999998, -0.7999999999999999, 2.0 / 3, 1234567890123456, 1e-300, math.MaxFloat64}
	rounded := []float64{1999, -0.8, 0.666666666666667, 1234567890123460, 1e-300, math.MaxFloat64}
	var rows [][]query.Value
	for _, n := range numbers {
		rows = append(rows, []query.Value{query.RealValue(n)})
	}
	out := &bytes.Buffer{}
	if _, err := export.Write(out, &rowByRow{[]query.Column{{Name: "n"}}, rows}, export.Options{Format: export.Named("xlsx"), SpoolDir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	written, err := excelize.OpenReader(out)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = written.Close() }()
	book := export.NewWorkbook(t.TempDir())
	defer func() { _ = book.Close() }()
	columns, err := book.Columns([]string{"n"}, rows)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range numbers {
		text, _ := written.GetCellValue(written.GetSheetName(0), "A"+strconv.Itoa(i+2), excelize.Options{RawCellValue: true})
		if got, _ := strconv.ParseFloat(text, 64); got != want {
			t.Errorf("%v is written as %s", want, text)
		}
		if got := columns.Cell(0, rows[i][0]); got != rounded[i] {
			t.Errorf("%v is given to excelize as %v", want, got)
		}
	}
}
