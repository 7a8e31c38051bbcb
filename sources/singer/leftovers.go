package singer

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// The scripts that clear up after a killed tapdeck. $1 is a process group, or a folder.
const (
	endGroup     = `kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"`
	removeFolder = `rm -rf -- "$1"`
)

const folderPrefix, stateName = "tapdeck-handover-", "state.json"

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

// makeFolder makes the folder for a tap's catalog and state. They need real paths, since
// launchers and containers do not pass descriptors on. It is locked while it is in use.
func makeFolder(log *slog.Logger) (dir string, remove func(), err error) {
	removeAbandoned()
	if dir, err = os.MkdirTemp("", folderPrefix); err != nil {
		return "", nil, err
	}
	dismiss := ifKilled(log, removeFolder, dir)
	unlock, _ := lockFolder(dir) // Where nothing can be locked, nothing counts as abandoned either.
	return dir, func() {
		_ = os.RemoveAll(dir)
		unlock()
		dismiss()
	}, nil
}

func lockFolder(dir string) (unlock func(), locked bool) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return func() {}, false
	}
	return func() { _ = folder.Close() }, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// removeAbandoned is for when the shell was killed too. A folder without a state may not be locked yet.
func removeAbandoned() {
	states, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"*", stateName))
	for _, state := range states {
		unlock, locked := lockFolder(filepath.Dir(state))
		if locked {
			_ = os.RemoveAll(filepath.Dir(state))
		}
		unlock()
	}
}
