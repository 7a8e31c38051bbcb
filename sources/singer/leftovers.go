package singer

import (
	"log/slog"
	"os"
	"path/filepath"

	"tapdeck/internal/filelock"
)

const folderPrefix, stateName = "tapdeck-handover-", "state.json"

// makeFolder makes the folder for a tap's catalog and state. They need real paths, since
// launchers and containers do not pass descriptors on. It is locked while it is in use.
func makeFolder(log *slog.Logger) (dir string, remove func(), err error) {
	removeAbandoned()
	if dir, err = os.MkdirTemp("", folderPrefix); err != nil {
		return "", nil, err
	}
	dismiss := removeIfKilled(log, dir)
	unlock, _, _ := filelock.Folder(dir) // Where nothing can be locked, nothing counts as abandoned either.
	return dir, func() {
		unlock()
		_ = os.RemoveAll(dir)
		dismiss()
	}, nil
}

// removeAbandoned is for when nothing was left to clear up after a kill. A folder without a state may not be locked yet.
func removeAbandoned() {
	states, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"*", stateName))
	for _, state := range states {
		if unlock, locked, _ := filelock.Folder(filepath.Dir(state)); locked {
			unlock()
			_ = os.RemoveAll(filepath.Dir(state))
		}
	}
}
