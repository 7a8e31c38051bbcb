package storage

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
)

// modelsVersionMemory has, for each source, the modelsVersion of its stored views.
const modelsVersionMemory = "_models_version"

// currentModels are each connector's models, by their modelsVersion.
var currentModels = map[string][]sources.Model{}

// RegisterModels has a Reader answer from these models where a file has the views of an older tapdeck.
// It is for a program's start, before any file is open.
func RegisterModels(models []sources.Model) { currentModels[modelsVersion(models)] = models }

// modelsVersion is JSON, as all of `_memory` is.
func modelsVersion(models []sources.Model) string {
	return fmt.Sprintf(`"%.8x"`, sha256.Sum256(fmt.Append(nil, models, coverageSQL, leadByEmailQuery, visitorByEmailQuery)))
}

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

// shadowOldModels hides the models of an older tapdeck behind temporary views of today's, until a sync replaces them in the file.
func shadowOldModels(file *session) error {
	var m storedModels
	// It may be any SQLite file, or one from before there were models.
	stored, _ := collect(file, &m, `SELECT source, coalesce((SELECT value FROM _memory WHERE source = m.source AND key = ?1), ''), value,
		coalesce((SELECT group_concat(view_name, char(10)) FROM _views WHERE table_name = m.source || ?2), '')
		FROM _memory m WHERE key = ?3 ORDER BY 1`, []any{modelsVersionMemory, modelOwner(""), missingModelsMemory}, &m.source, &m.version, &m.missing, &m.made)
	if !slices.ContainsFunc(stored, func(m storedModels) bool { return currentModels[m.version] == nil && m.current() != nil }) {
		return nil
	}
	queries, err := renderCurrent(file, stored)
	if err != nil || len(queries) == 0 {
		return err
	}
	script := "PRAGMA query_only = 0;"
	for name, query := range queries {
		script += fmt.Sprintf("CREATE TEMP VIEW %s AS\n%s\n;", Quote(name), query)
	}
	return errors.Join(file.exec(script), file.exec("PRAGMA query_only = 1"))
}

// renderCurrent has the query of each view that a sync would make. It leaves out the names that the user has taken.
func renderCurrent(file *session, stored []storedModels) (map[string]string, error) {
	name, _ := scalar[string](file, "SELECT zone FROM _timezone LIMIT 1") // Without the table it is UTC.
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, err
	}
	taken, err := column[string](file, "SELECT lower(name) FROM sqlite_schema EXCEPT SELECT lower(name)"+ourViews)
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
		r := newModelRenderer(file, m.source, m.current(), zone)
		for _, model := range r.models {
			query, lacking, err := r.render(model.Name)
			if err != nil {
				return nil, err
			}
			if name := m.source + "_" + model.Name; len(lacking) == 0 && add(name, query) {
				viewsOf[model.Name] = append(viewsOf[model.Name], name)
			}
		}
	}
	for name, query := range peopleViews(func(model string) []string { return viewsOf[model] }) {
		add(name, query)
	}
	return queries, nil
}
