package storage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
)

// lastZoneYear is how far ahead `_timezone` knows the changes of offset.
const lastZoneYear = 2100

// setZone fills `_timezone`, which lets plain SQL follow daylight saving. Its times lack the Z, so that they sort before ours of the same second.
func (db *DB) setZone(zone *time.Location) error {
	var rows []string
	for at, from := time.Unix(0, 0).In(zone), ""; at.Year() < lastZoneYear; from = at.UTC().Format("2006-01-02T15:04:05") {
		_, offset := at.Zone()
		rows = append(rows, fmt.Sprintf("(%s, %d, %s)", literal(from), offset/60, literal(zone.String())))
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		// Go gives the last day of some leap years a bound that is not later.
		if !end.After(at) {
			end = at.Add(24 * time.Hour)
		}
		at = end
	}
	const create = "CREATE TABLE IF NOT EXISTS _timezone (from_time TEXT PRIMARY KEY, utc_offset INTEGER NOT NULL, zone TEXT NOT NULL) WITHOUT ROWID"
	if err := db.exec(create); err != nil {
		return err
	}
	wanted := "VALUES " + strings.Join(rows, ", ")
	same, err := scalar[bool](&db.session, fmt.Sprintf("SELECT (SELECT count(*) FROM _timezone) = %d AND NOT EXISTS (SELECT * FROM (%s) EXCEPT SELECT * FROM _timezone)", len(rows), wanted))
	if same || err != nil {
		return err
	}
	return db.exec("DELETE FROM _timezone; INSERT INTO _timezone " + wanted)
}

// ZoneOf is the zone in which a file was last synced, or nil if it does not say.
func ZoneOf(path string) *time.Location {
	r, err := OpenReader(path)
	if err != nil {
		return nil
	}
	defer func() { _ = r.Close() }()
	return storedZone(&r.session)
}

func storedZone(file *session) *time.Location {
	name, _ := scalar[string](file, "SELECT zone FROM _timezone LIMIT 1") // It may be any SQLite file.
	if zone, err := parse.Zone(name); err == nil && name != "" {
		return zone
	}
	return nil
}

// Zone is that of the query's days.
func (r *Result) Zone() *time.Location { return r.reader.functions.Zone }

// checkModelsZone refuses a query of a model whose days are those of another zone.
func checkModelsZone(r *Result, s schema) error {
	file := &r.reader.session
	stored, wanted := cmp.Or(storedZone(file), time.UTC).String(), r.Zone().String()
	if stored == "UTC" && wanted == stored {
		return nil
	}
	models, _ := column[string](file, "SELECT view_name FROM _views WHERE table_name GLOB '*' || ?", modelOwner("")) // It may be any SQLite file.
	// In an older file, it is the temporary views that answer.
	var view definition
	shadows, err := collect(file, &view, "SELECT name, sql FROM sqlite_temp_schema WHERE type = 'view'", nil, &view.name, &view.query)
	if err != nil {
		return err
	}
	s = maps.Clone(s)
	for _, shadow := range shadows {
		s[strings.ToLower(shadow.name)] = shadow
	}
	for _, named := range s.namedIn(r.SQL) {
		// These are the two forms of localDay.
		counted := wanted
		if strings.Contains(named.query, "FROM _timezone ") {
			counted = stored
		} else if strings.Contains(named.query, ", 1, 10)") {
			counted = "UTC"
		}
		if counted != wanted && slices.Contains(models, named.name) {
			return &QueryError{fmt.Sprintf("%s still counts days in %s, but the timezone is %s; run `tapdeck sync` for its source first", named.name, counted, wanted)}
		}
	}
	return nil
}

// localDay is the SQL for a stored time's date in the zone.
func localDay(zone *time.Location, expression string) string {
	if zone == time.UTC {
		return fmt.Sprintf("substr(%s, 1, 10)", expression)
	}
	return fmt.Sprintf("date(%s, (SELECT utc_offset || ' minutes' FROM _timezone WHERE from_time <= %[1]s ORDER BY from_time DESC LIMIT 1))", expression)
}
