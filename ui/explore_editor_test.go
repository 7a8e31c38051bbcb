package ui_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

func (s *screen) control(keys ...tea.KeyType) *screen {
	for _, key := range keys {
		s.Update(tea.KeyMsg{Type: key})
	}
	return s
}

// firstLineOfSQL is what follows the editor's rule.
func (s *screen) firstLineOfSQL() string {
	lines := strings.Split(s.View(), "\n")
	return strings.TrimSpace(lines[1+slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, " SQL ") })])
}

func TestUndoGoesBackAWordAtATimeAndRedoForward(t *testing.T) {
	s := exploring(t).press("e", "SELECT 12 AS 請求書", "ctrl+l")
	for i, step := range []struct {
		key  tea.KeyType
		want string
	}{
		{tea.KeyCtrlZ, "SELECT 12 AS 請求書"}, {tea.KeyCtrlZ, "SELECT 12 AS"}, {tea.KeyCtrlUnderscore, "SELECT 12"}, {tea.KeyCtrlY, "SELECT 12 AS"},
		{tea.KeyBackspace, "SELECT 12 A"}, {tea.KeyBackspace, "SELECT 12"}, {tea.KeyCtrlY, "SELECT 12"}, {tea.KeyCtrlZ, "SELECT 12 AS"},
	} {
		if got := s.control(step.key).firstLineOfSQL(); got != step.want {
			t.Fatalf("step %d: got %q, want %q", i, got, step.want)
		}
	}
}

func TestADraftOutlivesAQuitAndBrowsingUntilItIsRun(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e", "SELECT 41 + ")
	reopened := func() *screen {
		s.Model = ui.New(t.Context(), s.options)
		return s.sized(80, 24).press("4")
	}
	if got := reopened().press("enter", "esc", "e").firstLineOfSQL(); got != "SELECT 41 +" {
		t.Fatalf("got %q", got)
	}
	s.press("1", "enter").wantWords("42")
	if got := reopened().press("e").firstLineOfSQL(); got != "SELECT …" {
		t.Errorf("got %q", got)
	}
}

func TestAMistakeIsMarkedWhereItIs(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t)
	for query, want := range map[string]string{
		"SELECT id, score,, note FROM marketo_leads":                "^ line 1, column 18",
		"SELECT '請求書' AS scor,\n  l.scor FROM marketo_leads l":      "^^^^^^ line 2, column 3",
		"SELECT id FROM during('best') WHERE nope(id)":              "^^^^ line 1, column 37",
		"SELECT id FROM marketo_leeds":                              "^^^^^^^^^^^^^ line 1, column 16",
		`SELECT "scor" FROM marketo_leads`:                          "^^^^^^ line 1, column 8",
		"SELECT id FROM best WHERE":                                 "^ line 1, column 26",
		"SELECT 'open FROM best":                                    "^^^^^^^^^^^^^^^ line 1, column 8",
		"SELECT" + strings.Repeat("\n1,", 40) + "\n2 2 2\n, 3\n, 4": "^ line 42, column 3",
	} {
		if view := s.run(query).View(); !strings.Contains(view, " "+want) {
			t.Errorf("want %s in\n%s", want, view)
		}
		if view := s.press("x").View(); strings.Contains(view, "^") {
			t.Errorf("the mark outlived an edit:\n%s", view)
		}
		s.press("esc")
	}
}

// chartLine is what is drawn beside a label.
func (s *screen) chartLine(label string) string {
	s.tb.Helper()
	found := regexp.MustCompile(`(?m)^ +` + label + ` ┤(.*)$`).FindStringSubmatch(s.View())
	if found == nil {
		s.tb.Fatalf("no label %s in\n%s", label, s.View())
	}
	return found[1]
}

func TestAChartDrawsAFetchedDateWithoutRowsAsZero(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t)
	enginetest.Exec(t, s.options.Database, `CREATE TABLE visits (day, seconds);
		INSERT INTO visits VALUES ('2026-01-01', 83), ('2026-01-02', 97), ('2026-01-04', 91), ('2026-01-10', 88);
		CREATE TABLE _bookmarks (stream, source, state)`)
	const sums = "SELECT day, sum(seconds) AS n FROM visits GROUP BY 1"
	zeros := func() int { return strings.Count(s.run(sums).press("c").chartLine("0"), "─") }
	if got := zeros(); got < 40 || strings.Contains(s.View(), "░") {
		t.Errorf("want 6 days of 9 at 0, and no band:\n%s", s.View())
	}
	s.press("+").wantWords("░ min and max of 7")

	enginetest.Exec(t, s.options.Database, `INSERT INTO _bookmarks VALUES ('visits', 'web', '{"kind": "windowed",
		"provisional": [{"from": "2026-01-01T00:00:00Z", "to": "2026-01-05T12:00:00Z"}, {"from": "2026-01-10T00:00:00Z", "to": "2026-01-11T00:00:00Z"}]}')`)
	if got := zeros(); got < 5 || got > 8 {
		t.Errorf("want only January 3 at 0:\n%s", s.View())
	}
	s.wantWords("not fetched are left blank")

	for _, query := range []string{
		"SELECT day, round(avg(seconds), 1) AS n FROM visits GROUP BY 1", "SELECT day, sum(seconds) OVER (ORDER BY day) n FROM visits",
		"SELECT day, seconds * 0.01 AS open_rate FROM visits", sums + " ORDER BY 2 DESC LIMIT 3",
		"VALUES ('2026-01-05', 80), ('2026-01-12', 90)", "VALUES ('2026-01', 80), ('2026-02', 90)",
	} {
		if view := s.run(query).press("c").View(); !strings.Contains(view, "┤") || strings.Contains(view, "no rows: 0") {
			t.Errorf("want no day at 0:\n%s", view)
		}
	}
	s.run("VALUES ('2026-01', 80), ('2026-03', 90)").press("c").wantWords("no rows: 0")
}
