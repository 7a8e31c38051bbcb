// Package file is what the writer and the readers share: the connection, the format and the records of the tables.
package file

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"

	"tapdeck/internal/parse"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// LockPatienceMS is how long a connection waits for a lock.
const LockPatienceMS = 5000

// Conn is one connection to a file.
type Conn struct {
	Path string
	pool *sql.DB
	SQL  *sql.Conn
	// Direct is the same connection, without the driver.
	Direct *sqlite.Conn
	// access is set by OpenReadOnly.
	access access
}

// Connect opens the file with the driver's parameters.
func (conn *Conn) Connect(parameters string) error {
	if isUntouched(conn.Path) && !strings.HasPrefix(parameters, "mode=ro") {
		return errUntouched
	}
	absolute, err := filepath.Abs(conn.Path)
	if err != nil {
		return err
	}
	return conn.Open(parse.FileURI(absolute, fmt.Sprint(parameters, "&_busy_timeout=", LockPatienceMS)))
}

// Open opens an address such as :memory:.
func (conn *Conn) Open(address string) (err error) {
	if conn.pool, err = sql.Open("sqlite3", address); err != nil {
		return err
	}
	conn.SQL, err = conn.pool.Conn(context.Background())
	if err == nil {
		conn.Direct, err = sqlite.Borrow(conn.SQL)
	}
	return err
}

// Close ends the connection, if there is one.
func (conn *Conn) Close() (err error) {
	if conn.SQL != nil {
		err = conn.SQL.Close()
	}
	if conn.pool != nil {
		err = errors.Join(err, conn.pool.Close())
	}
	return err
}

// Exec runs a statement.
func (conn *Conn) Exec(statement string, args ...any) error {
	_, err := conn.Change(statement, args...)
	return err
}

// Change returns how many rows the statement changed.
func (conn *Conn) Change(statement string, args ...any) (int64, error) {
	result, err := conn.SQL.ExecContext(context.Background(), statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Each scans every row of a query into targets and then calls use.
func (conn *Conn) Each(query string, args, targets []any, use func() error) error {
	rows, err := conn.SQL.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Scan leaves the last row of a query in targets.
func (conn *Conn) Scan(query string, args []any, targets ...any) error {
	return conn.Each(query, args, targets, func() error { return nil })
}

// Collect returns a copy of row for each row of a query. The targets point into row.
func Collect[T any](conn *Conn, row *T, query string, args []any, targets ...any) (rows []T, err error) {
	err = conn.Each(query, args, targets, func() error {
		rows = append(rows, *row)
		return nil
	})
	return rows, err
}

// Column returns the values of a query of one column.
func Column[T any](conn *Conn, query string, args ...any) ([]T, error) {
	var value T
	return Collect(conn, &value, query, args, &value)
}

// Scalar returns the first value of a query, or the zero value if it has no row.
func Scalar[T any](conn *Conn, query string, args ...any) (value T, err error) {
	values, err := Column[T](conn, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}

// DataVersion changes when another connection commits.
func (conn *Conn) DataVersion() (int64, error) { return Scalar[int64](conn, "PRAGMA data_version") }

// Count counts a table's rows.
func (conn *Conn) Count(table string) (int64, error) {
	return Scalar[int64](conn, "SELECT count(*) FROM main."+sqltext.Quote(table))
}

// BeginBesideWriter asks far more often than SQLite would, because a busy sync frees the lock only for a moment.
func (conn *Conn) BeginBesideWriter(ctx context.Context) error {
	const pause, patience = 50 * time.Microsecond, 30 * time.Second
	if err := conn.Exec("PRAGMA busy_timeout = 0"); err != nil {
		return err
	}
	for began := time.Now(); ctx.Err() == nil; time.Sleep(pause) {
		err := conn.Exec("BEGIN IMMEDIATE")
		if failure, _ := errors.AsType[sqlite3.Error](err); failure.Code != sqlite3.ErrBusy || time.Since(began) > patience {
			return err
		}
	}
	return ctx.Err()
}
