//go:build unix

package ui

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// suspend hands the terminal to the shell until fg. tea.Suspend would wait for ever where no shell controls the job.
func suspend() tea.Cmd {
	return withoutTerminal(func() {
		const untilStopped = 100 * time.Millisecond
		_ = syscall.Kill(0, syscall.SIGTSTP)
		time.Sleep(untilStopped)
	})
}

// retakeTerminal sets the terminal up again whenever the process goes on after a stop, whoever stopped it.
func retakeTerminal(ctx context.Context, program *tea.Program) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	for {
		select {
		case <-continued:
			program.Send(withoutTerminal(func() {})())
		case <-ctx.Done():
			return
		}
	}
}
