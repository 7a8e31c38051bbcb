package importer

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"tapdeck/internal/problem"
	"tapdeck/internal/scratch"
)

// survives takes a file as far as its values. It must be refused in words, or give all of its rows under names that differ.
func survives(t *testing.T, input *os.File, options Options) {
	spooled, err := scratch.File("")
	must(t, err)
	defer func() { _ = spooled.Close() }()
	in := &intake{spool: &spool{File: spooled}}
	j, filled := &job{Options: options, zone: time.UTC}, int64(0)
	table, err := j.readTable(t.Context(), func(yield func(record, error) bool) {
		for r, err := range j.records(t.Context(), input) {
			if r.extent() > 0 {
				filled++
			}
			if !yield(r, err) {
				return
			}
		}
	}, in)
	var columns []*column
	if err == nil {
		columns, err = j.settle(in.columns)
	}
	if err != nil {
		if _, explained := errors.AsType[*problem.Problem](err); !explained {
			t.Fatalf("unexplained: %v", err)
		}
		return
	}
	taken := map[string]bool{}
	for _, c := range columns {
		if c.name == "" || taken[c.name] {
			t.Fatalf("a column is called %q", c.name)
		}
		taken[c.name] = true
	}
	left := filled - table.footer.headers.rows - table.footer.skipped.rows - table.footer.totals.skipped.rows
	if !options.NoHeader {
		left--
	}
	for _, note := range j.notes {
		if strings.HasPrefix(note, "skipped ") && strings.Contains(note, ", as a title; if it") {
			left--
		}
	}
	read := &contents{job: j, spool: *in.spool, rows: table.rows, columns: columns}
	convert := newConverter(columns)
	for r, err := range read.spooled(t.Context()) {
		must(t, err)
		var values valueList
		convert.readAndPut(&values, r.Cells)
		left--
		for _, v := range values {
			number, _ := v.(float64)
			if text, _ := v.(string); math.IsNaN(number) || math.IsInf(number, 0) || !utf8.ValidString(text) {
				t.Fatalf("a value is %#v", v)
			}
		}
	}
	if left != 0 {
		t.Fatalf("%d rows are neither imported nor noted: %q", left, j.notes)
	}
}

// fileOf gives a function that puts its content in one file, again and again.
func fileOf(f *testing.F) func(*testing.T, string) *os.File {
	path := filepath.Join(f.TempDir(), "input")
	return func(t *testing.T, content string) *os.File {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		input, err := os.Open(path)
		must(t, err)
		t.Cleanup(func() { _ = input.Close() })
		return input
	}
}

// FuzzText imports any text. It also writes the text's pieces with encoding/csv, and must read the same ones back.
func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\n1,\"x\n\"\"y\"\"\"\r\n2,=\"007\"", "sep=;\nTitle\n\na;b\n1.234,5;01.02.2024\n", "\xff\xfea\x00\n\x00\xe9\x00",
		"a\tb\r2024-01-02T03:04:05.5+02:00\ttrue\r", "a, a\n0.12345678901234567890, 1e+5\n",
	} {
		f.Add(seed, false)
	}
	file := fileOf(f)
	f.Fuzz(func(t *testing.T, text string, loose bool) {
		survives(t, file(t, text), Options{NoHeader: loose, PadRows: loose})
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") || len(text) >= maxFields {
			return
		}
		want, written := [][]string{{"a"}, strings.Split(text, "|"), {"z"}}, new(bytes.Buffer)
		must(t, csv.NewWriter(written).WriteAll(want))
		var got [][]string
		j := &job{Options: Options{Delimiter: ","}}
		must(t, j.readText(written, func(r record) bool {
			got = append(got, textsOf(r))
			return true
		}))
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func textsOf(r record) (texts []string) {
	for _, c := range r.Cells {
		texts = append(texts, c.Text)
	}
	return texts
}

// FuzzWorkbook changes the XML and not the zip, whose checksums would stop nearly every change.
// A last row, which follows whatever the others hold, must arrive unless the workbook is refused.
func FuzzWorkbook(f *testing.F) {
	f.Add(headerRow+`<row r="3" hidden="1"><c r="A3" t="s"><v>0</v></c><c r="C3" t="b"><v>1</v></c></row>`, `<si><r><t>x_x000D_</t></r></si>`, "")
	f.Add(headerRow+`<row><c s="1"><f>1</f><v>45293.75</v></c><c><v>1E-3</v></c></row>`, "", `<numFmt numFmtId="164" formatCode="[h]:mm"/><cellXfs><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs>`)
	f.Add(`<row><c t="inlineStr"><is><t>a</t></is></c></row><row><c><v>501</v></c></row><mergeCell/>`, "", `<numFmt numFmtId="9" formatCode="00-000"/><cellXfs><xf numFmtId="9"/></cellXfs>`)
	file := fileOf(f)
	f.Fuzz(func(t *testing.T, rows, texts, styles string) {
		input := file(t, bookParts{rows: rows + `<row><c t="str"><v>last</v></c></row>`, texts: texts, styles: styles}.zipped(t, zip.Store))
		survives(t, input, Options{})
		var last record
		err := new(job).readWorkbook(t.Context(), input, func(r record) bool {
			if r.Line <= last.Line {
				t.Fatalf("row %d follows row %d", r.Line, last.Line)
			}
			last = r
			return true
		})
		if err == nil && xml.Unmarshal([]byte("<a>"+rows+"</a>"), new(struct{})) == nil && !slices.Equal(textsOf(last), []string{"last"}) {
			t.Fatalf("the last row is %+v", last)
		}
	})
}
