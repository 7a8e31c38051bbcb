package ui

import (
	"os"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"
)

// fromWindowsConsole makes what a Windows console reports like what a terminal would.
func fromWindowsConsole(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		// It reports the size of its buffer, which can be thousands of lines.
		if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
			return tea.WindowSizeMsg{Width: width, Height: height}
		}
	case tea.KeyMsg:
		if msg.Type != tea.KeyRunes || len(msg.Runes) != 1 {
			break
		}
		r := msg.Runes[0]
		if r == 0 {
			return nil // Ctrl, alt or caps lock by itself.
		}
		// AltGr, with which many keyboards type @ and /, comes as alt.
		msg.Alt = msg.Alt && r <= unicode.MaxASCII && unicode.IsLetter(r)
		return msg
	}
	return msg
}
