package importer

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"tapdeck/internal/parse"
)

func TestShortCutsReadLikeTheLongWay(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	seeds := []string{
		"0", "-0.0", "12.345", "-123.456", "1234.567", "0.123", "999999999999999", "99999999999999.9", "2024-02-29", "2023-12-31 23:59:59", "0001-01-01T00:00:00Z",
		"$1,234.50", "-$0.00", "-12.5%", "1,234%", "7%", "1.234,50 €", "€1.234", "£12,345,678", "1.234.101.101", "1,234,567.891", "0,5", "1,234",
		"1/2/2024", "1.2.2024", "31.12.2023 23:59", "12/31/2023 23:59", "29/02/2024 1:05:09", "3/14/2025 12:30 AM", "3/4/2025 1 pm",
	}
	for range 100_000 {
		spelled := []byte(seeds[random.IntN(len(seeds))])
		for range random.IntN(3) {
			const letters = "00123456789.,-: TZ/$%"
			if at, b := random.IntN(len(spelled)+1), letters[random.IntN(len(letters))]; at < len(spelled) {
				spelled[at] = b
			} else {
				spelled = append(spelled, b)
			}
		}
		var short, long reading
		text, typed := string(spelled), random.IntN(2) == 0
		if short.scanISOTime(text) || short.scanNumericTime(text) || short.scanUsualNumber(text, typed) {
			if taken++; (!long.scanNumber(text, typed) && !long.scanTime(text)) || short != long {
				t.Fatalf("%q is %+v, and the long way %+v", text, short, long)
			}
		}
	}
	if taken < 40_000 {
		t.Errorf("only %d values took a short cut", taken)
	}
}

// A reader that gives one byte at a time leaves nothing to skim.
func TestSkimmingSplitsLikeTheLongWay(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{`"a,b",`, `"",`, `"a"`, `"`, ",", ",", "a", "é", " ", "=", "\n", "\r\n"}
	split := func(input io.Reader) (got []any) {
		s := splitter{text: bufio.NewReaderSize(input, 64), separator: ',', spare: new(spareCells)}
		for {
			r, err := s.next()
			if got = append(got, r, fmt.Sprint(err)); err != nil {
				return got
			}
		}
	}
	for range 5000 {
		var text string
		for range random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		if short, long := split(strings.NewReader(text)), split(iotest.OneByteReader(strings.NewReader(text))); !reflect.DeepEqual(short, long) {
			t.Fatalf("%q is %v, and the long way %v", text, short, long)
		}
	}
}

func TestRememberedOffsetsAreTheZones(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "Pacific/Apia", "Australia/Lord_Howe", "Asia/Kolkata"} {
		zone, err := parse.Zone(name)
		must(t, err)
		var known offsets
		for _, year := range []int{1969, 2011, 2040} {
			for wall := time.Date(year, 1, 1, 0, 15, 0, 0, time.UTC); wall.Year() == year; wall = wall.Add(time.Hour) {
				r := reading{marks: local}
				r.is(moment, meaning{number: float64(wall.Unix()), precision: fractional})
				if got, want := r.utc(0, zone, &known), parse.FromWall(wall, zone); !got.Equal(want) {
					t.Fatalf("%v in %s is %v, want %v", wall, name, got, want)
				}
			}
		}
	}
}

func TestALateRowChangesTheRowsAboveIt(t *testing.T) {
	const rows = 1500
	padding := strings.Repeat("x", 2*batchBytes/rows)
	for _, c := range []struct{ name, early, late, first, last string }{
		{"text", "1.50", "soon", "'1.50'", "'soon'"},
		{"fraction", "7", "7.5", "7", "7.5"},
		{"comma", "1.234", `"1,5"`, "1234", "1.5"},
		{"day first", "01.02.2024", "01.13.2024", "'2024-01-02'", "'2024-01-13'"},
		{"time", "2024-01-02", "2024-01-02T03:04:05.5Z", "'2024-01-02T00:00:00.000Z'", "'2024-01-02T03:04:05.500Z'"},
		{"first value", "", "7", "NULL", "7"},
		{"first value below spaces", " ", "7", "NULL", "7"},
		{"first text below spaces", " ", "a", "' '", "'a'"},
		{"first value below none", "n/a", "true", "NULL", "1"},
		{"digits", "0.5", "0.12345678901234567890123", "0.5 NULL", `0.12345678901234568 '{"v":"0.12345678901234567890123"}'`},
	} {
		t.Run(c.name, func(t *testing.T) {
			content := "words,v\n" + strings.Repeat(padding+","+c.early+"\n", rows) + padding + "," + c.late + "\n"
			table, said := imported(t, content, Options{HeaderRow: 1})
			_, got, _ := strings.Cut(strings.ReplaceAll(table, fmt.Sprintf("'%s' ", padding), ""), ": ")
			if got != strings.Repeat(c.first+" / ", rows)+c.last {
				t.Errorf("got %.50s … %s\n%s", got, got[max(len(got)-90, 0):], said)
			}
		})
	}
}
