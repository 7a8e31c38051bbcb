package storage

import (
	"encoding/json"
	"errors"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// Load returns what earlier runs committed.
func (db *DB) Load() (Saved, error) { return db.Edits.readSaved() }

// savedIn takes a bookkeeping table that is gone for an empty one.
func savedIn(conn *file.Conn) (Saved, error) {
	saved := Saved{Bookmarks: map[string]Bookmark{}, Rows: map[string]int64{}, Memory: map[string]map[string]json.RawMessage{}}
	version, err := conn.FormatVersion()
	if err != nil {
		return saved, err
	}
	usable, err := file.UsableBookkeeping(conn, version)
	var stream, source, key, value string
	if usable["_bookmarks"] {
		err = conn.Each("SELECT stream, source, state FROM _bookmarks", nil, []any{&stream, &source, &value}, func() error {
			saved.Bookmarks[stream] = Bookmark{Stream: stream, Source: source, State: json.RawMessage(value)}
			return nil
		})
	}
	if usable["_memory"] {
		err = errors.Join(err, conn.Each("SELECT source, key, value FROM _memory", nil, []any{&source, &key, &value}, func() error {
			if saved.Memory[source] == nil {
				saved.Memory[source] = map[string]json.RawMessage{}
			}
			saved.Memory[source][key] = json.RawMessage(value)
			return nil
		}))
	}
	findings, editsErr := file.DetectEdits(conn, version)
	for name, f := range findings {
		if !f.Gone {
			saved.Rows[name] = f.Present
		}
	}
	saved.Edited = file.EditsOf(findings)
	usage, usageErr := latestUsage(conn)
	saved.Usage = usage
	return saved, errors.Join(err, editsErr, usageErr)
}

// Save replaces a stream's bookmark and coverage. An edited table has no coverage until it is repaired.
func (db *DB) Save(b Bookmark) error {
	return db.tx.write(func() error {
		if err := checkOwner(db.conn, b.Stream, b.Source); err != nil {
			return err
		}
		err := errors.Join(
			db.conn.Exec("REPLACE INTO _bookmarks (stream, source, state, updated_at) VALUES (?, ?, ?, ?)", b.Stream, b.Source, db.Privacy.Forgotten().cleanState(string(b.State)), seconds(b.UpdatedAt)),
			db.conn.Exec("DELETE FROM _coverage WHERE stream = ?", b.Stream))
		if db.tables.edited[b.Stream] != "" {
			return err
		}
		for _, held := range b.Held {
			err = errors.Join(err, db.conn.Exec("INSERT INTO _coverage (stream, from_time, to_time, selection) VALUES (?, ?, ?, nullif(?, ''))",
				b.Stream, seconds(held.From), seconds(held.To), b.Selection))
		}
		return err
	})
}

// Remember stores one fact about a source.
func (db *DB) Remember(source, key string, value json.RawMessage) error {
	return db.tx.write(func() error {
		return db.conn.Exec("REPLACE INTO _memory (source, key, value) VALUES (?, ?, ?)", source, key, db.Privacy.Forgotten().cleanState(string(value)))
	})
}

func seconds(t time.Time) string { return t.UTC().Format(row.SecondsLayout) }
func millis(t time.Time) string  { return t.UTC().Format(row.MillisLayout) }

// Inspect reads what a file remembers, as of one moment, while a sync may be writing to it.
func Inspect(path string) (saved Saved, err error) {
	err = readAtOneMoment(path, func(conn *file.Conn, _ int) (err error) {
		if saved, err = savedIn(conn); err != nil {
			return err
		}
		saved.History, err = historySizes(conn)
		return errors.Join(err, discountMarked(conn, saved))
	})
	return saved, err
}

// confirmationsView tells the ranges that have agreed with their source from those that are merely held.
const confirmationsView = `CREATE VIEW IF NOT EXISTS _confirmations (stream, from_time, to_time, state, confirmed_at) AS
WITH counted AS (
  SELECT stream, state FROM _bookmarks
  WHERE CASE WHEN json_valid(state) THEN json_array_length(state, '$.confirmed') END > 0 AND stream IN (SELECT stream FROM _coverage))
SELECT stream, json_extract(value, '$.from'), json_extract(value, '$.to'), 'confirmed', json_extract(value, '$.at') FROM counted, json_each(state, '$.confirmed')
UNION ALL SELECT stream, json_extract(value, '$.from'), json_extract(value, '$.to'), 'held', NULL FROM counted, json_each(state, '$.unconfirmed')
UNION ALL SELECT stream, from_time, to_time, 'held', NULL FROM _coverage WHERE stream NOT IN (SELECT stream FROM counted)
ORDER BY 1, 2`
