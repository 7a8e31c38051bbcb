package dashboard_test

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"tapdeck/internal/recipes"
	"tapdeck/storage/dashboard"
	"tapdeck/sync/enginetest"
)

func savedWorkbook(t *testing.T, r dashboard.Request) (book *excelize.File, part func(name string) string) {
	t.Helper()
	r.Output = filepath.Join(filepath.Dir(r.Output), "out.xlsx")
	if _, err := dashboard.Save(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenFile(r.Output)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(r.Output)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = book.Close(), archive.Close() })
	return book, func(name string) string {
		content, err := fs.ReadFile(archive, name)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
}

// sheetText has a line for each row, as Excel shows it.
func sheetText(t *testing.T, book *excelize.File, sheet string, options ...excelize.Options) string {
	t.Helper()
	rows, err := book.GetRows(sheet, options...)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, "|") + "\n")
	}
	return text.String()
}

func TestAWorkbookHasFormattedFiguresAndChartsOfThem(t *testing.T) {
	sales := salesRecipe
	sales.Title = "Sales"
	book, part := savedWorkbook(t, pageRequest(t, sales))
	enginetest.WantWords(t, sheetText(t, book, "Sales"), "December 2026 (UTC) · Complete", "What was sold.", "November 2026",
		"\nUnits|7,800|3,900|+100.0%\n", "\nLarge rate|91.7%|83.3%|+8.3 pts\n", "\n"+markup+"|1,200|100.0%|1,000,000,000.00|", "\nShop 1|100|0.0%|")
	enginetest.WantWords(t, sheetText(t, book, "Sales", excelize.Options{RawCellValue: true}), "\nUnits|7800|3900|", "\nLarge rate|0.916666666666667")
	enginetest.WantWords(t, part("xl/worksheets/sheet1.xml"), "<drawing ")

	for name, want := range map[string][]string{
		"xl/charts/chart1.xml": {"barChart", "Units", "Units", markup, "Shop 3", "1,200", "300"},
		"xl/charts/chart2.xml": {"lineChart", "Units", "Units", "2026-12-01", "2026-12-31", "100", ""},
	} {
		chart := part(name)
		got := []string{regexp.MustCompile(`(bar|line)Chart`).FindString(chart)}
		for _, cell := range regexp.MustCompile(`\$[A-Z]+\$\d+`).FindAllString(chart, -1) {
			value, _ := book.GetCellValue("Sales", strings.ReplaceAll(cell, "$", ""))
			got = append(got, value)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s draws %q, want %q", name, got, want)
		}
	}
}

func TestAWorkbookKeepsTextAsTextAndGivesEachAnswerASheet(t *testing.T) {
	const odd = "-- dashboard\n" + `SELECT '=1+1' AS "=2+2", '007' AS zip, 9007199254740993 AS n, 1234567 AS lead_id, 'a' || char(27) || '_x0041_' AS raw, NULL AS none`
	long := strings.Repeat("😀", 20)
	book, part := savedWorkbook(t, pageRequest(t,
		recipes.Recipe{Title: "Broken", SQL: "-- dashboard\nSELECT nope"}, recipes.Recipe{Title: "'a/b: [c]?", SQL: odd},
		recipes.Recipe{Title: "A B C", SQL: odd}, recipes.Recipe{Title: "History", SQL: odd},
		recipes.Recipe{Title: long, SQL: odd}, recipes.Recipe{Title: long, SQL: odd}, recipes.Recipe{Title: "*", SQL: odd}))
	want := []string{"a b c", "A B C 2", "History 2", long[:4*15], long[:4*14] + " 2", "Answer", "Broken"}
	if got := book.GetSheetList(); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	enginetest.WantWords(t, sheetText(t, book, "a b c"), "not limited to the period", "\n=2+2|Zip|", "\n=1+1|007|9007199254740993|1234567|")
	enginetest.WantWords(t, sheetText(t, book, "Broken"), "could not be worked out", "nope")
	sheet := part("xl/worksheets/sheet1.xml")
	enginetest.WantWords(t, sheet, "a_x001B__x005F_x0041_")
	if strings.Contains(sheet, "<f>") {
		t.Errorf("a cell is a formula: %s", sheet)
	}
}

func TestAWorkbookHasNoFiguresOfAPeriodThatWasNotFetched(t *testing.T) {
	sales := salesRecipe
	sales.Title = "Sales"
	r := pageRequest(t, sales)
	enginetest.Exec(t, r.File.Path, `CREATE TABLE _bookmarks (stream, source, state); INSERT INTO _bookmarks VALUES ('sales', 'shop', '{"kind": "windowed"}')`)
	book, _ := savedWorkbook(t, r)
	if text := sheetText(t, book, "Sales"); !strings.Contains(text, "not fetched") || strings.Contains(text, "Units") {
		t.Error(text)
	}
}
