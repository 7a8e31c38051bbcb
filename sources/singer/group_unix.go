//go:build unix

package singer

import (
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// startGroup starts a tap so that cancelling it reaches its children too. end kills those that are left.
func startGroup(log *slog.Logger, cmd *exec.Cmd) (end func(), err error) {
	signalAll := func(signal syscall.Signal) error { return syscall.Kill(-cmd.Process.Pid, signal) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return signalAll(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss := ifKilled(log, `kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"`, strconv.Itoa(cmd.Process.Pid))
	return func() {
		_ = signalAll(syscall.SIGKILL)
		dismiss()
	}, nil
}

func removeIfKilled(log *slog.Logger, dir string) (dismiss func()) {
	return ifKilled(log, `rm -rf -- "$1"`, dir)
}

// ifKilled has a shell run the script if this process ends before dismiss is called. The shell
// waits on a pipe that only we hold, in a group of its own so that it outlives ours.
func ifKilled(log *slog.Logger, script, argument string) (dismiss func()) {
	cmd := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; "+script, "sh", argument) //nolint:noctx // It must outlive every context.
	cmd.Env, cmd.SysProcAttr = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	_, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Debug("nothing will clear up after a kill", "error", err)
		return func() {}
	}
	return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}
