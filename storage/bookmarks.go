package storage

import (
	"encoding/json"
	"errors"
	"time"

	"tapdeck/sources/row"
)

// Load returns what earlier runs committed.
func (db *DB) Load() (Saved, error) { return db.readSaved() }

// saved takes a bookkeeping table that is gone for an empty one.
func (s *session) saved() (Saved, error) {
	saved := Saved{Bookmarks: map[string]Bookmark{}, Rows: map[string]int64{}, Memory: map[string]map[string]json.RawMessage{}}
	version, err := s.formatVersion()
	if err != nil {
		return saved, err
	}
	usable, err := s.usableBookkeeping(version)
	var stream, source, key, value string
	if usable["_bookmarks"] {
		err = s.each("SELECT stream, source, state FROM _bookmarks", nil, []any{&stream, &source, &value}, func() error {
			saved.Bookmarks[stream] = Bookmark{Stream: stream, Source: source, State: json.RawMessage(value)}
			return nil
		})
	}
	if usable["_memory"] {
		err = errors.Join(err, s.each("SELECT source, key, value FROM _memory", nil, []any{&source, &key, &value}, func() error {
			if saved.Memory[source] == nil {
				saved.Memory[source] = map[string]json.RawMessage{}
			}
			saved.Memory[source][key] = json.RawMessage(value)
			return nil
		}))
	}
	findings, surveyErr := s.survey(version)
	for name, f := range findings {
		if !f.gone {
			saved.Rows[name] = f.present
		}
	}
	saved.Edited = editsOf(findings)
	usage, usageErr := s.latestUsage()
	saved.Usage = usage
	return saved, errors.Join(err, surveyErr, usageErr)
}

func (s *session) count(table string) (int64, error) {
	return scalar[int64](s, "SELECT count(*) FROM "+Quote(table))
}

// Save replaces a stream's bookmark and coverage. An edited table has no coverage until it is mended.
func (db *DB) Save(b Bookmark) error {
	return db.write(func() error {
		if err := db.checkOwner(b.Stream, b.Source); err != nil {
			return err
		}
		err := errors.Join(
			db.exec("REPLACE INTO _bookmarks (stream, source, state, updated_at) VALUES (?, ?, ?, ?)", b.Stream, b.Source, db.Forgotten().cleanState(string(b.State)), seconds(b.UpdatedAt)),
			db.exec("DELETE FROM _coverage WHERE stream = ?", b.Stream))
		if db.edits[b.Stream] != "" {
			return err
		}
		for _, held := range b.Held {
			err = errors.Join(err, db.exec("INSERT INTO _coverage (stream, from_time, to_time, selection) VALUES (?, ?, ?, nullif(?, ''))",
				b.Stream, seconds(held.From), seconds(held.To), b.Selection))
		}
		return err
	})
}

// Remember stores one fact about a source.
func (db *DB) Remember(source, key string, value json.RawMessage) error {
	return db.write(func() error {
		return db.exec("REPLACE INTO _memory (source, key, value) VALUES (?, ?, ?)", source, key, db.Forgotten().cleanState(string(value)))
	})
}

func seconds(t time.Time) string { return t.UTC().Format(row.SecondsLayout) }
func millis(t time.Time) string  { return t.UTC().Format(row.MillisLayout) }
