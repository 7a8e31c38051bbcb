package importer

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// imported gives the columns and the rows as SQL literals, then the notes; or else the refusal.
func imported(t *testing.T, content string, options Options) (table, said string) {
	t.Helper()
	dir := t.TempDir()
	file, path := filepath.Join(dir, "My List.csv"), filepath.Join(dir, "a.db")
	must(t, os.WriteFile(file, []byte(content), 0o600))
	result, err := File(t.Context(), path, file, options)
	if err != nil {
		if left, _ := os.ReadDir(dir); len(left) != 1 {
			t.Errorf("a refusal left %v", left)
		}
		return "", err.Error()
	}
	var names, quoted []string
	for _, c := range result.Columns {
		names, quoted = append(names, c.Name), append(quoted, fmt.Sprintf("quote(%q)", c.Name))
	}
	db, err := sql.Open("sqlite3", path)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	must(t, db.QueryRow("SELECT coalesce(group_concat("+strings.Join(quoted, "||' '||")+", ' / '), '') FROM my_list").Scan(&table))
	return strings.Join(names, " ") + ": " + table, strings.Join(result.Notes, "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fileCase struct {
	name, content string
	options       Options
	// table is empty for a refusal. said is a part of it, or of the notes.
	table, said string
}

func check(t *testing.T, cases []fileCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if table, said := imported(t, c.content, c.options); table != c.table || !strings.Contains(said, c.said) {
				t.Errorf("got  %s\n     %s\nwant %s\n     %s", table, said, c.table, c.said)
			}
		})
	}
}

