package models

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Renderer fits a source's models to the tables and columns that the file has.
type Renderer struct {
	conn   *file.Conn
	source string
	models []sources.Model
	zone   *time.Location
	shapes map[string]*file.Shape
	err    error
	// totals is nil unless the models may read stored ones. reads grows by each table or view that is named.
	totals map[string]*Totals
	reads  []string
}

// NewRenderer takes the zone in which the models count days.
func NewRenderer(conn *file.Conn, source string, models []sources.Model, zone *time.Location) *Renderer {
	return &Renderer{conn: conn, source: source, models: models, zone: zone, shapes: map[string]*file.Shape{}}
}

// shapeOf has no fields unless the table is there and the source's own.
func (r *Renderer) shapeOf(stream string) *file.Shape {
	if r.shapes[stream] == nil {
		name := r.source + "_" + stream
		record, err := file.RecordOf(r.conn, name)
		r.shapes[stream] = new(file.Shape)
		if record != nil && err == nil && (record.Source == r.source || record.Source == "") {
			if found, err := file.ReadShape(r.conn, name); err == nil {
				r.shapes[stream] = found
			} else {
				r.err = err
			}
		}
		r.err = errors.Join(r.err, err)
	}
	return r.shapes[stream]
}

// Render returns the tables that the model needs and the file lacks, or else its query.
func (r *Renderer) Render(name string) (query string, lacking []string, err error) {
	return r.render(name, false)
}

// RenderDuring is Render for the period from :from up to :to.
func (r *Renderer) RenderDuring(name string) (query string, lacking []string, err error) {
	return r.render(name, true)
}

func (r *Renderer) render(name string, bounded bool) (query string, lacking []string, err error) {
	at := slices.IndexFunc(r.models, func(m sources.Model) bool { return m.Name == name })
	if at < 0 {
		return "", nil, fmt.Errorf("there is no model %s", name)
	}
	needed := func(stream string) string {
		if len(r.shapeOf(stream).Order) == 0 {
			lacking = append(lacking, r.source+"_"+stream)
		}
		r.reads = append(r.reads, r.source+"_"+stream)
		return r.source + "_" + stream
	}
	model := template.New(name)
	_, err = model.Funcs(coverageFunctions(r.source)).Funcs(r.totalsFunctions(model, bounded)).Funcs(template.FuncMap{
		"leadByEmail":    func() string { return sqltext.Quote(leadByEmail) },
		"visitorByEmail": func() string { return sqltext.Quote(visitorByEmail) },
		"visitorEmails":  func() string { return sqltext.Quote(visitorEmails) },
		"source":         func() string { return file.Literal(r.source) },
		"day": func(expression string) string {
			if r.zone != time.UTC {
				r.reads = append(r.reads, "_timezone")
			}
			return localDay(r.zone, expression)
		},
		"has": func(stream string, fields ...string) bool {
			shape := r.shapeOf(stream)
			return len(shape.Order) > 0 && !slices.ContainsFunc(fields, func(field string) bool { return !shape.Has(field) })
		},
		"table": func(stream string) string { return sqltext.Quote(needed(stream)) },
		"liveAndDeleted": func(stream string) ([]string, error) {
			return liveAndDeleted(r.conn, needed(stream), r.shapeOf(stream))
		},
		"lastKnown": func(stream, field, key string) (string, error) {
			return lastKnown(r.conn, r.source+"_"+stream, r.shapeOf(stream), field, key)
		},
		"withDeleted": func(stream string, fields ...string) (string, error) {
			return withDeleted(r.conn, needed(stream), r.shapeOf(stream), fields)
		},
		"field": func(alias, stream, field string) string {
			if shape := r.shapeOf(stream); shape.Has(field) {
				return alias + "." + shape.Quoted(field)
			}
			return "NULL"
		},
		"fields": func(stream, glob string) (columns []string) {
			for _, f := range r.shapeOf(stream).Order {
				if matches, _ := path.Match(glob, strings.ToLower(f.Name)); matches {
					columns = append(columns, sqltext.Quote(f.SQLName))
				}
			}
			return columns
		},
		"emailFields": func(stream string) []string { return emailColumns(r.shapeOf(stream)) },
		"columns": func(stream string) map[string]string {
			columns := map[string]string{}
			for _, f := range r.shapeOf(stream).Order {
				columns[file.Literal(f.Name)] = sqltext.Quote(f.SQLName)
			}
			return columns
		},
		"remembered": func(key string) string {
			return fmt.Sprintf("(SELECT value FROM _memory WHERE source = %s AND key = %s)", file.Literal(r.source), file.Literal(key))
		},
		"bounded": func() bool { return bounded },
		"shared": func() string {
			if !bounded {
				return ""
			}
			return sources.SharedMark + " "
		},
		"during": func(expression string) string {
			if !bounded {
				return "1"
			}
			// Without its Z a bound sorts before that second however many decimals a time has.
			return fmt.Sprintf("(%s >= substr(:from, 1, 19) AND %[1]s < substr(:to, 1, 19))", expression)
		},
		"modelDuring": func(other string) (string, error) {
			query, more, err := r.render(other, bounded)
			lacking = append(lacking, more...)
			if bounded {
				return "(\n" + query + "\n)", err
			}
			return sqltext.Quote(r.source + "_" + other), err
		},
		"model": func(other string) (string, error) {
			_, more, err := r.Render(other)
			lacking, r.reads = append(lacking, more...), append(r.reads, r.source+"_"+other)
			return sqltext.Quote(r.source + "_" + other), err
		},
	}).Parse(r.models[at].SQL)
	var text strings.Builder
	if err == nil {
		err = model.Execute(&text, nil)
	}
	slices.Sort(lacking)
	return strings.Trim(text.String(), "; \t\r\n"), slices.Compact(lacking), errors.Join(err, r.err)
}

// localDay is the SQL for a stored time's date in the zone.
func localDay(zone *time.Location, expression string) string {
	if zone == time.UTC {
		return fmt.Sprintf("substr(%s, 1, 10)", expression)
	}
	return fmt.Sprintf("date(%s, (SELECT utc_offset || ' minutes' FROM _timezone WHERE from_time <= %[1]s ORDER BY from_time DESC LIMIT 1))", expression)
}

// emailColumns are those for a person's own address, likeliest first. What their own browser has sent, as an agent, goes before a CRM's.
func emailColumns(shape *file.Shape) (columns []string) {
	fields := slices.DeleteFunc(slices.Clone(shape.Order), func(f file.Field) bool { return sources.EmailRank(f.Name) < 0 })
	slices.SortStableFunc(fields, func(a, b file.Field) int {
		return cmp.Or(sources.EmailRank(a.Name)-sources.EmailRank(b.Name), strings.Count(b.Name, ".agent.")-strings.Count(a.Name, ".agent."))
	})
	for _, f := range fields {
		columns = append(columns, sqltext.Quote(f.SQLName))
	}
	return columns
}
