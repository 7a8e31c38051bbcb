package storage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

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

// Stat gives a file's size with its WAL, and a stamp that changes with every write to it, also by another process.
func Stat(path string) (size int64, stamp string) {
	resolved, _ := filepath.EvalSymlinks(path)
	for _, name := range []string{resolved, resolved + "-wal"} {
		// A reader may make an empty WAL.
		if info, err := os.Stat(name); err == nil && info.Size() > 0 {
			size, stamp = size+info.Size(), stamp+fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return size, stamp
}

// readAtOneMoment lends out a tapdeck file of any format, while a sync may be writing to it.
func readAtOneMoment(path string, read func(conn *file.Conn, format int) error) error {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.Exec("BEGIN"); err != nil {
		return conn.Explain(err)
	}
	format, err := conn.FormatVersion()
	if err != nil || format == 0 {
		return conn.Explain(cmp.Or(err, conn.NotMade()))
	}
	err = read(conn, format)
	return conn.Explain(cmp.Or(conn.Undisturbed(), err))
}
