package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"tapdeck/sources"
)

// Load returns what earlier runs committed.
func (db *DB) Load() (Saved, error) {
	saved, err := db.saved()
	db.counted = saved.Rows
	return saved, db.explain(err)
}

func (s *session) saved() (Saved, error) {
	saved := Saved{Bookmarks: map[string]Bookmark{}, Rows: map[string]int64{}, Memory: map[string]map[string]json.RawMessage{}}
	var stream, source, key, value string
	bookmarksErr := s.each("SELECT stream, source, state FROM _bookmarks", nil, []any{&stream, &source, &value}, func() error {
		saved.Bookmarks[stream] = Bookmark{Stream: stream, Source: source, State: json.RawMessage(value)}
		return nil
	})
	memoryErr := s.each("SELECT source, key, value FROM _memory", nil, []any{&source, &key, &value}, func() error {
		if saved.Memory[source] == nil {
			saved.Memory[source] = map[string]json.RawMessage{}
		}
		saved.Memory[source][key] = json.RawMessage(value)
		return nil
	})
	rowsErr := s.each("SELECT table_name FROM _columns INTERSECT SELECT name FROM sqlite_schema", nil, []any{&stream}, func() (err error) {
		saved.Rows[stream], err = s.count(stream)
		return err
	})
	return saved, errors.Join(bookmarksErr, memoryErr, rowsErr)
}

func (s *session) count(table string) (int64, error) {
	return scalar[int64](s, "SELECT count(*) FROM "+Quote(table))
}

// Save replaces a stream's bookmark and coverage.
func (db *DB) Save(b Bookmark) error {
	return db.write(func() error {
		err := errors.Join(
			db.exec("REPLACE INTO _bookmarks VALUES (?, ?, ?, ?)", b.Stream, b.Source, string(b.State), seconds(b.UpdatedAt)),
			db.exec("DELETE FROM _coverage WHERE stream = ?", b.Stream))
		for _, held := range b.Held {
			err = errors.Join(err, db.exec("INSERT INTO _coverage VALUES (?, ?, ?)", b.Stream, seconds(held.From), seconds(held.To)))
		}
		return err
	})
}

// Remember stores one fact about a source.
func (db *DB) Remember(source, key string, value json.RawMessage) error {
	return db.write(func() error { return db.exec("REPLACE INTO _memory VALUES (?, ?, ?)", source, key, string(value)) })
}

// Bind ties a source's tables to its host, so that two accounts never mix in
// them. The host may change until there are rows.
func (db *DB) Bind(source, host string) error {
	err := db.write(func() error {
		known, err := scalar[string](&db.session, "SELECT host FROM _sources WHERE source = ?", source)
		if err != nil || strings.EqualFold(known, host) {
			return err
		}
		if filled, err := db.filled(source); err != nil {
			return err
		} else if filled && known != "" {
			return &sources.Problem{
				What: fmt.Sprintf("the %s tables in %s were filled from %s, but the config now names %s", source, db.path, known, host),
				Next: "give this source another name, or choose another file with --db",
			}
		}
		return db.exec(`REPLACE INTO _sources VALUES (?, ?); DELETE FROM _memory WHERE source = ?;
			DELETE FROM _coverage WHERE stream IN (SELECT stream FROM _bookmarks WHERE source = ?);
			DELETE FROM _bookmarks WHERE source = ?`, source, host, source, source, source)
	})
	if err != nil {
		return errors.Join(err, db.Rollback())
	}
	return db.Commit()
}

func (db *DB) filled(source string) (bool, error) {
	tables, err := column[string](&db.session, "SELECT stream FROM _bookmarks WHERE source = ? INTERSECT SELECT table_name FROM _columns", source)
	for _, table := range tables {
		if filled, err := scalar[bool](&db.session, "SELECT 1 FROM "+Quote(table)+" LIMIT 1"); filled || err != nil {
			return filled, err
		}
	}
	return false, err
}

func seconds(t time.Time) string { return t.UTC().Format(sources.SecondsLayout) }
func millis(t time.Time) string  { return t.UTC().Format(sources.MillisLayout) }
