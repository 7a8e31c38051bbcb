package storage

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mattn/go-sqlite3"
)

// SavedQuery is a row of `_queries`.
type SavedQuery struct{ Name, SQL string }

// MaxQueryBytes is the longest query that is saved, or read from a file.
const MaxQueryBytes = 1 << 20

var queryName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// SaveQuery keeps a query in the file, in place of any of that name in either case; a blank query removes it.
// It works beside a sync, for which it may have to wait some seconds.
func SaveQuery(path, name, query string) (err error) {
	name = strings.TrimPrefix(name, "@")
	if !queryName.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return &QueryError{fmt.Sprintf("%.70q cannot name a query; use up to 64 letters, digits, dots, - and _", name)}
	} else if len(query) > MaxQueryBytes {
		return &QueryError{"the query is over 1 MiB, too long to save"}
	}
	s := &session{path: path}
	defer func() { err = s.explain(errors.Join(err, s.disconnect())) }()
	if err := s.connect("mode=rw&_synchronous=FULL"); err != nil {
		return err
	}
	if version, err := s.formatVersion(); version == 0 {
		return cmp.Or(err, s.notMade())
	}
	if err := s.beginBesideWriter(); err != nil {
		return err
	}
	err = s.exec(`CREATE TABLE IF NOT EXISTS _queries (name TEXT PRIMARY KEY COLLATE NOCASE, sql TEXT NOT NULL);
		DELETE FROM _queries WHERE name = ?`, name)
	if err == nil && strings.TrimSpace(query) != "" {
		err = s.exec("INSERT INTO _queries (name, sql) VALUES (?, ?)", name, query)
	}
	if err != nil {
		return err
	}
	return s.exec("COMMIT")
}

// beginBesideWriter asks for the lock far more often than SQLite would, because a busy sync lets go of it only for moments.
func (s *session) beginBesideWriter() error {
	const pause, patience = 50 * time.Microsecond, 30 * time.Second
	if err := s.exec("PRAGMA busy_timeout = 0"); err != nil {
		return err
	}
	for start := time.Now(); ; time.Sleep(pause) {
		err := s.exec("BEGIN IMMEDIATE")
		if failure, _ := errors.AsType[sqlite3.Error](err); failure.Code != sqlite3.ErrBusy || time.Since(start) > patience {
			return err
		}
	}
}

// SavedQueries lists the file's queries by name.
func SavedQueries(path string) ([]SavedQuery, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	if n, err := scalar[int](&r.session, "SELECT count(*) FROM pragma_table_info('_queries') WHERE name IN ('name', 'sql')"); n < 2 {
		return nil, r.explain(err)
	}
	var q SavedQuery
	saved, err := collect(&r.session, &q, "SELECT name, sql FROM _queries WHERE name NOTNULL AND sql NOTNULL ORDER BY name", nil, &q.Name, &q.SQL)
	return saved, r.explain(err)
}
