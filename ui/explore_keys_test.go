package ui_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func (s *screen) run(query string) *screen { return s.press("e", "ctrl+l", query, "enter") }

func (s *screen) wantWords(words ...string) *screen {
	s.tb.Helper()
	enginetest.WantWords(s.tb, s.View(), words...)
	return s
}

// exported is the whole result as CSV, on one line.
func (s *screen) exported() string {
	s.tb.Helper()
	file := filepath.Join(s.tb.TempDir(), "result.csv")
	s.press("x", "ctrl+u", file, "enter")
	written, err := os.ReadFile(file)
	if err != nil {
		s.tb.Fatalf("%v\n%s", err, s.View())
	}
	// Quotes that only say that a value is text are left out.
	bare := regexp.MustCompile(`"([^",\n]+)"`).ReplaceAllString(string(written), "$1")
	return strings.Join(strings.Fields(bare), " ")
}

// exploringOurs opens the Explore view on a file that tapdeck made.
func exploringOurs(t *testing.T, statements ...string) *screen {
	t.Helper()
	s := newScreen(t, 1)
	db, err := storage.Open(s.options.Database)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range statements {
		enginetest.Query(t, s.options.Database, statement)
	}
	s.patient = true
	return s.press("4")
}

func TestSortAndFilterTakeTheWholeResult(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("j", "enter", "$ss").wantWords("↓id", " 15000\n")
	s.press("/", "<= 9", "enter").wantWords("marketo_leads › id <= 9", "row 1 of 3", "▸ 2026-01-01T03:")
	s.press("esc").wantWords("▸ 2026-07-28T08:").press("s").wantWords("▸ 2026-01-01T01:")
	s.run("SELECT b.id, l.id, -b.id FROM best b, marketo_leads l WHERE l.id = 3 AND b.id < 5800; -- all").press("lls")
	s.wantWords("id_2", "↑-b.id", "row 1 of")
}

func TestAFilterTakesWhatIsTypedAsAValue(t *testing.T) {
	enginetest.Slow(t)
	const mixed = `VALUES (9), (10), ('11'), ('007'), ('O''Neil'), ('5%'), ('Émile'), (''), (NULL)`
	const times = `VALUES ('2026-01-01T10:00:00Z'), ('2026-01-02T09:00:00Z'), ('2026-01-02T11:00:00Z')`
	s := exploring(t)
	for _, c := range [][3]string{
		{mixed, "o'n", "O'Neil"}, {mixed, "%", "5%"}, {mixed, "éMI", "Émile"}, {mixed, "1", "10 11"},
		{mixed, "' OR 1 --", ""}, {mixed, "> 0 OR 1", "11 007 O'Neil 5% Émile"}, {mixed, ">9", "10 11"},
		{mixed, "=11", "11"}, {mixed, "= 007", "007"}, {mixed, "=7", ""}, {mixed, "=", `"" ""`}, {"VALUES (1), (2), (NULL)", "!=1", `2 ""`},
		{times, "<= 2026-01-01", "2026-01-01T10:00:00Z"}, {times, "> 2026-01-02 10:00", "2026-01-02T11:00:00Z"},
	} {
		if got := s.run(c[0]).press("/", c[1], "enter").exported(); got != strings.TrimSpace("column1 "+c[2]) {
			t.Errorf("%s keeps %s, want %s", c[1], got, c[2])
		}
	}
}

func TestEachCountDrillsDownToAsManyRowsAndBack(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).run(`SELECT column1 FROM (VALUES (NULL), (1), ('1'), (0.1 + 0.2), (x'ff'), ('it''s' || char(0, 10)))
		JOIN (SELECT 1 FROM marketo_leads LIMIT 7)`).press("f")
	for range 6 {
		s.press("enter").wantWords("row 1 of 7 ").press("esc").wantWords("16.7", "of 6 ").press("j")
	}
	s.press("esc").wantWords("row 1 of 42")
	s.run("SELECT note FROM marketo_leads WHERE id > 3").press("f").wantWords("2500", "2499").press("ls", "b", "enter", "G").wantWords("row 2,499 of 2,499")
}

