package ui_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/xuri/excelize/v2"

	"tapdeck/sync/enginetest"
)

func written(t *testing.T, name, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func previewing(t *testing.T, content string) *screen {
	t.Helper()
	enginetest.Slow(t)
	return exploringOurs(t).press("I", written(t, "List.csv", content), "enter")
}

// choose picks an item of the menu on show.
func (s *screen) choose(label string) *screen {
	s.tb.Helper()
	if view := s.View(); strings.Contains(view, " --") {
		s.tb.Errorf("a flag is named:\n%s", view)
	}
	s.press("home")
	for range 20 {
		if strings.Contains(ansi.Strip(s.View()), "▸ "+label) {
			return s.press("enter")
		}
		s.press("down")
	}
	s.tb.Fatalf("no choice %q:\n%s", label, s.View())
	return s
}

func (s *screen) wantImported(rows string) {
	s.tb.Helper()
	if got := s.press("enter").wantWords("Imported").press("enter").exported(); got != rows {
		s.tb.Errorf("imported %s, want %s", got, rows)
	}
}

func TestImportAsksBeforeItReplacesATable(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t)
	load := func(content string) *screen {
		return s.press("I", written(t, "Sales Targets.csv", content), "enter", "enter")
	}
	load("Region,Goal\nnorth,5\n").wantWords("Imported 1 row into sales_targets", "goal")
	load("Region,Goal\nsouth,6\n").wantWords("Replace the table sales_targets?").press("n", "esc", "enter").wantWords("north").press("esc")
	load("Region,Goal\nsouth,6\n").press("y", "enter").wantWords("south").press("esc")
	load("Region,Goal\nwest,7\n\"east").wantWords("line 3").press("esc", "esc", "enter").wantWords("south")
}

func TestImportStoresWhatItShowedThoughTheFileChanges(t *testing.T) {
	enginetest.Slow(t)
	file := written(t, "List.csv", "Code,Due\n007,31.01.2024\n")
	s := exploringOurs(t).press("I", file, "enter").wantWords("Import into list", "1 row", "code", "text", "date", "007", "2024-01-31")
	s.press("t").choose("integer").press("n", "ctrl+u", "_mine", "enter", "enter").wantWords("kept for tapdeck's own use").press("n", "ctrl+u", "mine", "enter")
	if err := os.WriteFile(file, []byte("other\nx\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.wantWords("Import into mine").wantImported("code,due 7,2024-01-31")
}

func TestImportTypesGoByEveryRow(t *testing.T) {
	rows := strings.Repeat("a,5\n", 300)
	s := previewing(t, "name,seats\n"+rows+"b,many\n"+rows).wantWords("601 rows")
	s.press("right", "t").choose("integer").wantWords(`"many" on line 302`, "601 rows")
	s.press("o").choose("lines to leave out").press("302", "enter").wantWords("600 rows", "integer", "line 302")
	s.press("u").wantWords("601 rows").press("esc").wantWords("cancelled")
	if got := s.run("SELECT count(*) AS made FROM sqlite_schema WHERE name = 'list'").exported(); got != "made 0" {
		t.Errorf("after esc: %s", got)
	}
}

func TestImportTakesAnotherHeaderAndLeavesRowsOut(t *testing.T) {
	s := previewing(t, "a,b\nname,town\nann,Rome\nbob,Oslo\ncy,Bern\n").wantWords("header: a │ b", "4 rows")
	s.press("H").wantWords("column_1", "5 rows").press("down", "H").wantWords("left out: a │ b", "3 rows")
	s.press("down", "x", "down", "x").wantWords("left out: ann", "left out: bob", "1 row").press("up", "x").wantImported("name,town ann,Rome cy,Bern")
}

func TestImportAsksWhatTheCommandRefuses(t *testing.T) {
	s := previewing(t, "Caf\xe9;Due;At\n1.234;01/02/2024;2024-06-01 12:00\n").wantWords("not UTF-8")
	s.choose("encoding: windows-1252").wantWords("ambiguous").choose("decimal mark: comma").choose("order in dates: day first")
	s.wantWords("“time zone”").press("o").choose("time zone").choose("another").press("Nowhere", "enter").wantWords("not a time zone")
	s.press("o").choose("time zone").choose("another").press("Europe/Berlin", "enter").wantImported("café,due,at 1234,2024-02-01,2024-06-01T10:00:00Z")
}

func TestImportOffersEachWayToReadDurationsAndZones(t *testing.T) {
	s := previewing(t, "Duration,At\n1:30,2024-06-01 12:00 IST\n").wantWords("hours or minutes", "the type m:ss (t)", "read duration as h:mm")
	s.choose("read duration as m:ss").choose("time zone: Europe/Dublin").wantImported("duration,at 90,2024-06-01T11:00:00Z")
}

func TestImportAsksAboutADoubtfulTotal(t *testing.T) {
	s := previewing(t, "a,n\nx,10\ny,20\nTotal,31\n").wantWords("could be a total")
	s.choose("totals: skip").wantImported("a,n x,10 y,20")
}

func TestImportOffersTheSheets(t *testing.T) {
	enginetest.Slow(t)
	book, file := excelize.NewFile(), filepath.Join(t.TempDir(), "book.xlsx")
	for _, name := range []string{"Sheet1", "Q2 plan"} {
		_, _ = book.NewSheet(name)
		_ = book.SetSheetCol(name, "A1", &[]string{"origin", name})
	}
	if err := book.SaveAs(file); err != nil {
		t.Fatal(err)
	}
	s := exploringOurs(t).press("I", file, "enter").choose("sheet: Sheet1").wantWords("1 row")
	s.press("o").choose("sheet").choose("Q2 plan").wantImported("origin Q2 plan")
}

func TestImportScrollsAWideFileAndKeepsItsTextFromTheTerminal(t *testing.T) {
	var header, values []string
	for i := range 60 {
		header, values = append(header, fmt.Sprint("field", i)), append(values, fmt.Sprint("\x1b]0;名\a", i))
	}
	s := previewing(t, strings.Join(header, ",")+"\n"+strings.Join(values, ",")+"\n")
	for _, size := range [][2]int{{80, 24}, {160, 50}} {
		view := s.sized(size[0], size[1]).press("0").wantWords("field0", "›").press("$").wantWords("▾field59", "column 60 of 60").View()
		if strings.Contains(view, "\x1b]") || strings.Contains(view, "\a") {
			t.Errorf("control characters reach the terminal: %q", view)
		}
	}
}

func TestImportShowsOurOwnExportUnchanged(t *testing.T) {
	enginetest.Slow(t)
	file := filepath.Join(t.TempDir(), "ours.csv")
	s := exploringOurs(t).run("SELECT '+4930' AS phone, '12' AS code").press("x", "ctrl+u", file, "enter", "esc", "I", file, "enter")
	s.wantWords("1 row", "+4930  ").press("enter").wantWords("Imported")
	if got := s.run("SELECT length(phone) AS n, code = '12' AND typeof(code) = 'text' AS same FROM ours").exported(); !strings.HasSuffix(got, " 5,1") {
		t.Errorf("imported %s", got)
	}
}
