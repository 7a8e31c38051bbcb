package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"
)

// Error is a mistake in a query or in what it returns.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

var errReadOnly = &Error{"only a statement that reads can be run here, such as SELECT"}

var (
	// describingPragmas take a name to describe; readablePragmas would take a value to set.
	describingPragmas = strings.Fields("table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list integrity_check quick_check")
	readablePragmas   = strings.Fields("data_version user_version application_id schema_version page_size page_count freelist_count encoding compile_options function_list database_list")
)

// confine refuses what opening the file read-only still allows: other files, and changes to the connection.
func (r *Reader) confine() error {
	if err := errors.Join(addStepCheck(r.conn), addRefuse(r.conn)); err != nil {
		return err
	}
	return r.conn.SQL.Raw(func(driver any) error {
		conn := driver.(*sqlite3.SQLiteConn)
		conn.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
		conn.RegisterAuthorizer(r.authorize)
		return nil
	})
}

// unconfined lets work make temporary views. The file stays read-only.
func (r *Reader) unconfined(work func() error) error {
	r.trusted = true
	defer func() { r.trusted = false }()
	if err := r.conn.Exec("PRAGMA query_only = 0"); err != nil {
		return err
	}
	return errors.Join(work(), r.conn.Exec("PRAGMA query_only = 1"))
}

func (r *Reader) authorize(action int, name, argument, _ string) int {
	if r.trusted {
		return sqlite3.SQLITE_OK
	}
	switch action {
	case sqlite3.SQLITE_READ:
		if !slices.Contains(r.tables, name) {
			r.tables = append(r.tables, name)
		}
	case sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH:
		return sqlite3.SQLITE_DENY
	case sqlite3.SQLITE_PRAGMA:
		// A pragma can take effect as it is prepared.
		name = strings.ToLower(name)
		if !slices.Contains(describingPragmas, name) && (argument != "" || !slices.Contains(readablePragmas, name)) {
			return sqlite3.SQLITE_DENY
		}
	}
	return sqlite3.SQLITE_OK
}
