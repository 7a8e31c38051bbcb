package ui_test

import (
	"strings"
	"testing"

	"tapdeck/sync/enginetest"

	tea "github.com/charmbracelet/bubbletea"
)

func TestAFilterOfDatesTakesNothingElseForOne(t *testing.T) {
	enginetest.Slow(t)
	const mixed = `VALUES ('5'), ('50'), ('New'), ('2026-03-01T10:00:00Z')`
	const times = `VALUES ('2026-01-31T10:00:00Z'), ('2026-02-01T09:00:30Z')`
	s := exploring(t)
	for _, c := range [][3]string{
		{mixed, "= 5", "5"}, {mixed, "= 'New'", "New"}, {mixed, `= "5"`, "5"}, {mixed, "> '5'", "50"}, {mixed, "> 5", "50"}, {mixed, "= New", "New"}, {mixed, ">= 2026-03-01", "2026-03-01T10:00:00Z"}, {mixed, "!= 2026-03-01", "5 50 New"},
		{times, "= 2026-02", "2026-02-01T09:00:30Z"}, {times, "<= 1/31/2026", "2026-01-31T10:00:00Z"}, {times, "= 2026-02-01 9:00", "2026-02-01T09:00:30Z"},
	} {
		if got := s.run(c[0]).press("/", c[1], "enter").exported(); got != "column1 "+c[2] {
			t.Errorf("%s keeps %s, want %s", c[1], got, c[2])
		}
	}
	s.run(times).press("/", ">= 02/01/2026", "enter").wantWords("ambiguous").press("esc")
	s.run("SELECT id > 9 AS big FROM marketo_leads").press("/", "= true", "enter").wantWords("holds 1 for true", "big = 1")
	s.run("SELECT id > 9 AS big FROM marketo_leads").press("/", "= 'true'", "enter").wantWords("holds 1 for true", "big = 1")
}

func TestPastedSQLIsKeptWhole(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e")
	paste := func(text string) { s.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true}) }
	paste("SELECT hex('a\tb\rc') AS h" + strings.Repeat("\r-- a long query", 11_000) + "\r, 7 AS last")
	paste(strings.Repeat(" ", 1<<20))
	if got := s.wantWords("Not pasted").press("enter").exported(); got != "h,last 6109620A63,7" {
		t.Error(got)
	}
}

func TestTheEditorsKeysKeepLettersWhole(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e", "SELECT 'é日x' one two")
	for _, key := range []tea.KeyType{tea.KeyCtrlW, tea.KeyLeft, tea.KeyCtrlW, tea.KeyLeft, tea.KeyLeft, tea.KeyLeft, tea.KeyBackspace, tea.KeyCtrlE} {
		s.Update(tea.KeyMsg{Type: key})
	}
	s.press("n", "enter")
	if got := s.exported(); got != "n éx" {
		t.Error(got)
	}
}
