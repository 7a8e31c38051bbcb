package models

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

// currentModels are each connector's models, by their Version.
var currentModels = map[string][]sources.Model{}

// Register makes known one connector's models.
func Register(all []sources.Model) { currentModels[Version(all)] = all }

// Stored is what a file says of one source's models.
type Stored struct {
	Source, version, missing, made string
	// lacksTotals means that a table of totals was dropped, without which its views cannot be read.
	lacksTotals bool
}

// Current finds the connector's models by their names, since the file does not say which connector a source had.
func (m Stored) Current() (best []sources.Model) {
	var missing map[string][]string
	_ = json.Unmarshal([]byte(m.missing), &missing) // The views that were made are enough.
	names, most := slices.AppendSeq(strings.Split(m.made, "\n"), maps.Keys(missing)), 0
	for _, models := range currentModels {
		shared := len(slices.DeleteFunc(slices.Clone(models), func(model sources.Model) bool { return !slices.Contains(names, m.Source+"_"+model.Name) }))
		if shared > most && 2*shared > len(names) {
			best, most = models, shared
		}
	}
	return best
}

// Outdated reports whether the views are those of another tapdeck or lack their totals, and can be made anew.
func (m Stored) Outdated() bool {
	return (currentModels[m.version] == nil || m.lacksTotals) && m.Current() != nil
}

// ReadStored lists the sources that have models. One that `_memory` no longer knows has no version, so its views are made anew.
func ReadStored(conn *file.Conn) []Stored {
	var m Stored
	with := "WITH"
	if present, _ := file.Scalar[bool](conn, "SELECT 1 FROM sqlite_schema WHERE name = '_memory'"); !present {
		with += " _memory(source, key, value) AS (SELECT '', '', ''),"
	}
	// It may be any SQLite file, or one from before there were models.
	stored, _ := file.Collect(conn, &m, with+` m(source) AS (
			SELECT source FROM _memory WHERE key = ?3
			UNION SELECT substr(table_name, 1, length(table_name) - length(?2)) FROM _views WHERE table_name GLOB '?*' || ?2
		)
		SELECT source, coalesce((SELECT value FROM _memory WHERE source = m.source AND key = ?1), ''),
		coalesce((SELECT value FROM _memory WHERE source = m.source AND key = ?3), ''),
		coalesce((SELECT group_concat(view_name, char(10)) FROM _views WHERE table_name = m.source || ?2), ''),
		EXISTS (SELECT 1 FROM _memory WHERE source = m.source AND key GLOB ?4 || '*' AND key NOT GLOB '*:*' AND key NOT IN (SELECT name FROM sqlite_schema))
		FROM m ORDER BY 1`, []any{VersionMemory, Owner(""), MissingMemory, TotalsPrefix}, &m.Source, &m.version, &m.missing, &m.made, &m.lacksTotals)
	return stored
}