func TestTabCompletesTablesAndTheirColumns(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e", "SELECT * FROM lea").wantWords("marketo_leads")
	s.press("tab", " l JOIN be", "tab", " AS b ON b.", "tab", " = l.i", "tab", " WHERE sc", "tab", " > 44", "enter")
	s.wantWords("FROM marketo_leads l JOIN best AS b ON b.id = l.id WHERE score > 44", "row 1 of")
	s.press("e", "ctrl+l", "SELECT 'sc", "tab").wantWords("SELECT 'sc", "e edit")
}

func TestUpAndDownFollowTheRowsOnScreen(t *testing.T) {
	enginetest.Slow(t)
	long := strings.Repeat("請求書 ", 14)
	s := exploring(t).press("e", "ab", "ctrl+j", long, "ctrl+j", "c", "up", "1", "up", "2", "up", "3", "down", "down", "down", "4")
	s.wantWords("ab3", "請求2書", "請1求書", "c4")
}

func TestCopySendsACellOrARowToTheTerminal(t *testing.T) {
	enginetest.Slow(t)
	terminal, err := os.Create(filepath.Join(t.TempDir(), "terminal"))
	if err != nil {
		t.Fatal(err)
	}
	s := exploring(t).run("SELECT '=1' || char(27), -2, NULL, 'a' || char(9) || 'b'")
	stdout := os.Stdout
	os.Stdout = terminal
	s.press("yY").run("SELECT hex(zeroblob(40000))").press("y")
	os.Stdout = stdout
	_ = terminal.Close()
	s.wantWords("too much")
	if sent, _ := os.ReadFile(terminal.Name()); string(sent) != ansi.SetSystemClipboard("=1␛")+ansi.SetSystemClipboard("'=1␛\t-2\t\t\"a\tb\"") {
		t.Errorf("sent %q", sent)
	}
}

func TestAnyRowLeadsToItsPersonsTimeline(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t, "CREATE TABLE marketo_leads AS SELECT 3 AS id", "CREATE TABLE people_timeline (email, time, source, what, lead_id, visitor_id)",
		`INSERT INTO people_timeline VALUES ('ann@a.io', '1', 'marketo', 'opened', 3, NULL), ('ann@a.io', '2', 'pendo', 'visited', NULL, '7'),
			('bob@a.io', '3', 'emea', 'clicked', 3, NULL), (NULL, '4', 'pendo', 'browsed', NULL, 'o''x')`)
	for _, query := range []string{"SELECT id FROM marketo_leads", "SELECT 7 AS visitor_id", "SELECT 1, 'Ann@a.io'", "SELECT 9 AS lead_id, 'ann@a.io' AS email"} {
		s.run(query).press("t").wantWords("Timeline of", "opened", "visited", "row 1 of 2").press("esc").wantWords(query)
	}
	s.run("SELECT 'o''x' AS visitor_id").press("t").wantWords("Timeline of visitor o'x", "browsed", "row 1 of 1")
	s.run("SELECT 3 AS id").press("t").wantWords("This row has no")
}

func TestTheCatalogDefinesModelsAndSaysWhatTheyLack(t *testing.T) {
	s := exploringOurs(t, "CREATE VIEW pendo_nps AS\n-- Promoters less\n-- detractors.\nSELECT 3.4 AS score -- not this",
		`INSERT INTO _memory VALUES ('marketo', '_missing_models', '{"marketo_fills":["marketo_forms"],"marketo_history":["marketo_leads"]}')`)
	s.wantWords("not made", "needs marketo_forms; switch it on").press("j").wantWords("waits for the first rows of marketo_leads")
	s.press("j").wantWords("Promoters less detractors.").press("enter").wantWords("3.4")
}

func TestASavedQueryAsksForItsParameters(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t).press("e", "-- :step = 100", "ctrl+j", "SELECT :n + :step AS total, typeof(:n);", "enter").wantWords("Value of :n")
	s.press("5", "enter").wantWords("n = 5", "105", "integer").press("s").wantWords("105")
	if got := s.press("p", "enter", "1", "enter").exported(); got != "total,typeof(:n) 6,integer" {
		t.Errorf("exported %s", got)
	}
	s.press("w", "sums", "enter").wantWords("@sums").run("SELECT 1").press("w", "SUMS", "enter").wantWords("Replace").press("n")
	s.press("esc").wantWords("@sums", "saved").press("enter", "7", "enter").wantWords("107").press("esc", "d", "y")
	if saved, err := query.SavedQueries(s.options.Database); len(saved) != 0 || err != nil {
		t.Errorf("still saved: %v, %v", saved, err)
	}
}
