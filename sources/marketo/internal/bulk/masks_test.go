package bulk

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestAMaskMarksExactlyItsBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Beside the two are bytes that differ from them in the lowest or the highest bit.
	alphabet := []byte{',', '\n', ',' ^ 1, '\n' ^ 1, ',' | 0x80, '\n' | 0x80, 0, 0xff}
	for range 2000 {
		data := make([]byte, random.IntN(blockBytes+10))
		var want uint64
		for i := range data {
			data[i] = alphabet[random.IntN(len(alphabet))]
			if data[i] == ',' || data[i] == '\n' {
				want |= 1 << i
			}
		}
		if got := maskOf(data, ',', '\n'); got != want {
			t.Fatalf("%q: %b, want %b", data, got, want)
		}
	}
}

func TestACellMayLieAnywhereInABlock(t *testing.T) {
	for input, cells := range csvCases {
		header, line, _ := strings.Cut(input, "\n")
		for shift := range 2*blockBytes + 2 {
			before := strings.Repeat("x", shift)
			rows, err := readCSV([]byte(header+"\n"+before+","+line), 4096)
			if err != nil || !reflect.DeepEqual(rows, [][]string{{"h"}, append([]string{before}, cells...)}) {
				t.Fatalf("%q after %d bytes: %q, %v", line, shift, rows, err)
			}
		}
	}
}

func TestLongCellsOfQuotesAndCommasComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	want := make([][]string, 500)
	for i := range want {
		for range 4 {
			alphabet := []string{"ab", `"a`, "\",\n", `aaaaaaaaaaaaaaaa",`}[random.IntN(4)]
			cell := make([]byte, random.IntN(4*blockBytes))
			for at := range cell {
				cell[at] = alphabet[random.IntN(len(alphabet))]
			}
			want[i] = append(want[i], string(cell))
		}
	}
	var written bytes.Buffer
	if err := csv.NewWriter(&written).WriteAll(want); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{1, 1000, 1 << 20} {
		if got, err := readCSV(written.Bytes(), size); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with a buffer of %d the rows differ: %v", size, err)
		}
	}
}
