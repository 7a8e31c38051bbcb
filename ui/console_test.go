package ui

import (
	"fmt"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func TestAWindowsConsolesKeysAreLikeATerminals(t *testing.T) {
	for r, want := range map[rune]string{0: "<nil>", '@': "@", 'ł': "ł", 'b': "alt+b"} {
		if got := fmt.Sprint(fromWindowsConsole(nil, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: true})); got != want {
			t.Errorf("%q with alt is %s, want %s", r, got, want)
		}
	}
}
