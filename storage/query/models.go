package query

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// RegisterModels gives the models that replace an older tapdeck's: in the file once it is written to, and for a Reader until then.
// It is for a program's start, before any file is open.
func RegisterModels(all []sources.Model) { models.Register(all) }

// shadowOldModels hides the models of an older tapdeck behind temporary views of today's, until a writer replaces them in the file.
func shadowOldModels(conn *file.Conn) error {
	stored := models.ReadStored(conn)
	if !slices.ContainsFunc(stored, models.Stored.Outdated) {
		return nil
	}
	queries, err := renderCurrent(conn, stored)
	if err != nil || len(queries) == 0 {
		return err
	}
	var script string
	for name, query := range queries {
		script += fmt.Sprintf("CREATE TEMP VIEW %s AS\n%s\n;", sqltext.Quote(name), query)
	}
	return makeTemporary(conn, script)
}

// renderCurrent has the query of each view that a sync would make. It leaves out the names that the user has taken.
func renderCurrent(conn *file.Conn, stored []models.Stored) (map[string]string, error) {
	name, _ := file.Scalar[string](conn, "SELECT zone FROM _timezone LIMIT 1") // Without the table it is UTC.
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, err
	}
	taken, err := file.Column[string](conn, "SELECT lower(name) FROM sqlite_schema EXCEPT SELECT lower(name)"+file.OurViews)
	if err != nil {
		return nil, err
	}
	queries, viewsOf := map[string]string{}, map[string][]string{}
	add := func(name, query string) bool {
		if query == "" || slices.Contains(taken, strings.ToLower(name)) {
			return false
		}
		queries[name] = query
		return true
	}
	for _, m := range stored {
		current := m.Current()
		r := models.NewRenderer(conn, m.Source, current, zone)
		for _, model := range current {
			query, lacking, err := r.Render(model.Name)
			if err != nil {
				return nil, err
			}
			if name := m.Source + "_" + model.Name; len(lacking) == 0 && add(name, query) {
				viewsOf[model.Name] = append(viewsOf[model.Name], name)
			}
		}
	}
	for name, query := range models.PeopleViews(func(model string) []string { return viewsOf[model] }) {
		add(name, query)
	}
	return queries, nil
}

// MissingModels lists the views of models that are not made, each with the streams that it lacks.
func MissingModels(path string) (map[string][]string, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	missing := map[string][]string{}
	facts, _ := file.Column[string](r.conn, "SELECT value FROM _memory WHERE key = ?", models.MissingMemory) // It may be any SQLite file.
	for _, fact := range facts {
		_ = json.Unmarshal([]byte(fact), &missing)
	}
	if made, _ := file.Scalar[bool](r.conn, "SELECT 1 FROM sqlite_schema WHERE name = ?", models.PeopleTimeline); !made {
		for _, view := range slices.Sorted(maps.Keys(missing)) {
			if strings.HasSuffix(view, "_"+models.Timeline) {
				missing[models.PeopleTimeline] = append(missing[models.PeopleTimeline], missing[view]...)
			}
		}
	}
	return missing, nil
}
