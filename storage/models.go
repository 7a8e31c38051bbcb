package storage

import (
	"cmp"
	"encoding/json"
	"errors"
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

// InstallModels makes or updates the views of a source's models, and drops those whose tables are gone. It returns warnings.
func (v *Views) InstallModels(source string, all []sources.Model, zone *time.Location) (warnings []string, err error) {
	err = v.tx.write(func() error {
		if err := v.setZone(zone); err != nil {
			return err
		}
		return v.install(source, all, zone)
	})
	return v.notices.take(), err
}

// updateModels replaces an older tapdeck's models, also of a source that no config names any more:
// one view that an old SQLite cannot parse keeps it from the whole file.
func (v *Views) updateModels() (err error) {
	for _, stored := range models.ReadStored(v.conn) {
		if stored.Outdated() {
			err = errors.Join(err, v.install(stored.Source, stored.Current(), cmp.Or(file.StoredZone(v.conn), time.UTC)))
		}
	}
	return err
}

func (v *Views) install(source string, all []sources.Model, zone *time.Location) error {
	r := models.NewRenderer(v.conn, source, all, zone)
	missing, totals := map[string][]string{}, r.KeepTotals()
	lacked := map[string]bool{}
	for _, model := range all {
		name := source + "_" + model.Name
		query, lacking, err := r.Render(model.Name)
		for _, table := range lacking {
			lacked[table] = true
		}
		if len(lacking) > 0 {
			missing[name], query = lacking, ""
		}
		if err := errors.Join(err, v.setModel(models.Owner(source), name, query)); err != nil {
			return err
		}
	}
	maps.DeleteFunc(totals, func(_ string, t *models.Totals) bool {
		return slices.ContainsFunc(t.Reads, func(name string) bool { return lacked[name] })
	})
	encoded, _ := json.Marshal(missing)
	const remember = "INSERT INTO _memory VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value"
	return errors.Join(v.totals.declare(source, totals), v.unitePeople(), v.conn.Exec(remember, source, models.MissingMemory, string(encoded)),
		v.conn.Exec(remember, source, models.VersionMemory, models.Version(all)))
}

// setModel takes no query for a view that cannot be made. It leaves a user's own of that name.
func (v *Views) setModel(owner, name, query string) error {
	if query != "" {
		return v.defineView(owner, name, fmt.Sprintf("CREATE VIEW %s AS\n%s", sqltext.Quote(name), query))
	}
	ours, err := file.Scalar[bool](v.conn, "SELECT 1"+file.OurViews+"WHERE name = ?", name)
	if !ours {
		return err
	}
	return v.conn.Exec("DROP VIEW "+sqltext.Quote(name)+"; DELETE FROM _views WHERE view_name = ?", name)
}

// reclaimModels keeps the models of an edited table ours where they have only followed a renaming.
// Left alone, they would go on answering from the renamed copy, which no sync updates.
func (v *Views) reclaimModels(table string) error {
	return v.reclaim(onlyNamesDiffer, "v.table_name GLOB '*' || ? AND instr(v.sql, ?)", models.Owner(""), sqltext.Quote(table))
}

func onlyNamesDiffer(made, current string) bool {
	was, is := sqltext.Tokens(made), sqltext.Tokens(current)
	if len(was) != len(is) {
		return false
	}
	for i := range was {
		if was[i].Source != is[i].Source && !isModelName(was, i) && !isModelName(is, i) {
			return false
		}
	}
	return true
}

// isModelName knows a table or a column, as our models write keywords in capitals.
func isModelName(tokens []sqltext.Token, i int) bool {
	t := tokens[i]
	isCalled := i+1 < len(tokens) && tokens[i+1].Is("(") && tokens[i+1].Start == t.End
	return t.Kind == sqltext.Quoted || t.Kind == sqltext.Word && !isCalled && t.Source == strings.ToLower(t.Source)
}

func (v *Views) unitePeople() error {
	var err error
	views := models.PeopleViews(func(model string) []string {
		names, listErr := file.Column[string](v.conn, "SELECT view_name"+file.OurViews+`WHERE view_name GLOB '*_' || ?1 AND view_name != ?3
			AND v.table_name = substr(view_name, 1, length(view_name) - length(?1) - 1) || ?2 ORDER BY 1`, model, models.Owner(""), models.PeopleTimeline)
		err = errors.Join(err, listErr)
		return names
	})
	for _, name := range slices.Sorted(maps.Keys(views)) {
		err = errors.Join(err, v.setModel(models.Owner(""), name, views[name]))
	}
	return err
}
