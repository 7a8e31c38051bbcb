//go:build unix

package scratch

import "os"

func create(dir string) (*os.File, error) { return os.CreateTemp(dir, prefix+"*") }
