//go:build unix

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"tapdeck/sync/enginetest"
)

func TestTheAppTakesTheTerminalBackAfterAStop(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "shop.db")
	must(t, os.WriteFile(file, nil, 0o600))
	enginetest.Query(t, file, "CREATE TABLE orders (id)")
	s := startOnTerminal(t, dir, file)
	s.await("orders")
	retaken := func() bool {
		_, after, _ := strings.Cut(s.drawn(), ansi.ResetModeAltScreenSaveCursor)
		return strings.Contains(after, ansi.SetModeMouseButtonEvent)
	}

	// No shell controls this job, so ctrl+z cannot stop it, and must not hang it.
	s.press("\x1a")
	enginetest.Eventually(t, "the screen is given up and taken again", retaken)

	// A shell puts the terminal in line mode while the job is stopped.
	s.press("")
	must(t, s.cmd.Process.Signal(syscall.SIGSTOP))
	must(t, term.Restore(int(s.tty.Fd()), s.before))
	must(t, s.cmd.Process.Signal(syscall.SIGCONT))
	enginetest.Eventually(t, "the screen is taken again", retaken)
	s.quit("q")
}
