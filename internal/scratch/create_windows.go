package scratch

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// create has the system remove the file once it is closed, since an open file cannot lose its name.
func create(dir string) (*os.File, error) {
	path := filepath.Join(cmp.Or(dir, os.TempDir()), prefix+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
