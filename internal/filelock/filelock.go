// Package filelock has the parts of locking that differ between systems. A lock ends with its process.
package filelock

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Remove lets go of a lock and removes its file, but never one that another holds.
// A file that is left behind does no harm.
func Remove(lock *flock.Flock) error {
	remove := func() { _ = os.Remove(lock.Path()) }
	if runtime.GOOS == "windows" {
		defer remove() // It fails while anybody has the file open.
	} else {
		remove()
	}
	return lock.Close()
}

// Folder locks a folder unless another has. unlock is never nil.
func Folder(dir string) (unlock func(), locked bool, err error) {
	lock, release := flock.New(dir, flock.SetFlag(os.O_RDONLY)), (*flock.Flock).Close
	if runtime.GOOS == "windows" { // It locks only files.
		lock, release = flock.New(filepath.Join(dir, ".tapdeck-lock")), Remove
	}
	locked, err = lock.TryLock()
	if !locked {
		return func() {}, false, err
	}
	return func() { _ = release(lock) }, true, nil
}
