//go:build unix

package e2e_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"tapdeck/sync/enginetest"
)

// binary is the real program, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return // Every test here builds and runs the program.
	}
	dir, err := os.MkdirTemp("", "tapdeck-test")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	install := exec.Command("go", "install", "tapdeck")
	install.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := install.CombinedOutput(); err != nil {
		panic(string(output))
	}
	binary = filepath.Join(dir, "tapdeck")
	m.Run()
}

// command prepares the program to run in dir, away from the user's own config.
func command(t testing.TB, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+dir, "TERM=xterm-256color")
	return cmd
}

// terminal is the program running on a pty of 80×24.
type terminal struct {
	t        testing.TB
	cmd      *exec.Cmd
	pty, tty *os.File
	before   *term.State

	mu     sync.Mutex
	output bytes.Buffer
}

func startOnTerminal(t testing.TB, dir string, args ...string) *terminal {
	t.Helper()
	s := &terminal{t: t, cmd: command(t, dir, args...)}
	var err error
	s.pty, s.tty, err = pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = s.pty.Close(), s.tty.Close() })
	must(t, pty.Setsize(s.pty, &pty.Winsize{Cols: 80, Rows: 24}))
	s.before, err = term.GetState(int(s.tty.Fd()))
	must(t, err)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = s.tty, s.tty, s.tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, s.cmd.Start())
	go func() { _, _ = io.Copy(s, s.pty) }()
	t.Cleanup(func() {
		if drawn := ansi.Strip(s.drawn()); t.Failed() {
			t.Log(drawn[max(len(drawn)-4000, 0):])
		}
	})
	return s
}

func (s *terminal) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(p)
}

func (s *terminal) drawn() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.String()
}

// press types keys, and forgets what was drawn before them.
func (s *terminal) press(keys string) {
	s.t.Helper()
	s.mu.Lock()
	s.output.Reset()
	s.mu.Unlock()
	_, err := s.pty.WriteString(keys)
	must(s.t, err)
}

// await returns once a line with all the words has been drawn.
func (s *terminal) await(words ...string) {
	s.t.Helper()
	enginetest.Eventually(s.t, "a line with "+strings.Join(words, " and "), func() bool {
	lines:
		for line := range strings.Lines(ansi.Strip(s.drawn())) {
			for _, word := range words {
				if !strings.Contains(line, word) {
					continue lines
				}
			}
			return true
		}
		return false
	})
}

// quit checks that the key ends the program cleanly and gives the terminal back.
func (s *terminal) quit(key string) {
	s.t.Helper()
	s.press(key)
	// A quit that waited for a stalled request would hang.
	overdue := time.AfterFunc(time.Minute, func() { _ = s.cmd.Process.Kill() })
	defer overdue.Stop()
	must(s.t, s.cmd.Wait())
	enginetest.Eventually(s.t, "the screen and cursor are restored", func() bool {
		return strings.Contains(s.drawn(), ansi.ResetModeAltScreenSaveCursor) && strings.Contains(s.drawn(), ansi.ShowCursor)
	})
	after, err := term.GetState(int(s.tty.Fd()))
	must(s.t, err)
	if *after != *s.before {
		s.t.Error("the terminal was left in raw mode")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
