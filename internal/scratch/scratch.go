// Package scratch makes temporary files that leave nothing behind, however the program ends.
package scratch

import (
	"os"
	"path/filepath"
	"strings"
)

const prefix = ".tapdeck-spool-"

// File returns an open file without a name, or on Windows one that goes as it is closed.
// An empty dir is the system's temporary folder.
func File(dir string) (*os.File, error) {
	file, err := create(dir)
	if err != nil {
		return nil, err
	}
	// This one's name goes, and any that a run was killed too early to remove.
	dir = filepath.Dir(file.Name())
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return file, nil
}

// Drop closes such a file without waiting for the system to free it, which takes a while for a large one.
func Drop(file *os.File) { go func() { _ = file.Close() }() }
