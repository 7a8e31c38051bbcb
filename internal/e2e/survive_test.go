//go:build unix

package e2e_test

import (
	"bufio"
	"database/sql"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestSIGTERMAndAClosedTerminalLoseNothing(t *testing.T) {
	t.Parallel()
	v := startVendors(t)
	if code := interruptAfter(t, v.dir, 40, 0, syscall.SIGTERM, "sync"); code != 130 {
		t.Errorf("SIGTERM gave exit %d", code)
	}
	v.wantSound(v.path())
	app := startOnTerminal(t, v.dir)
	app.await("marketo_activities", "%")
	must(t, errors.Join(app.tty.Close(), app.pty.Close()))
	_ = app.cmd.Wait()
	if app.cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("a closed terminal gave %s", app.cmd.ProcessState)
	}
	v.wantRecovery()
}

func wantLastWords(t *testing.T, cmd *exec.Cmd, words ...string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	enginetest.WantWords(t, lines[len(lines)-1], append(words, "CRITICAL")...)
	if cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %s", cmd.ProcessState)
	}
}

// A limit on the size of files stands in for a full disk, which takes privileges to make.
func TestNoRoomLosesNothing(t *testing.T) {
	t.Parallel()
	v := startVendors(t)
	limited := command(t, v.dir)
	limited.Path, limited.Args = "/bin/sh", []string{"sh", "-c", `ulimit -f 5000; exec "$0" sync`, binary}
	wantLastWords(t, limited, "free space")
	v.wantSound(v.path())
	v.wantRecovery()
}

func TestAFileLockedByAnotherProgramIsNamed(t *testing.T) {
	t.Parallel()
	v := startVendors(t)
	cmd := command(t, v.dir, "sync")
	log, err := cmd.StderrPipe()
	must(t, errors.Join(err, cmd.Start()))
	lines := bufio.NewScanner(log)
	for range 40 {
		lines.Scan()
	}
	other, err := sql.Open("sqlite3", v.path()+"?_txlock=immediate&_busy_timeout=60000")
	must(t, err)
	lock, err := other.BeginTx(t.Context(), nil)
	must(t, err)
	var last string
	for lines.Scan() {
		last = lines.Text()
	}
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(last, "locked by another program") {
		t.Errorf("%s: %s", cmd.ProcessState, last)
	}
	must(t, errors.Join(lock.Rollback(), other.Close()))
	v.wantSound(v.path())
	v.wantRecovery()
}
