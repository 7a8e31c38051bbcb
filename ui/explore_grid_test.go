package ui_test

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// clickText clicks on the last place at which the screen has the text.
func (s *screen) clickText(text string) *screen {
	s.tb.Helper()
	view := ansi.Strip(s.View())
	at := strings.LastIndex(view, text)
	if at < 0 {
		s.tb.Fatalf("no %q to click on:\n%s", text, view)
	}
	before := strings.Split(view[:at], "\n")
	_, command := s.Update(tea.MouseMsg{X: ansi.StringWidth(before[len(before)-1]), Y: len(before) - 1, Button: tea.MouseButtonLeft, Action: tea.MouseActionPress})
	s.finish(command)
	return s
}

// wantInARow takes any run of spaces for one.
func (s *screen) wantInARow(texts ...string) *screen {
	s.tb.Helper()
	enginetest.WantWords(s.tb, strings.Join(strings.Fields(ansi.Strip(s.View())), " "), texts...)
	return s
}

func (s *screen) wantNoneOf(texts ...string) *screen {
	s.tb.Helper()
	for _, text := range texts {
		if strings.Contains(s.View(), text) {
			s.tb.Errorf("%q is on screen:\n%s", text, s.View())
		}
	}
	return s
}

func TestNamesAndFiguresComeBeforeIDsOnScreenOnly(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t, `CREATE TABLE polls AS SELECT 'g-0123456789abcdefghijklmnopqr' AS guide_id, 'p-0123456789abcdefghijklmnopqr' AS poll_id,
		25.0 / 114 AS open_rate, 150 AS hourly_rate, 500.0 / 17 AS score, 'Survey' AS guide_name`).press("enter")
	s.wantInARow("▾guide_name score open_rate hourly_rate guide_id", "▸ Survey 29.4 21.9% 150 g-0")
	s.press("$").wantInARow("guide_name ‹", "▸ Survey │", "p-0123456789abcdefghijklmnopqr", "column 6 of 6")
	if got := s.exported(); !strings.HasPrefix(got, "guide_id,poll_id,open_rate,hourly_rate,score,guide_name g-0") || !strings.Contains(got, ",0.21929824561403508,") {
		t.Errorf("exported %s", got)
	}
	s.press("0ll")
	for filter, want := range map[string]string{"> 20%": "row 1 of 1", "21.9%": "row 1 of 1", "> 0.2192": "row 1 of 1", ">= 22%": "No rows", "!= 21.9%": "No rows"} {
		s.press("/", filter, "enter").wantWords(want).press("esc")
	}
	s.run("SELECT * FROM (SELECT 1 AS id, '2026-01-01' AS created, 'a@b.io' AS email)").wantInARow("▾email created id")
	s.run("SELECT 7 AS lead_id, 'Ann' AS name").wantInARow("▾lead_id name").press("s").wantInARow("▾↑lead_id name")
}

func TestTheCatalogFoldsWhatIsSeldomWanted(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t, "CREATE TABLE goals AS SELECT 5 AS goal", "CREATE TABLE my_names (name)",
		"CREATE VIEW pendo_nps AS\n-- A score.\nSELECT 1", "CREATE VIEW pendo_page_names AS\n-- Names.\nSELECT 1", "CREATE VIEW marketo_activities_open_email AS SELECT 1",
		`INSERT INTO _views (table_name, view_name, sql) VALUES ('pendo:model', 'pendo_nps', ''), ('pendo:model', 'pendo_page_names', ''),
			('marketo_activities', 'marketo_activities_open_email', '')`)
	s.wantInARow("- Models (1) ▸ pendo_nps", "- Tables and views (2) goals", "my_names", "+ Activities by type (1) + Inner views of models (1) + tapdeck's own")
	s.wantNoneOf("page_names", "open_email", "_bookmarks")
	s.press("h").wantInARow("▸ + Models (1) - Tables").clickText("Inner views").wantWords("pendo_page_names")
	s.press("/", "open_em", "enter").wantInARow("▸ marketo_activities_open_email").press("esc").wantInARow("▸ + Activities by type")
	s.clickText("ROWS").wantInARow("↑ROWS", "my_names table 0 1 goals")
	s.clickText("goals").wantInARow("▸ goals").clickText("goals  ").wantInARow("▾goal ▸ 5")
}

