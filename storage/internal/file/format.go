package file

import (
	"fmt"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
)

// ApplicationID is "tapd", in the header of every file that is ours.
const ApplicationID = 0x74617064

// Migrations take a file from format n to n+1, by their index. A released one never changes.
var Migrations = []string{`
	CREATE TABLE _sources (source TEXT PRIMARY KEY, host TEXT NOT NULL);
	CREATE TABLE _memory (source TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (source, key));
	CREATE TABLE _bookmarks (stream TEXT PRIMARY KEY, source TEXT NOT NULL, state TEXT NOT NULL, updated_at TEXT NOT NULL);
	CREATE TABLE _coverage (stream TEXT, from_time TEXT, to_time TEXT NOT NULL, PRIMARY KEY (stream, from_time));
	CREATE TABLE _columns (
		table_name TEXT, column_name TEXT, source_name TEXT NOT NULL, type TEXT NOT NULL,
		PRIMARY KEY (table_name, column_name));
	CREATE TABLE _runs (
		id INTEGER PRIMARY KEY, command TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT, result TEXT, error TEXT, rows_read INTEGER NOT NULL);
	CREATE TABLE _requests (
		run_id INTEGER, at TEXT, source TEXT, stream TEXT, method TEXT, url TEXT, request_body TEXT, status INTEGER, code TEXT, error_body TEXT,
		refused INTEGER, duration_ms INTEGER, waited_ms INTEGER, attempt INTEGER, bytes INTEGER);
	CREATE TABLE _logs (run_id INTEGER, at TEXT, level TEXT, stream TEXT, message TEXT, context TEXT);`, `
	ALTER TABLE _coverage ADD COLUMN selection TEXT;
	CREATE TABLE _tables (
		table_name TEXT PRIMARY KEY, source TEXT NOT NULL, stream TEXT NOT NULL, row_count INTEGER NOT NULL,
		ends TEXT NOT NULL, edit TEXT, layout TEXT NOT NULL);
	CREATE TABLE _views (view_name TEXT PRIMARY KEY, table_name TEXT NOT NULL, sql TEXT NOT NULL);`, `
	CREATE TABLE _history (table_name TEXT PRIMARY KEY, since TEXT NOT NULL);
	CREATE TABLE _syncs (
		table_name TEXT, source TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT, selection TEXT, PRIMARY KEY (table_name, ended_at));
	CREATE TABLE _forgotten (hash TEXT, source TEXT, salt TEXT NOT NULL, reach TEXT NOT NULL, PRIMARY KEY (hash, source));
	INSERT OR IGNORE INTO _forgotten SELECT substr(m.key, 1, 64), substr(m.key, 66), trim(salt.value, '"'), m.value
		FROM _memory m JOIN _memory salt USING (source) WHERE source = '_forgotten' AND salt.key = 'salt' AND m.key != 'salt';
	DELETE FROM _memory WHERE source = '_forgotten';`,
}

// FormatVersion is 0 for an empty file, and an error for one that we must not touch.
func (conn *Conn) FormatVersion() (int, error) {
	var id, version, objects int
	const query = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
	switch err := conn.Scan(query, nil, &id, &version, &objects); {
	case err != nil:
		return 0, err
	case id == 0 && version == 0 && objects == 0:
		return 0, nil
	case id != ApplicationID || version < 1:
		return 0, conn.notOurs()
	case version > len(Migrations):
		return 0, &problem.Problem{
			What: fmt.Sprintf("%s has format version %d, newer than the %d that this tapdeck knows", conn.Path, version, len(Migrations)),
			Next: "upgrade tapdeck; the file is untouched",
		}
	default:
		return version, nil
	}
}

// PageBytes is the page size of a file that the writer makes.
const PageBytes = 16384

// IDMemory is a fact of no source: a random name for the file, which its copies share.
// In a file that was in use before it got one, it ends with the time of the earliest run, which older copies have too.
const IDMemory = "_database"

// StoredZone is the zone of the last sync, or nil.
func StoredZone(conn *Conn) *time.Location {
	name, _ := Scalar[string](conn, "SELECT zone FROM _timezone LIMIT 1") // It may be any SQLite file.
	if zone, err := parse.Zone(name); err == nil && name != "" {
		return zone
	}
	return nil
}
