package importer

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// bookParts are the insides of a workbook's parts.
type bookParts struct{ rows, texts, styles, moreSheets string }

func (p bookParts) zipped(t *testing.T, method uint16) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, part := range [][2]string{
		{"xl/workbook.xml", `<workbook><sheets><sheet name="S" id="1"/>` + p.moreSheets + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", `<rels><rel Id="1" Target="s.xml"/><rel Type="x/sharedStrings" Target="t.xml"/><rel Type="x/styles" Target="f.xml"/></rels>`},
		{"xl/s.xml", "<worksheet><sheetData>" + p.rows + "</sheetData></worksheet>"},
		{"xl/t.xml", "<sst>" + p.texts + "</sst>"},
		{"xl/f.xml", "<styleSheet>" + p.styles + "</styleSheet>"},
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: part[0], Method: method})
		must(t, err)
		_, err = w.Write([]byte(part[1]))
		must(t, err)
	}
	must(t, archive.Close())
	return content.String()
}

const (
	nameCell  = `<c t="str"><v>a</v></c>`
	headerRow = "<row>" + nameCell + "</row>"
)

func TestSmallFilesThatWouldCostMuchAreRefused(t *testing.T) {
	enginetest.Slow(t)
	repeat, none := strings.Repeat, Options{}
	book := func(p bookParts) string { return p.zipped(t, zip.Deflate) }
	shared := func(rows, length int) string {
		return book(bookParts{rows: headerRow + repeat(`<row><c t="s"><v>0</v></c></row>`, rows), texts: "<si><t>" + repeat("7", length) + "</t></si>"})
	}
	check(t, []fileCase{
		{"repeated text", shared(10_000, 1<<20), none, "", "expands past the limit"},
		{"Excel's longest text", shared(2, 32767), none, "a: '" + repeat("7", 32767) + "' / '" + repeat("7", 32767) + "'", ""},
		{"long text", shared(1, 5<<20), none, "", "for one cell"},
		{"far-off blanks", book(bookParts{rows: repeat(`<row><c r="XFD1" t="str"><v> </v></c></row>`, 10_000)}), none, "", "expands past the limit"},
		{"one far-off cell", book(bookParts{rows: headerRow + `<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`}), Options{HeaderRow: 1}, "a column_16384: NULL 1", ""},
		{"far-off row", book(bookParts{rows: headerRow + `<row r="9223372036854775807"/>` + headerRow}), none, "", "4000000 rows"},
		{"short rows of a wide sheet", book(bookParts{rows: "<row>" + repeat(nameCell, 2000) + "</row>" + repeat(headerRow, 20_000)}), none, "", "expands past the limit"},
		{"short rows of a wide text", repeat("a,", 1999) + "a\n" + repeat("x\n", 20_000), Options{PadRows: true, HeaderRow: 1}, "", "expands past the limit"},
		{"nesting", book(bookParts{rows: repeat("<c>", 100)}), none, "", "64 levels"},
		{"sheets", book(bookParts{moreSheets: repeat(`<sheet id="1"/>`, maxSheets)}), none, "", "10000 sheets"},
		{"formats", book(bookParts{styles: "<cellXfs>" + repeat("<xf/>", maxFormats+1) + "</cellXfs>"}), none, "", "cell formats"},
		{"long format", book(bookParts{styles: `<numFmt formatCode="` + repeat("0", 3000) + `"/>`}), none, "", "for a number format"},
		{"long name", repeat("a", maxNameBytes+1) + "\n1\n", none, "", "header of column 1"},
		{"endless line", repeat(",", 20_000), none, "", "16384 fields"},
	})
}

func TestAPartIsRefusedByItsSizeBeforeItIsUnpacked(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "part", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	must(t, err)
	must(t, archive.Close())
	a, err := openArchive(bytes.NewReader(content.Bytes()), int64(content.Len()))
	must(t, err)
	if err := a.walk(t.Context(), "part", maxPartBytes, nil); err == nil || !strings.Contains(err.Error(), "expands past the limit") {
		t.Errorf("got %v", err)
	}
}
