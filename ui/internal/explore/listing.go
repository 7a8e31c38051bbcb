package explore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
)

// listing is what the file has to offer.
type listing struct {
	relations []query.Relation
	saved     []query.SavedQuery
	// definitions are the comments that head views, by view. missing are the models that are not made, with the streams that they lack.
	definitions map[string]string
	missing     map[string][]string
	// versioned has the key of each table that keeps versions.
	versioned map[string][]string
	// owners has the table, or the source's models, that each of tapdeck's views belongs to.
	owners map[string]string
}

func (l listing) has(name string) bool {
	return slices.ContainsFunc(l.relations, func(r query.Relation) bool { return r.Name == name })
}

func readListing(ctx context.Context, path string) (l listing, err error) {
	if l.relations, err = query.Catalog(path); err != nil {
		return l, err
	}
	var savedErr, missingErr, versionedErr error
	l.saved, savedErr = query.SavedQueries(path)
	l.missing, missingErr = query.MissingModels(path)
	l.versioned, versionedErr = query.Versioned(path)
	var definitionsErr error
	l.definitions, definitionsErr = readPairs(ctx, path, "SELECT name, sql FROM sqlite_schema WHERE type = 'view'")
	for name, statement := range l.definitions {
		l.definitions[name] = headComment(statement)
	}
	l.owners, _ = readPairs(ctx, path, "SELECT view_name, table_name FROM _views") // It may be any SQLite file.
	return l, errors.Join(savedErr, missingErr, versionedErr, definitionsErr)
}

func readPairs(ctx context.Context, path, sql string) (map[string]string, error) {
	pairs := map[string]string{}
	return pairs, query.Read(ctx, path, query.Request{SQL: sql}, func(r *query.Result) error {
		return query.EachRow(r, func(row []query.Value) error {
			pairs[row[0].String()] = row[1].String()
			return nil
		})
	})
}

// headComment is the comment before a statement's query, as paragraphs. A blank, indented or listed line starts one.
func headComment(statement string) string {
	var text strings.Builder
	for _, t := range sqltext.Tokens(statement) {
		if t.Is("SELECT", "WITH", "VALUES") {
			break
		}
		line, isComment := strings.CutPrefix(t.Source, "--")
		if !isComment {
			continue
		}
		line = strings.TrimPrefix(line, " ")
		if line == "" || strings.IndexAny(line, " -*:") == 0 {
			text.WriteString("\n")
		}
		text.WriteString(strings.TrimSpace(line) + " ")
	}
	return strings.TrimSpace(text.String())
}
