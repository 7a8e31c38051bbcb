package bulk

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"tapdeck/sources/row"
)

func readCSV(data []byte, bufferBytes int) (rows [][]string, err error) {
	reader := newCSVReader(bytes.NewReader(data), bufferBytes)
	for {
		cells, err := reader.next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell.Text)
		}
		rows = append(rows, row)
	}
}

var csvCases = map[string][]string{
	"h\n7,\"a\nb\",x\n":         {"7", "a\nb", "x"},
	"h\n7,\"a\r\nb\",x\n":       {"7", "a\r\nb", "x"},
	"h\n7,\"a\rb\",x\n":         {"7", "a\rb", "x"},
	"h\n7,a\rb,x\r\n":           {"7", "a\rb", "x\r"},
	"h\r\n7,\"a\r\nb\",x\r\n":   {"7", "a\r\nb", "x"},
	"\"h\"\r\n7,\"x\"\r\n":      {"7", "x"},
	"h\n8,北\u2028京,ễ":           {"8", "北\u2028京", "ễ"},
	"h\n9,ab\x00cd,x\n":         {"9", "abcd", "x"},
	"h\n10,\"5\"x7 card\",x\n":  {"10", `5"x7 card`, "x"},
	"h\n11,6\" nail,x\n":        {"11", `6" nail`, "x"},
	"h\n\"a\"\",\"\"b\",\"\"":   {`a","b`, ""},
	"h\n\"back\\\",x,\n":        {`back\`, "x", ""},
	"\ufeff\"h\"\n\ufeffkept\n": {"\ufeffkept"},
}

func TestCSVAsMarketoWritesIt(t *testing.T) {
	for input, want := range csvCases {
		for size := 1; size < 40; size++ {
			if rows, err := readCSV([]byte(input), size); err != nil || !reflect.DeepEqual(rows, [][]string{{"h"}, want}) {
				t.Fatalf("%q with a buffer of %d: %q, %v; want %q", input, size, rows, err, want)
			}
		}
	}
}

func TestOnlyTheBareWordAndTheEmptyCellAreNull(t *testing.T) {
	cells, _ := newCSVReader(strings.NewReader(`null,,"null",NULL,nullable`), 64).next()
	for i, want := range []bool{true, true, false, false, false} {
		if cells[i].Null() != want {
			t.Errorf("cell %d: null is %v", i, !want)
		}
	}
}

func TestEndlessRowsAreRefused(t *testing.T) {
	for name, line := range map[string]string{"text": strings.Repeat("x", 2*row.MaxRowBytes), "commas": strings.Repeat(",", 1<<20)} {
		if _, err := readCSV([]byte("h\n"+line), 4096); !errors.Is(err, errRowTooLong) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := readCSV([]byte("h\n\"never closed\n"), 4096); !errors.Is(err, errOpenQuote) {
		t.Errorf("an open quote: %v", err)
	}
}

// FuzzCSV holds that the size of reads never matters, and that any text survives being written properly.
func FuzzCSV(f *testing.F) {
	for input := range csvCases {
		f.Add(input, uint8(3))
	}
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		whole, wholeErr := readCSV([]byte(input), len(input)+1)
		pieces, piecesErr := readCSV([]byte(input), int(size)+1)
		if fmt.Sprintf("%q %v", whole, wholeErr) != fmt.Sprintf("%q %v", pieces, piecesErr) {
			t.Fatalf("read whole: %q, %v; in pieces: %q, %v", whole, wholeErr, pieces, piecesErr)
		}
		value := strings.ReplaceAll(input, "\x00", "")
		want := [][]string{{"a", "b"}, {value, value}}
		var written bytes.Buffer
		if err := csv.NewWriter(&written).WriteAll(want); err != nil {
			t.Fatal(err)
		}
		if got, err := readCSV(written.Bytes(), int(size)+1); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q came back as %q, %v", want, got, err)
		}
	})
}
