package cli_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"tapdeck/sync/enginetest"
)

// withTypes has a table that `_columns` describes, behind a view that renames its columns.
func withTypes(t *testing.T) *desk {
	d := synced(t)
	d.alterByHand("CREATE TABLE things (ok INTEGER, n INTEGER, code TEXT, at TEXT, odd TEXT)",
		"INSERT INTO things VALUES (1, 1, '2026-01-31', '2026-01-31T08:00:00.250Z', '2026-01-31'), (0, 0, NULL, NULL, 'soon')",
		`INSERT INTO _columns (table_name, column_name, source_name, type) SELECT 'things', key, key, value
			FROM json_each('{"ok":"boolean","n":"integer","code":"text","at":"time_ms","odd":"date"}')`,
		"CREATE VIEW swapped AS SELECT ok AS n, n AS ok, code, at, odd FROM things")
	return d
}

const typedRows = "SELECT *, date(at) AS d, datetime(at) AS t FROM swapped WHERE n REGEXP '.' ORDER BY 1 DESC"

func TestParquetHasTimesAndBooleans(t *testing.T) {
	d := withTypes(t)
	const timestamp = "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)"
	const want = "BOOLEAN INT(64,true) STRING " + timestamp + " STRING DATE " + timestamp + " [true 1 2026-01-31 1769846400250000 2026-01-31 20484 1769846400000000] soon"
	enginetest.WantWords(t, d.run("query", typedRows, "--output", d.path("out.parquet")).succeeds().errors, `"soon"`)
	content, _ := os.ReadFile(d.path("out.parquet"))
	reader, rows, got := parquet.NewReader(strings.NewReader(string(content))), make([]parquet.Row, 2), ""
	for _, field := range reader.Schema().Fields() {
		got += field.Type().String() + " "
	}
	if n, err := reader.ReadRows(rows); n != 2 {
		t.Fatal(n, err)
	}
	got += fmt.Sprintf("%s %s", []parquet.Value(rows[0]), rows[1][4])
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestACSVStartsWithAByteOrderMarkIfAsked(t *testing.T) {
	d := synced(t)
	d.run("query", "SELECT 'Zoë' AS name, 1 AS n", "--bom", "--output", d.path("out.csv")).succeeds()
	if content, _ := os.ReadFile(d.path("out.csv")); string(content) != "\ufeffname,\"n\"\nZoë,1\n" {
		t.Errorf("wrote %q", content)
	}
	d.run("query", "SELECT 1", "--bom", "--format", "jsonl").fails(2, "only for CSV")
}

// sheetOf gives each cell as it is shown, after a ' if it is text.
func (d *desk) sheetOf(query string) (book *excelize.File, rows [][]string) {
	d.t.Helper()
	d.run("query", query, "--output", d.path("out.xlsx")).succeeds()
	book, err := excelize.OpenFile(d.path("out.xlsx"))
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _ = book.Close() })
	rows, _ = book.GetRows("Sheet1")
	for y, row := range rows {
		for x := range row {
			name, _ := excelize.CoordinatesToCellName(x+1, y+1)
			if kind, _ := book.GetCellType("Sheet1", name); kind == excelize.CellTypeInlineString {
				row[x] = "'" + row[x]
			}
		}
	}
	return book, rows
}

func TestExcelGetsTypesAndKeepsText(t *testing.T) {
	d := withTypes(t)
	book, rows := d.sheetOf(typedRows)
	const want = "[['n 'ok 'code 'at 'odd 'd 't] [TRUE 1 '2026-01-31 2026-01-31 08:00:00.000 2026-01-31 2026-01-31 2026-01-31 08:00:00] [FALSE 0   'soon]]"
	if fmt.Sprint(rows) != want {
		t.Errorf("got\n%v\nwant\n%s", rows, want)
	}
	// excelize shows no fraction of a second. 46053 is 2026-01-31.
	raw, _ := book.GetCellValue("Sheet1", "D2", excelize.Options{RawCellValue: true})
	if serial, _ := strconv.ParseFloat(raw, 64); math.Round((serial-46053)*86400e3) != 8*3600e3+250 {
		t.Errorf("the time is %s", raw)
	}
	panes, _ := book.GetPanes("Sheet1")
	id, _ := book.GetCellStyle("Sheet1", "G1")
	if style, _ := book.GetStyle(id); !panes.Freeze || panes.YSplit != 1 || !style.Font.Bold {
		t.Errorf("the header has %+v and %+v", panes, style.Font)
	}

	for value, want := range map[string]string{
		"999999999999999": "999999999999999", "-1000000000000001": "'-1000000000000001", "-0.5": "-0.5", "9e999": "'9.0e+999",
		"'007'": "'007", "'=1+1'": "'=1+1", "' <a> & '": "' <a> & ", "'1899-12-31'": "'1899-12-31", "x'ff00'": "'ff00",
		"'_x000D_x000A_ _x005F_'": "'_x000D_x000A_ _x005F_", "'_x0041' || char(1, 13, 10, 27, 127, 65535)": "'_x0041\x01\r\n\x1b\x7f\uffff",
		"printf('%.32767c', '請')": "'" + strings.Repeat("請", 32767),
	} {
		if _, rows := d.sheetOf("SELECT " + value + " AS v"); !slices.Equal(rows[1], []string{want}) {
			t.Errorf("%s gave %.60q, want %.60q", value, rows[1], want)
		}
	}
}

func TestExcelsLimitsLeaveNoFile(t *testing.T) {
	d := synced(t)
	for query, words := range map[string]string{
		"WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 1048576) SELECT i FROM n": "1,048,576 rows",
		"SELECT printf('%.32768c', 'x') AS body":                                                `"body" takes 32,768 characters in row 2`,
		"SELECT printf('%.16384c', '😀')":                                                        "32,767",
	} {
		refused := d.run("query", query, "--output", d.path("out.xlsx"))
		refused.fails(2, words)
		enginetest.WantWords(t, refused.errors, "CSV")
	}
	if files, _ := filepath.Glob(d.path("*out*")); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

func TestMarkdownEscapesMarkup(t *testing.T) {
	d := synced(t)
	for query, want := range map[string]string{
		`SELECT -1 AS lead_id, 'a\|b' || char(13, 10, 27) || '<i>*_x_*[y](z)&amp;' AS "a|b", NULL AS c`: "| lead_id | a\\|b | c |\n| ---: | --- | --- |\n" +
			`| -1 | a\\\|b<br>␛\<i\>\*\_x\_\*\[y\](z)\&amp; |  |` + "\n",
		"SELECT 1 AS n WHERE 0": "| n |\n| --- |\n",
	} {
		d.run("query", query, "--output", d.path("out.md")).succeeds()
		if got, _ := os.ReadFile(d.path("out.md")); string(got) != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
