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

// currentModels are each connector's models, by their modelsVersion.
var currentModels = map[string][]sources.Model{}

// RegisterModels has a Reader answer from these models where a file has the views of an older tapdeck.
// It is for a program's start, before any file is open.
func RegisterModels(all []sources.Model) { currentModels[models.Version(all)] = all }

// storedModels is what a file says of one source's models.
type storedModels struct{ source, version, missing, made string }

// current finds the connector's models by their names, since the file does not say which connector a source had.
func (m storedModels) current() (best []sources.Model) {
	var missing map[string][]string
	_ = json.Unmarshal([]byte(m.missing), &missing) // The views that were made are enough.
	names, most := slices.AppendSeq(strings.Split(m.made, "\n"), maps.Keys(missing)), 0
	for _, models := range currentModels {
		shared := len(slices.DeleteFunc(slices.Clone(models), func(model sources.Model) bool { return !slices.Contains(names, m.source+"_"+model.Name) }))
		if shared > most && 2*shared > len(names) {
			best, most = models, shared
		}
	}
	return best
}

func readStoredModels(conn *file.Conn) []storedModels {
	var m storedModels
	// It may be any SQLite file, or one from before there were models.
	stored, _ := file.Collect(conn, &m, `SELECT source, coalesce((SELECT value FROM _memory WHERE source = m.source AND key = ?1), ''), value,
		coalesce((SELECT group_concat(view_name, char(10)) FROM _views WHERE table_name = m.source || ?2), '')
		FROM _memory m WHERE key = ?3 ORDER BY 1`, []any{models.VersionMemory, models.Owner(""), models.MissingMemory}, &m.source, &m.version, &m.missing, &m.made)
	return stored
}

// shadowOldModels hides the models of an older tapdeck behind temporary views of today's, until a sync replaces them in the file.
func shadowOldModels(conn *file.Conn) error {
	stored := readStoredModels(conn)
	if !slices.ContainsFunc(stored, func(m storedModels) bool { return currentModels[m.version] == nil && m.current() != nil }) {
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
func renderCurrent(conn *file.Conn, stored []storedModels) (map[string]string, error) {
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
		current := m.current()
		r := models.NewRenderer(conn, m.source, current, zone)
		for _, model := range current {
			query, lacking, err := r.Render(model.Name)
			if err != nil {
				return nil, err
			}
			if name := m.source + "_" + model.Name; len(lacking) == 0 && add(name, query) {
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
