package filelock_test

import (
	"os"
	"testing"

	"tapdeck/internal/filelock"
)

func TestAFolderHasOneHolderAtATimeAndStaysEmpty(t *testing.T) {
	dir := t.TempDir()
	try := func(want bool) (unlock func()) {
		t.Helper()
		unlock, locked, err := filelock.Folder(dir)
		if err != nil || locked != want {
			t.Fatalf("locked: %v, %v", locked, err)
		}
		return unlock
	}
	unlock := try(true)
	try(false)()
	try(false)()
	unlock()
	try(true)()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
