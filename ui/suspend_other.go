//go:build !unix

package ui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"
)

// Windows has no job control.

func suspend() tea.Cmd { return nil }

func retakeTerminal(context.Context, *tea.Program) {}
