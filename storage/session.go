package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/storage/internal/sqlite"
)

const lockPatienceMS = 5000

// session is one connection to a file.
type session struct {
	path string
	pool *sql.DB
	conn *sql.Conn
	// direct is the same connection, without the driver.
	direct *sqlite.Conn
}

func (s *session) connect(parameters string) error {
	absolute, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	return s.open(parse.FileURI(absolute, fmt.Sprint(parameters, "&_busy_timeout=", lockPatienceMS)))
}

func (s *session) open(address string) (err error) {
	if s.pool, err = sql.Open("sqlite3", address); err != nil {
		return err
	}
	s.conn, err = s.pool.Conn(context.Background())
	if err == nil {
		s.direct, err = sqlite.Borrow(s.conn)
	}
	return err
}

func (s *session) disconnect() (err error) {
	if s.conn != nil {
		err = s.conn.Close()
	}
	if s.pool != nil {
		err = errors.Join(err, s.pool.Close())
	}
	return err
}

func (s *session) exec(statement string, args ...any) error {
	_, err := s.change(statement, args...)
	return err
}

// change returns how many rows the statement changed.
func (s *session) change(statement string, args ...any) (int64, error) {
	result, err := s.conn.ExecContext(context.Background(), statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each scans every row of a query into targets and then calls use.
func (s *session) each(query string, args, targets []any, use func() error) error {
	rows, err := s.conn.QueryContext(context.Background(), query, args...)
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

// scan leaves the last row of a query in targets.
func (s *session) scan(query string, args []any, targets ...any) error {
	return s.each(query, args, targets, func() error { return nil })
}

// collect returns a copy of row for each row of a query. The targets point into row.
func collect[T any](s *session, row *T, query string, args []any, targets ...any) (rows []T, err error) {
	err = s.each(query, args, targets, func() error {
		rows = append(rows, *row)
		return nil
	})
	return rows, err
}

// column returns the values of a query of one column.
func column[T any](s *session, query string, args ...any) ([]T, error) {
	var value T
	return collect(s, &value, query, args, &value)
}

// scalar returns the first value of a query, or the zero value if it has no row.
func scalar[T any](s *session, query string, args ...any) (value T, err error) {
	values, err := column[T](s, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}

// Quote makes any text a name in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string {
	return "'" + strings.NewReplacer("'", "''", "\x00", "").Replace(text) + "'"
}

func integerList(values []int64) string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(values), "[]")), ", ")
}
