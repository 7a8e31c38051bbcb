package ui_test

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/sync/enginetest"
)

func TestTheEditorMendsAPasteOrMarksItsOddCharacter(t *testing.T) {
	enginetest.Slow(t)
	s := exploring(t).press("e")
	paste := func(text string) { s.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true}) }
	paste("```sql\rSELECT\u00a02 × 3 AS n, ‘a’ AS t\r```")
	if got := s.press("enter").exported(); got != "n,t 6,a" {
		t.Error(got)
	}
	s.press("e").Update(tea.KeyMsg{Type: tea.KeyCtrlL})
	paste("SELECT 1,\r2 “x”")
	s.press("enter").wantWords("U+201C", "^ line 2, column 3")
}
