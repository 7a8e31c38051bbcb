package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
)

// ZoneOf is the zone in which a file was last synced, or nil if it does not say.
func ZoneOf(path string) *time.Location {
	r, err := OpenReader(path)
	if err != nil {
		return nil
	}
	defer func() { _ = r.Close() }()
	return file.StoredZone(r.conn)
}

// Zone is that of the query's days.
func (r *Result) Zone() *time.Location { return r.reader.functions.Zone }

// checkModelsZone refuses a query of a model whose days are those of another zone.
func checkModelsZone(r *Result, s schema) error {
	conn := r.reader.conn
	stored, wanted := cmp.Or(file.StoredZone(conn), time.UTC).String(), r.Zone().String()
	if stored == "UTC" && wanted == stored {
		return nil
	}
	models, _ := file.Column[string](conn, "SELECT view_name FROM _views WHERE table_name GLOB '*' || ?", models.Owner("")) // It may be any SQLite file.
	// In an older file, it is the temporary views that answer.
	var view definition
	shadows, err := file.Collect(conn, &view, "SELECT name, sql FROM sqlite_temp_schema WHERE type = 'view'", nil, &view.name, &view.query)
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
			return &Error{fmt.Sprintf("%s still counts days in %s, but the timezone is %s; run `tapdeck sync` for its source first", named.name, counted, wanted)}
		}
	}
	return nil
}
