package query

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// SavedQuery is a row of `_queries`.
type SavedQuery struct{ Name, SQL string }

// MaxQueryBytes is the longest query that is saved, or read from a file.
const MaxQueryBytes = 1 << 20

const longestQueryName = 1000

// SaveQuery keeps a query in the file, in place of any of that name in either case; a blank query removes it.
// It works beside a sync, for which it may have to wait some seconds.
func SaveQuery(path, name, query string) (err error) {
	name = strings.TrimPrefix(name, "@")
	removes := strings.TrimSpace(query) == ""
	if !removes && (strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > longestQueryName) {
		return &Error{"give the query a name of 1 to 1,000 characters"}
	} else if len(query) > MaxQueryBytes {
		return &Error{"the query is over 1 MiB, too long to save; load long lists with `tapdeck import`"}
	}
	conn := &file.Conn{Path: path}
	defer func() { err = conn.Explain(errors.Join(err, conn.Close())) }()
	if err := conn.Connect("mode=rw&_synchronous=FULL"); err != nil {
		return err
	}
	if version, err := conn.FormatVersion(); version == 0 {
		return cmp.Or(err, conn.NotMade())
	}
	if err := conn.BeginBesideWriter(context.Background()); err != nil {
		return err
	}
	err = conn.Exec(`CREATE TABLE IF NOT EXISTS _queries (name TEXT PRIMARY KEY COLLATE NOCASE, sql TEXT NOT NULL);
		DELETE FROM _queries WHERE name = ?`, name)
	if err == nil && !removes {
		err = replaceQuery(conn, name, query)
	}
	if err != nil {
		return err
	}
	return conn.Exec("COMMIT")
}

// replaceQuery compares the names itself, since SQLite knows the case of ASCII letters only.
func replaceQuery(conn *file.Conn, name, query string) error {
	names, err := file.Column[string](conn, "SELECT name FROM _queries WHERE name NOTNULL")
	for _, other := range names {
		if err == nil && strings.EqualFold(other, name) {
			err = conn.Exec("DELETE FROM _queries WHERE name = ?", other)
		}
	}
	if err != nil {
		return err
	}
	return conn.Exec("INSERT INTO _queries (name, sql) VALUES (?, ?)", name, query)
}

// SavedQueries lists the file's queries by name.
func SavedQueries(path string) ([]SavedQuery, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	if n, err := file.Scalar[int](r.conn, "SELECT count(*) FROM pragma_table_info('_queries') WHERE name IN ('name', 'sql')"); n < 2 {
		return nil, r.conn.Explain(err)
	}
	var q SavedQuery
	saved, err := file.Collect(r.conn, &q, "SELECT name, sql FROM _queries WHERE name NOTNULL AND sql NOTNULL ORDER BY name", nil, &q.Name, &q.SQL)
	for i := range saved {
		saved[i].SQL, _ = sqltext.Plain(saved[i].SQL) // Running it gives the error.
	}
	return saved, r.conn.Explain(err)
}
