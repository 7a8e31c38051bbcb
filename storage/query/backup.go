package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

	"tapdeck/internal/pending"
	"tapdeck/internal/problem"
	"tapdeck/storage/internal/file"
)

// Backup copies a tapdeck file as of one moment, while a sync may be writing to it, and returns the copy's size.
// The copy appears complete or not at all. It takes the place of a file with content only if replace is set.
func Backup(ctx context.Context, database, path string, inputs Inputs, replace bool) (size int64, err error) {
	r, err := OpenReader(database)
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }()
	// One transaction spans all steps, or each commit of a writer would start the copy again.
	if err := r.conn.Exec("BEGIN"); err != nil {
		return 0, r.conn.Explain(err)
	}
	if version, err := r.conn.FormatVersion(); err != nil || version == 0 {
		return 0, r.conn.Explain(cmp.Or(err, r.conn.NotMade()))
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if err := cmp.Or(inputs.Guard(path), checkBackupPath(database, path, replace)); err != nil {
		return 0, err
	}
	explain := func(err error) error { return explainBackup(path, err) }
	if _, err := os.Stat(path); err == nil {
		lock, err := file.LockForWriting(path)
		if err != nil {
			return 0, explain(err)
		}
		defer func() { _ = lock.Release() }()
	}
	copied, err := pending.Create(path)
	if err != nil {
		return 0, explain(err)
	}
	defer copied.Discard()
	if err := cmp.Or(r.copyTo(ctx, copied.Name()), r.conn.Undisturbed()); err != nil {
		return 0, explain(err)
	}
	info, err := copied.Stat()
	if err != nil {
		return 0, explain(err)
	}
	return info.Size(), explain(copied.Commit())
}

func checkBackupPath(database, path string, replace bool) error {
	const chooseAnother = "choose another name for the copy"
	switch info, err := os.Stat(path); {
	case partOf(database, path) || partOf(path, database):
		return &problem.Problem{What: path + " is the database itself, or shares a side file's name with it", Next: chooseAnother}
	case err != nil:
	case !info.Mode().IsRegular():
		return &problem.Problem{What: path + " is not a regular file", Next: "name the copy itself, such as backup.db"}
	case info.Size() > 0 && !replace:
		return &problem.Problem{What: path + " exists already, and is untouched", Next: chooseAnother + ", or replace it with --force"}
	}
	for _, log := range []string{path + "-wal", path + "-journal"} {
		if info, err := os.Stat(log); err == nil && info.Size() > 0 {
			return &problem.Problem{What: log + " holds another database's changes, which SQLite would play into the copy", Next: chooseAnother}
		}
	}
	return nil
}

// copyTo goes page by page. VACUUM INTO could renumber rows, by which edits are noticed.
func (r *Reader) copyTo(ctx context.Context, path string) (err error) {
	const pagesPerStep = 1024
	target := &file.Conn{Path: path}
	defer func() { err = errors.Join(err, target.Close()) }()
	if err := target.Connect("mode=rw&_journal_mode=OFF&_synchronous=OFF"); err != nil {
		return err
	}
	err = target.SQL.Raw(func(to any) error {
		return r.conn.SQL.Raw(func(from any) error {
			backup, err := to.(*sqlite3.SQLiteConn).Backup("main", from.(*sqlite3.SQLiteConn), "main")
			if err != nil {
				return err
			}
			for done := false; !done && err == nil; err = cmp.Or(err, ctx.Err()) {
				done, err = backup.Step(pagesPerStep)
			}
			return cmp.Or(err, backup.Finish())
		})
	})
	if err != nil || !file.HasCleared(target) {
		return err
	}
	// The free pages came along, with values that have since been excluded.
	return errors.Join(file.NoteErased(target), target.Exec("VACUUM"))
}

func explainBackup(path string, err error) error {
	if _, explained := errors.AsType[*problem.Problem](err); err == nil || explained {
		return err
	}
	known := &problem.Problem{What: fmt.Sprintf("cannot write %s: %v", path, err), Next: "check the disk and its free space, then retry", Err: errors.Join(file.ErrUnavailable, err)}
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Op == "open" {
		known.What, known.Next, known.Err = fmt.Sprintf("cannot write %s: %v", path, failed.Err), "check the folder and its permissions", err
	}
	return known
}
