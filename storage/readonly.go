package storage

import (
	"errors"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

// ErrForeign is wrapped by the error for a file that is not tapdeck's.
var ErrForeign = file.ErrForeign

// LeaveUntouched has this process write nothing to a file or beside it, until release is called.
func LeaveUntouched(path string) (release func()) { return file.LeaveUntouched(path) }

// KeptOut is Privacy.KeptOut for a file that another may be writing to.
func KeptOut(path, table string) (_ sources.Exclusion, err error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	return (&Privacy{conn: conn}).KeptOut(table)
}
