//go:build unix

package pending

import "os"

// Rename puts one file in the place of another.
func Rename(from, to string) error { return os.Rename(from, to) }

// CopyPermissions does nothing if there is no file to copy them from, or the disk keeps none.
func CopyPermissions(from, to string) {
	if old, err := os.Stat(from); err == nil && old.Mode().IsRegular() {
		_ = os.Chmod(to, old.Mode().Perm())
	}
}