func TestLayouts(t *testing.T) {
	const plain = "a b: 1 'x' / 2 'y'"
	none := Options{}
	check(t, []fileCase{
		{"BOM and CRLF", "\ufeffA,B\r\n1,x\r\n2,y", none, plain, ""},
		{"CR and tabs", "a\tb\r1\tx\r2\ty\r", none, plain, ""},
		{"UTF-16", "\xff\xfea\x00\n\x00\xe9\x00", none, "a: 'é'", ""},
		{"other encoding", "a\nb\n\xe9\n", none, "", "line 3 of My List.csv is not UTF-8"},
		{"named encoding", "a\n\xe9\n", Options{Encoding: "windows-1252"}, "a: 'é'", ""},
		{"wrongly named encoding", "a\nb\n\xe9\n", Options{Encoding: "utf-8"}, "", "line 3 of My List.csv is not"},
		{"bytes outside the encoding", "a\n\x81\x20\n", Options{Encoding: "shift_jis"}, "", "line 2 of My List.csv is not shift_jis"},
		{"UTF-16 cut short", "\xff\xfea\x00\n\x00b\x00c", none, "a: 'b\ufffd'", "line 2 has \ufffd"},
		{"remarks beside a list", "firm,\nAcme,\nBeta,call\nCore,\nDyn,won\n", none, "", "--header-row 1 or --header-row 3"},
		{"two titles", "Report,\nMarch,\na,b\nu,v\nw,x\n", none, "a b: 'u' 'v' / 'w' 'x'", "title"},
		{"stray quotes", "a\tb\n1\t\"x\n2\ty\n3\t5\"\n", none, "a b: 1 'x\n2\ty\n3\t5'", "line 2 holds what look like further rows"},
		{"SQLite's own names", "_rowid_,rowid\n0,5000\n", none, "rowid rowid_2: 0 5000", ""},
		{"sep line", "sep=:\r\na:b\r\n1:x\r\n2:y\r\n", none, plain, ""},
		{"title", "Report, final\n\na;b\n1;x\n;\n2;y\n", none, plain, `skipped line 1, "Report, final"`},
		{"title and one row", "Report\na,b\n1,x\n", none, "a b: 1 'x'", "title"},
		{"padded title", "Report,,,\na,b,,\n1,x,,\n2,y,,\n", none, plain, "title"},
		{"title above sparse rows", "Report,,\na,b,c\n1,,\n2,,\n", none, "a b c: 1 NULL NULL / 2 NULL NULL", "title"},
		{"given header", "p,q\na,b\n1,x\n2,y\n", Options{HeaderRow: 2}, plain, "above the header"},
		{"no header", "1,x\n2,y\n", none, "", "--no-header"},
		{"no header, said", "1,x\n", Options{NoHeader: true}, "column_1 column_2: 1 'x'", ""},
		{"only a header", "a,b\n", none, "a b: ", ""},
		{"names", ",A,a,a_2,firstName\n1,2,3,4,5\n", none, "column_1 a a_3 a_2 first_name: 1 2 3 4 5", "a_3"},
		{"last header empty", "name,\nann,x\nbob,y\n", none, "", "--header-row 1 or --header-row 2"},
		{"last header empty above data", "name,\nann,1\nbob,2\n", none, "name column_2: 'ann' 1 / 'bob' 2", "no header"},
		{"spaces", "a, b\n1, x\n2, \"y\"\n", none, plain, "space"},
		{"quotes", "a,b,c\n\"x\r\n\"\"y\"\"\",5\" disk,=\"007\"\n", none, "a b c: 'x\r\n\"y\"' '5\" disk' '007'", ""},
		{"open quote", "a,b\n1,\"x\n2,y\n", none, "", "line 2"},
		{"long row", "a,b\n1,\"x\ny\"\n2,y,z\n", none, "", "line 4 of My List.csv has 3 fields"},
		{"long rows", "a,b\nu,v,w,x\nu,v,w,y\n", none, "", "line 2 of My List.csv has 4 fields"},
		{"short row", "a,b\n1,x\n2\n", none, "", "--pad-rows"},
		{"padded row", "a,b\n1,x\n2\n", Options{PadRows: true}, "a b: 1 'x' / 2 NULL", "padded 1 row"},
		{"footer", "a,b\n1,x\n2,y\nTotal\n", Options{SkipFooter: 1}, plain, "1 row at the end"},
		{"one column with commas", "name\nDoe, Jane\nRoe, Al\n", none, "", "--delimiter"},
		{"empty", "\n\n", none, "", "is empty"},
		{"xls", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", none, "", ".xls"},
		{"huge row", "a\n\"" + strings.Repeat("x", maxRowBytes), none, "", "16 MiB"},
	})
}

func TestTypes(t *testing.T) {
	none := Options{}
	check(t, []fileCase{
		{"codes", "a,b,c,d,e\n007,12345678901234567890,+4930123,12E3,12345678901234567.0\n8,1,2,3,4\n", none,
			"a b c d e: '007' '12345678901234567890' '+4930123' '12E3' '12345678901234567.0' / '8' '1' '2' '3' '4'", ""},
		{"long fractions", "a;b\n-1.234.567,123456789012345678;x\n9,5;y\n;z\n", none,
			`a b _extra: -1234567.123456789 'x' '{"a":"-1234567.123456789012345678"}' / 9.5 'y' NULL / NULL 'z' NULL`, "_extra ->> 'a'"},
		{"addresses", "a\n192.168.100.200\n", none, "a: '192.168.100.200'", ""},
		{"numbers", "a,b,c\n999999999999999,\"-1,234.5\",TRUE\n0,,false\n", none, "a b c: 999999999999999 -1234.5 1 / 0 NULL 0", ""},
		{"decimal commas", "a;b\n1.234,5;1.234\n2,25;7\n", none, "a b: 1234.5 1234 / 2.25 7", "as in a"},
		{"two meanings", "a;b\nx;1.234\n", none, "", `"1.234" in column b (line 2) is ambiguous`},
		{"settled", "a;b\nx;1.234\n", Options{Decimal: "comma"}, "a b: 'x' 1234", ""},
		{"usual meaning", "a,b\nx,1.234\n", none, "a b: 'x' 1.234", "--decimal comma"},
		{"two dates", "a\n01/02/2024\n", none, "", "--dates dmy"},
		{"settled dates", "a\n01/02/2024\n", Options{Dates: "mdy"}, "a: '2024-01-02'", ""},
		{"dates that show their order", "a\n01/02/2024\n13/02/2024\n", none, "a: '2024-02-01' / '2024-02-13'", ""},
		{"dotted dates", "a,b\n01.02.2024,1/31/2024\n", none, "a b: '2024-02-01' '2024-01-31'", ""},
		{"dotted dates, month first", "a\n01.02.2024\n", Options{Dates: "mdy"}, "a: '2024-01-02'", ""},
		{"no such day", "a\n2024-02-28\n2024-02-30\n", none, "a: '2024-02-28' / '2024-02-30'", "line 3"},
		{"times", "a\n2024-01-02T03:04:05.5+02:00\n2024-01-02 1:00 PM\n", none, "a: '2024-01-02T01:04:05.500Z' / '2024-01-02T13:00:00.000Z'", "as UTC"},
		{"local times", "a,b\n2024-07-01 12:00,2024-07-01\n", Options{Timezone: "Europe/Berlin"}, "a b: '2024-07-01T10:00:00Z' '2024-07-01'", ""},
		{"late text", "a,b\n1.50,1\nsoon,2\n", none, "a b: '1.50' 1 / 'soon' 2", "--null"},
		{"null and text", "a,b\n1.50,1.10\nN/A,2\n", Options{Null: []string{"N/A"}, Text: []string{"b"}}, "a b: 1.5 '1.10' / NULL '2'", ""},
	})
}

func TestWorkbooks(t *testing.T) {
	// book has a header "a", and one value below it.
	book := func(value any, format string, more func(*excelize.File) error) string {
		f := excelize.NewFile()
		must(t, f.SetCellValue("Sheet1", "B2", "a"))
		must(t, f.SetCellValue("Sheet1", "B3", value))
		style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(t, err)
		must(t, f.SetCellStyle("Sheet1", "B3", "B3", style))
		if more != nil {
			must(t, more(f))
		}
		content, err := f.WriteToBuffer()
		must(t, err)
		return content.String()
	}
	from1904 := func(f *excelize.File) error {
		return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
	}
	formula := func(f *excelize.File) error { return f.SetCellFormula("Sheet1", "B3", "1+1") }
	second := func(f *excelize.File) error {
		_, _ = f.NewSheet("Other")
		return f.SetSheetCol("Other", "A1", &[]string{"b", "x"})
	}
	none := Options{}
	check(t, []fileCase{
		{"rounded", book(1.234, `0.0 "days"`, nil), none, "a: 1.234", ""},
		{"padded", book(501, "00000", nil), none, "a: '00501'", ""},
		{"text", book("007", "@", nil), none, "a: '007'", ""},
		{"boolean", book(true, "General", nil), none, "a: 1", ""},
		{"date", book(45293, "dd/mm/yy", nil), none, "a: '2024-01-02'", ""},
		{"time", book(45293.75, "mmm yyyy", nil), none, "a: '2024-01-02T18:00:00Z'", ""},
		{"duration", book(1.5, "[h]:mm", nil), none, "a: 129600", "seconds"},
		{"long duration", book(400, "[h]:mm", nil), none, "a: 34560000", "seconds"},
		{"time shown without its date", book(45293.75, "h:mm", nil), none, "a: '2024-01-02T18:00:00Z'", ""},
		{"1904", book(43831, "yyyy-mm-dd", from1904), none, "a: '2024-01-02'", ""},
		{"saved formula", book(2, "0", formula), none, "a: 2", ""},
		{"unsaved formula", book(nil, "0", formula), none, "", "B3 has no saved result"},
		{"sheets", book(1, "0", second), none, "", `"Sheet1", "Other"; choose one with --sheet`},
		{"chosen sheet", book(1, "0", second), Options{Sheet: "other"}, "b: 'x'", ""},
		{"cut short", book(1, "0", nil)[:900], none, "", "damaged"},
	})
}
