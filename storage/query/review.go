package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/meaning"
)

// reviewer is the file as the checks of one query see it. It may be any SQLite file, so what cannot be read counts as absent.
type reviewer struct {
	reader   *Reader
	ctx      context.Context
	schema   schema
	ourViews []string
}

// review refuses a query that cannot mean what was typed. Every query of a user's passes here.
func (r *Result) review(s schema, params Params) (run string, err error) {
	v := reviewer{reader: r.reader, ctx: r.ctx, schema: s}
	v.ourViews, _ = file.Column[string](r.reader.conn, "SELECT name"+file.OurViews)
	found, err := meaning.Check(v, meaning.Query{SQL: r.SQL, Params: params.asSQL(), Zone: r.Zone(), Now: r.reader.functions.Now})
	switch {
	case r.ctx.Err() != nil:
		return "", r.ctx.Err()
	case err != nil:
		return "", &Error{err.Error()}
	}
	r.Warnings = slices.Concat(found.Warnings, v.coverageWarnings(r.Tables, found.Periods))
	if err := cmp.Or(r.reader.checkQuotes(s, r.SQL, v.ourViews), checkModelsZone(r, s)); err != nil {
		return "", err
	}
	return r.withSharedSteps(s, found.SQL, params)
}

// Relation implements meaning.File.
func (v reviewer) Relation(name string) (meaning.Relation, bool) {
	d, found := v.schema[strings.ToLower(name)]
	if !found {
		return meaning.Relation{}, false
	}
	relation := meaning.Relation{Name: d.name, Query: selectOf(d.query), Ours: slices.Contains(v.ourViews, d.name)}
	relation.Plain = relation.Ours && file.MadeView.MatchString(d.query)
	// Ours name their columns in the SELECT, and asking would compile them.
	if !relation.Ours {
		relation.Columns, _ = file.Column[string](v.reader.conn, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1", d.name)
	}
	if d.query == "" {
		relation.Types = v.reader.typesOf(d.name)
	}
	return relation, true
}

// Value implements meaning.File.
func (v reviewer) Value(query string) (value any, err error) {
	err = v.reader.conn.SQL.QueryRowContext(v.ctx, query).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return value, err
}
