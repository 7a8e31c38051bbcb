package ui

import (
	"io"

	tea "github.com/charmbracelet/bubbletea"
)

// withoutTerminal restores the terminal, calls do, and takes it back. Bubble Tea forgets the mouse meanwhile.
func withoutTerminal(do func()) tea.Cmd {
	return tea.Exec(interlude(do), func(error) tea.Msg { return tea.EnableMouseCellMotion() })
}

// interlude is a function as a tea.ExecCommand.
type interlude func()

func (i interlude) Run() error {
	i()
	return nil
}

func (interlude) SetStdin(io.Reader)  {}
func (interlude) SetStdout(io.Writer) {}
func (interlude) SetStderr(io.Writer) {}
