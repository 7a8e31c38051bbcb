package enginetest

import (
	"database/sql"
	"errors"
	"testing"

	"tapdeck/internal/parse"
)

// Exec runs statements on a file as a user's own program would.
func Exec(tb testing.TB, path, statements string) {
	tb.Helper()
	db, err := sql.Open("sqlite3", parse.FileURI(path, "mode=rw"))
	if err == nil {
		_, err = db.ExecContext(tb.Context(), statements)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		tb.Errorf("%s: %v", statements, err)
	}
}