func TestClicksSelectSortAndOpenInTheGrid(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t).run("SELECT column1 AS who, column2 AS n FROM (VALUES ('Ann', 30), ('Bob', 10), ('Cy', 20))")
	s.clickText("n \n").wantInARow("▾↑n ▸ Bob 10 Cy 20 Ann 30")
	s.clickText("Cy ").wantInARow("▾who", "▸ Cy").clickText("Cy ").wantWords("Row 2").press("esc")
	s.clickText("SELECT").wantNoneOf("s sort").clickText("Bob  ").wantInARow("▸ Bob", "s sort")
}

func TestAPivotSumsAndDrillsDown(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t, "CREATE TABLE deals (closed TEXT, region TEXT, amount, win_rate)", `INSERT INTO deals VALUES
		('2026-01-05T10:00:00Z', 'it''s', 10, 0.5), ('2026-01-31T10:00:00Z', 'it''s', 5, 0.5), ('2026-01-06T10:00:00Z', NULL, 1, 0.5),
		('2026-04-01T10:00:00Z', 'tax_rate', 1, 0.5), (NULL, '', 7, 0.5)`).press("enter")
	pivot := func(down, across, sums string) *screen {
		return s.press("P", "ctrl+u", down, "enter", across, "enter", sums, "enter")
	}
	if got := s.press("P", "enter", "reg", "enter", "amount", "enter").wantNoneOf("100.0%").exported(); got != "month,sum_amount,(empty),it's,tax_rate,∅ 2026-01,16,,15,,1 2026-04,1,,,1, ,7,7,,," {
		t.Errorf("exported %s", got)
	}
	s.press("enter").wantWords("row 1 of 3").press("esc", "lll", "enter").wantWords("row 1 of 2").press("esc", "$", "enter").wantWords("row 1 of 1", "01-06").press("esc", "esc")
	for down, want := range map[string]string{
		"closed by week": "week,rows,sum_amount 2026-01-05,2,11 2026-01-26,1,5 2026-03-30,1,1 ,1,7", "closed by quarter": "quarter,rows,sum_amount 2026-Q1,3,16 2026-Q2,1,1 ,1,7",
	} {
		if got := pivot(down, "", "amount").exported(); got != want {
			t.Errorf("%s gives %s", down, got)
		}
		s.press("j", "enter").wantWords("row 1 of 1").press("esc", "esc")
	}
	pivot("region", "", "win_rate").wantWords("does not add up").press("ctrl+u", "region", "enter").wantWords("holds text").press("esc")
	s.run("WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT 'all' AS kind, i % 60 AS part FROM n")
	if got := pivot("kind", "part", "").exported(); !strings.HasSuffix(got, "(other) all,3000,"+strings.Repeat("50,", 50)+"500") {
		t.Errorf("exported %s", got)
	}
	s.press("$", "enter").wantWords("row 1 of 500")
	enginetest.Query(t, s.options.Database, "CREATE TABLE pendo_events AS SELECT 'Mon' AS day, 'ann' AS visitor_id")
	s.run("SELECT day, count(DISTINCT visitor_id) AS visitors FROM pendo_events GROUP BY 1")
	pivot("day", "", "visitors").wantWords("count people twice")
}

func TestASavedQueryMayHaveAnyName(t *testing.T) {
	enginetest.Slow(t)
	s := exploringOurs(t).run("SELECT 1").press("w", "Été: Ann's 50% / week", "enter").wantWords(`'@Été: Ann'\''s 50% / week'`)
	s.run("SELECT 2").press("w", "été: ann's 50% / week", "enter", "y")
	if saved, err := query.SavedQueries(s.options.Database); len(saved) != 1 || saved[0].SQL != "SELECT 2" || err != nil {
		t.Errorf("saved %v, %v", saved, err)
	}
	s.press("esc", "d", "y").wantNoneOf("Saved queries")
}
