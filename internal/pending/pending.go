// Package pending writes files that appear complete or not at all.
package pending

import (
	"cmp"
	"os"
	"path/filepath"
)

// File waits under a hidden name beside its path.
type File struct {
	*os.File
	path      string
	committed bool
}

// Create begins a file that only its owner can read. On Windows it has the permissions of its folder.
func Create(path string) (*File, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"*")
	if err != nil {
		return nil, err
	}
	return &File{File: file, path: path}, nil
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
	return err
}

// Discard removes the file, unless it was committed.
func (f *File) Discard() {
	if !f.committed {
		_, _ = f.Close(), os.Remove(f.Name())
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
