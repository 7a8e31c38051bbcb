// Package pending writes files that appear complete or not at all.
package pending

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"tapdeck/internal/filelock"
)

const prefix, claimSuffix = ".tapdeck-partial-", "-lock"

// File waits under a hidden name beside its path.
type File struct {
	*os.File
	path      string
	committed bool
	// claim tells it from a killed run's. It is a file of its own, since a lock on this one could keep SQLite from writing it.
	claim *flock.Flock
}

// Create begins a file that only its owner can read. On Windows it has the permissions of its folder.
func Create(path string) (*File, error) {
	removeAbandoned(filepath.Dir(path))
	name := filepath.Join(filepath.Dir(path), prefix+rand.Text())
	claim := flock.New(name + claimSuffix)
	_ = claim.Lock() // On a disk without locks, nobody can take it for abandoned either.
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		_ = filelock.Remove(claim)
		return nil, err
	}
	return &File{File: file, path: path, claim: claim}, nil
}

// removeAbandoned clears up after runs that were killed while writing to the folder.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, isClaim := strings.CutSuffix(entry.Name(), claimSuffix)
		if !isClaim || !strings.HasPrefix(name, prefix) || !entry.Type().IsRegular() {
			continue
		}
		claim := flock.New(filepath.Join(dir, entry.Name()))
		if free, _ := claim.TryLock(); free {
			_, _ = os.Remove(filepath.Join(dir, name)), filelock.Remove(claim)
		}
	}
}

// Replacing is Create with the permissions of the file at path, if there is one.
func Replacing(path string) (*File, error) {
	f, err := Create(path)
	if err == nil {
		CopyPermissions(path, f.Name())
	}
	return f, err
}

// Commit puts the file in its place, once it is on the disk.
func (f *File) Commit() error {
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return err
	}
	err := Rename(f.Name(), f.path)
	f.committed = err == nil
	if f.committed {
		_ = filelock.Remove(f.claim)
	}
	return err
}

// Discard removes the file, unless it was committed.
func (f *File) Discard() {
	if !f.committed {
		_, _, _ = f.Close(), os.Remove(f.Name()), filelock.Remove(f.claim)
	}
}

// Write replaces the content of the file at path, or makes it.
func Write(path string, content []byte) error {
	f, err := Replacing(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(content); err != nil {
		return err
	}
	return f.Commit()
}
