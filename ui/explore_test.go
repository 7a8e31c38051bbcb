package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

// exploring opens the Explore view on a file with 5,000 leads, whose ids have holes.
func exploring(t *testing.T) *screen {
	t.Helper()
	s := newScreen(t, 1)
	enginetest.Query(t, s.options.Database, "CREATE TABLE marketo_leads (id INTEGER PRIMARY KEY, created_at TEXT, score NUMERIC, note TEXT, tags TEXT)")
	enginetest.Query(t, s.options.Database, `WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO marketo_leads
		SELECT 3 * i, strftime('%FT%TZ', '2026-01-01', i || ' hours'), iif(i % 9, i / 50 % 40 + i % 7, NULL), iif(i % 2, ?, NULL), '{"a":[1,"請求書"]}' FROM n`, hostile)
	enginetest.Query(t, s.options.Database, "CREATE VIEW best AS SELECT id FROM marketo_leads WHERE score > 40")
	s.patient, s.engine.snapshot.Streams[0].Rows = true, 5000
	return s.press("4")
}

func TestEachPartOfExplore(t *testing.T) {
	enginetest.Slow(t)
	for name, keys := range map[string][]string{
		"explore": {"j"}, "explore-grid": {"j", "enter", "$"}, "explore-row": {"j", "enter", "enter"}, "explore-column": {"j", "enter", "l", "i"},
		"explore-chart":     {"j", "enter", "l", "c", "++++"},
		"explore-series":    {"e", "SELECT date(created_at) AS day, min(score) AS least, max(score) AS most FROM marketo_leads WHERE id < 1500 GROUP BY 1", "enter", "c"},
		"explore-bars":      {"e", "SELECT column1 AS guide, column2 AS score FROM (VALUES ('Welcome', 62.5), ('請求書', -20), ('Tour', 0), (NULL, NULL))", "enter", "c"},
		"explore-frequency": {"j", "enter", "ll", "f"}, "explore-editor": {"e", "SELECT 'it''s', 1.5, :day -- why", "ctrl+j", "FROM marketo_leads l WHERE l.", "tab", "tab"},
		"explore-error": {"e", "SELECT 請求書 FROM best", "enter"},
	} {
		exploring(t).press(keys...).wantGolden(name)
	}
}

func TestAQueryWarnsOfGapsUnderAViewAndExportsWhole(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e", "SELECT b.id, l.id FROM best b JOIN marketo_leads l USING (id); -- all", "enter")
	enginetest.WantWords(t, s.View(), "marketo_leads lacks 50d of 90d")
	s.engine.snapshot.Streams = nil
	enginetest.WantWords(t, s.press("j").View(), "marketo_leads lacks 50d of 90d")
	file := filepath.Join(t.TempDir(), "all.csv")
	s.press("ctrl+l", "e", "ctrl+l", "SELECT id FROM marketo_leads", "enter", "x", "ctrl+u", file, "enter")
	written, err := os.ReadFile(file)
	if lines := strings.Count(string(written), "\n"); err != nil || lines != 5001 {
		t.Errorf("%d lines, %v", lines, err)
	}
	enginetest.WantWords(t, s.press("x", "ctrl+u", file, "enter").View(), "Replace ")

	s.Model = ui.New(t.Context(), s.options)
	enginetest.WantWords(t, s.sized(80, 24).press("4", "e", "up", "up").View(), "JOIN marketo_leads l")
}

func TestEscCancelsAnEndlessQuery(t *testing.T) {
	s := exploring(t).press("e", "WITH n(i) AS (VALUES (1) UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
	_, running := s.Update(tea.KeyMsg{Type: tea.KeyEnter})
	enginetest.WantWords(t, s.View(), "running; esc cancels")
	s.press("esc").finish(running)
	enginetest.WantWords(t, s.View(), "Cancelled")
}

func TestScrollingCrossesPagesWithoutASeam(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).sized(80, 50).press("j", "enter", "$G")
	enginetest.WantWords(t, s.View(), "row 5,000 of 5,000", "▸ 2026-07-28T08:", " 15000\n")
	for range 10 {
		s.press("pgup")
	}
	enginetest.WantWords(t, s.View(), "row 4,590 of 5,000", "▸ 2026-07-11T06:", " 13770\n")
}

func TestAChartHoldsItsLevelBetweenRowsAndTellsLargeValuesApart(t *testing.T) {
	view := exploring(t).press("e", "VALUES ('2026-01-01', 12000100), ('2026-01-01', 12000000), ('2026-01-10', 12000100), ('2026-01-10', 12000000)", "enter", "c", "+").View()
	enginetest.WantWords(t, view, "12000100 ┤", "12000000 ┤", "┤"+strings.Repeat("─", 60))
}

func TestOnlyEscStopsAnExport(t *testing.T) {
	enginetest.Slow(t)
	file := filepath.Join(t.TempDir(), "all.csv")
	s := exploring(t).press("j", "enter", "x", "ctrl+u", file)
	_, exporting := s.Update(tea.KeyMsg{Type: tea.KeyEnter})
	s.press("r", "i", "esc").finish(exporting)
	enginetest.WantWords(t, s.View(), "Wrote 5,000 rows")
}

func TestAChartShowsSeriesTogetherAndEachAlone(t *testing.T) {
	enginetest.Slow(t)
	const query = "SELECT column1 AS day, column2 AS type, column3 AS n FROM (VALUES " +
		"('2026-01-01', 'open', 900), ('2026-01-01', 'click', 10), ('2026-01-02', 'open', 700), ('2026-01-02', 'click', 30), (NULL, 'open', 1))"
	s := exploring(t).press("e", query, "enter", "c")
	enginetest.WantWords(t, s.View(), "● open  ○ click", "┤●", "0 ┤○", "number: 1 row.")
	enginetest.WantWords(t, s.press("s").View(), "open: n by day", "900 ┤", "700 ┤")
	if view := s.press("s").View(); !strings.Contains(view, "30 ┤") || strings.Contains(view, "share a time") {
		t.Errorf("want the clicks alone:\n%s", view)
	}
	enginetest.WantWords(t, s.press("s").View(), "● open  ○ click")
	s.run("SELECT date(created_at), id % 7 AS kind, count(*) FROM marketo_leads GROUP BY 1, 2, id % 2").press("c")
	enginetest.WantWords(t, s.View(), "Up to 2 rows share a time", "their mean", "largest 6 of 7")
}

func TestExploreExplainsQuotesAndMissingTables(t *testing.T) {
	enginetest.Slow(t)
	enginetest.WantWords(t, exploring(t).press("e", "SELECT * FROM marketo_forms", "enter").View(), "that stream is off")
	enginetest.WantWords(t, exploring(t).press("e", `SELECT "scor" FROM marketo_leads`, "enter").View(), "did you mean score?")
	enginetest.WantWords(t, exploring(t).press("e", "SELECT score FROM marketo_leads", "enter", "!").View(), "lacks 50d")
}
