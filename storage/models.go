package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/sqltext"
)

const (
	// peopleTimeline unites the models named timelineModel.
	peopleTimeline, timelineModel = "people_timeline", "timeline"
	// leadByEmail and visitorByEmail look people up in the models named personIDsModel.
	leadByEmail, visitorByEmail, personIDsModel = "_lead_by_email", "_visitor_by_email", "person_ids"
	// missingModelsMemory has, for each source, the views that are not made and the streams that they lack.
	missingModelsMemory = "_missing_models"
)

// modelOwner stands for the table in a model's row of `_views`. No table has such a name.
func modelOwner(source string) string { return source + ":model" }

// InstallModels makes or updates the views of a source's models, and drops those whose tables are gone. It returns warnings.
func (db *DB) InstallModels(source string, models []sources.Model, zone *time.Location) (warnings []string, err error) {
	err = db.write(func() error {
		if err := db.setZone(zone); err != nil {
			return err
		}
		r := newModelRenderer(&db.session, source, models, zone)
		missing := map[string][]string{}
		for _, model := range models {
			name := source + "_" + model.Name
			query, lacking, err := r.render(model.Name)
			if len(lacking) > 0 {
				missing[name], query = lacking, ""
			}
			if err := errors.Join(err, db.setModel(modelOwner(source), name, query)); err != nil {
				return err
			}
		}
		encoded, _ := json.Marshal(missing)
		const remember = "INSERT INTO _memory VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value"
		return errors.Join(db.unitePeople(), db.exec(remember, source, missingModelsMemory, string(encoded)),
			db.exec(remember, source, modelsVersionMemory, modelsVersion(models)))
	})
	warnings, db.notices = db.notices, nil
	return warnings, err
}

// setModel takes no query for a view that cannot be made. It leaves a user's own of that name.
func (db *DB) setModel(owner, name, query string) error {
	if query != "" {
		return db.defineView(owner, name, fmt.Sprintf("CREATE VIEW %s AS\n%s", Quote(name), query))
	}
	ours, err := scalar[bool](&db.session, "SELECT 1"+ourViews+"WHERE name = ?", name)
	if !ours {
		return err
	}
	return db.exec("DROP VIEW "+Quote(name)+"; DELETE FROM _views WHERE view_name = ?", name)
}

// reclaimModels keeps the models of an edited table ours where they have only followed a renaming.
// Left alone, they would go on answering from the renamed copy, which no sync updates.
func (db *DB) reclaimModels(table string) error {
	return db.reclaim(onlyNamesDiffer, "v.table_name GLOB '*' || ? AND instr(v.sql, ?)", modelOwner(""), Quote(table))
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

// ourViews is the end of a query of the views that are as tapdeck made them.
const ourViews = " FROM _views v JOIN sqlite_schema s ON name = view_name AND s.sql = v.sql "

func (db *DB) unitePeople() error {
	var err error
	views := peopleViews(func(model string) []string {
		names, listErr := column[string](&db.session, "SELECT view_name"+ourViews+`WHERE view_name GLOB '*_' || ?1 AND view_name != ?3
			AND v.table_name = substr(view_name, 1, length(view_name) - length(?1) - 1) || ?2 ORDER BY 1`, model, modelOwner(""), peopleTimeline)
		err = errors.Join(err, listErr)
		return names
	})
	for _, name := range slices.Sorted(maps.Keys(views)) {
		err = errors.Join(err, db.setModel(modelOwner(""), name, views[name]))
	}
	return err
}

// peopleViews has the queries of the views that span all sources, given the views of a model. One that is not to be made is empty.
func peopleViews(viewsOf func(model string) []string) map[string]string {
	union := func(views []string) string {
		selects := make([]string, len(views))
		for i, view := range views {
			selects[i] = "SELECT * FROM " + Quote(view)
		}
		return strings.Join(selects, "\nUNION ALL ")
	}
	queries := map[string]string{peopleTimeline: "", leadByEmail: "", visitorByEmail: ""}
	if timelines := viewsOf(timelineModel); len(timelines) > 0 {
		queries[peopleTimeline] = "-- What each person did, in every source. Pick one by email, in lower case, or by lead_id or visitor_id, and order by time.\n" + union(timelines)
	}
	// A timeline that the user has redefined may still name these, so they outlast ours.
	if ids := viewsOf(personIDsModel); len(ids) > 0 {
		queries[leadByEmail], queries[visitorByEmail] = fmt.Sprintf(leadByEmailQuery, union(ids)), fmt.Sprintf(visitorByEmailQuery, union(ids))
		if len(ids) == 1 { // There is nobody to match, so nothing need be read.
			queries[leadByEmail] += " LIMIT 0"
			queries[visitorByEmail] += " LIMIT 0"
		}
	}
	return queries
}

const (
	// leadByEmailQuery sorts only the leads that a visitor can match.
	leadByEmailQuery = `-- The lead of each email that a visitor has too. Of several it is the first that is not deleted.
SELECT email, coalesce(min(iif(deleted, NULL, lead_id)), min(lead_id)) AS lead_id FROM (%s)
WHERE lead_id IS NOT NULL AND email IN (SELECT email FROM (%[1]s) WHERE lead_id IS NULL) GROUP BY email`
	visitorByEmailQuery = `-- The visitor of each email. Of several it is the first that is not deleted.
SELECT email, coalesce(min(iif(deleted, NULL, visitor_id)), min(visitor_id)) AS visitor_id FROM (%s)
WHERE visitor_id IS NOT NULL AND email IS NOT NULL GROUP BY email`
)

// modelRenderer fits a source's models to the tables and columns that the file has.
type modelRenderer struct {
	file   *session
	source string
	models []sources.Model
	zone   *time.Location
	shapes map[string]*shape
	err    error
}

func newModelRenderer(file *session, source string, models []sources.Model, zone *time.Location) *modelRenderer {
	return &modelRenderer{file: file, source: source, models: models, zone: zone, shapes: map[string]*shape{}}
}

// shapeOf has no fields unless the table is there and the source's own.
func (r *modelRenderer) shapeOf(stream string) *shape {
	if r.shapes[stream] == nil {
		name := r.source + "_" + stream
		record, err := r.file.recordOf(name)
		r.shapes[stream] = new(shape)
		if record != nil && err == nil && (record.source == r.source || record.source == "") {
			if found, err := r.file.readShape(name); err == nil {
				r.shapes[stream] = found
			} else {
				r.err = err
			}
		}
		r.err = errors.Join(r.err, err)
	}
	return r.shapes[stream]
}

// render returns the tables that the model needs and the file lacks, or else its query.
func (r *modelRenderer) render(name string) (query string, lacking []string, err error) {
	at := slices.IndexFunc(r.models, func(m sources.Model) bool { return m.Name == name })
	if at < 0 {
		return "", nil, fmt.Errorf("there is no model %s", name)
	}
	model, err := template.New(name).Funcs(coverageFunctions(r.source)).Funcs(template.FuncMap{
		"leadByEmail":    func() string { return Quote(leadByEmail) },
		"visitorByEmail": func() string { return Quote(visitorByEmail) },
		"source":         func() string { return literal(r.source) },
		"day":            func(expression string) string { return localDay(r.zone, expression) },
		"has": func(stream string, fields ...string) bool {
			shape := r.shapeOf(stream)
			return len(shape.order) > 0 && !slices.ContainsFunc(fields, func(field string) bool { return !shape.has(field) })
		},
		"table": func(stream string) string {
			if len(r.shapeOf(stream).order) == 0 {
				lacking = append(lacking, r.source+"_"+stream)
			}
			return Quote(r.source + "_" + stream)
		},
		"field": func(alias, stream, field string) string {
			if shape := r.shapeOf(stream); shape.has(field) {
				return alias + "." + shape.quoted(field)
			}
			return "NULL"
		},
		"fields": func(stream, glob string) (columns []string) {
			for _, f := range r.shapeOf(stream).order {
				if matches, _ := path.Match(glob, strings.ToLower(f.Name)); matches {
					columns = append(columns, Quote(f.column))
				}
			}
			return columns
		},
		"columns": func(stream string) map[string]string {
			columns := map[string]string{}
			for _, f := range r.shapeOf(stream).order {
				columns[literal(f.Name)] = Quote(f.column)
			}
			return columns
		},
		"remembered": func(key string) string {
			return fmt.Sprintf("(SELECT value FROM _memory WHERE source = %s AND key = %s)", literal(r.source), literal(key))
		},
		"model": func(other string) (string, error) {
			_, more, err := r.render(other)
			lacking = append(lacking, more...)
			return Quote(r.source + "_" + other), err
		},
	}).Parse(r.models[at].SQL)
	var text strings.Builder
	if err == nil {
		err = model.Execute(&text, nil)
	}
	slices.Sort(lacking)
	return strings.Trim(text.String(), "; \t\r\n"), slices.Compact(lacking), errors.Join(err, r.err)
}

// MissingModels lists the views of models that are not made, each with the streams that it lacks.
func MissingModels(path string) (map[string][]string, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	missing := map[string][]string{}
	facts, _ := column[string](&r.session, "SELECT value FROM _memory WHERE key = ?", missingModelsMemory) // It may be any SQLite file.
	for _, fact := range facts {
		_ = json.Unmarshal([]byte(fact), &missing)
	}
	if made, _ := scalar[bool](&r.session, "SELECT 1 FROM sqlite_schema WHERE name = ?", peopleTimeline); !made {
		for _, view := range slices.Sorted(maps.Keys(missing)) {
			if strings.HasSuffix(view, "_"+timelineModel) {
				missing[peopleTimeline] = append(missing[peopleTimeline], missing[view]...)
			}
		}
	}
	return missing, nil
}
