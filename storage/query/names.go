package query

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// definition is a table, or a view with its SELECT.
type definition struct{ name, query string }

// schema is the file's tables and views by name in lower case.
type schema map[string]definition

func (r *Reader) schema() (schema, error) {
	if r.fixedSchema != nil {
		return r.fixedSchema, nil
	}
	all := schema{}
	var d definition
	for _, name := range r.comingVersions() {
		all[name] = definition{name: name}
	}
	err := r.conn.Each("SELECT name, iif(type = 'view', sql, '') FROM sqlite_schema WHERE type IN ('table', 'view')", nil, []any{&d.name, &d.query}, func() error {
		all[strings.ToLower(d.name)] = d
		return nil
	})
	return all, err
}

// namedIn lists the tables and views whose names occur in a query, and then those that occur in these views.
func (s schema) namedIn(query string) []definition {
	named := s.addNamed(nil, query)
	for i := 0; i < len(named); i++ {
		named = s.addNamed(named, named[i].query)
	}
	return named
}

// addNamed appends those of the query's own tables and views that are not yet listed.
func (s schema) addNamed(named []definition, query string) []definition {
	var before sqltext.Token
	for _, t := range sqltext.Code(query) {
		d, found := s[strings.ToLower(t.Value())]
		// There SQLite takes even single quotes for a name.
		isName := t.Kind != sqltext.Text || before.Is("FROM", "JOIN")
		if found && isName && !slices.ContainsFunc(named, func(listed definition) bool { return listed.name == d.name }) {
			named = append(named, definition{d.name, selectOf(d.query)})
		}
		before = t
	}
	return named
}

func selectOf(createView string) string {
	for _, t := range sqltext.Code(createView) {
		if t.Is("AS") {
			return createView[t.End:]
		}
	}
	return ""
}

// tablesRead adds to the tables that the authorizer saw those that the statement opens:
// the authorizer misses one that only a USING clause reads, and gives some names as they were typed.
func (r *Reader) tablesRead(s schema, query string, parameters int, authorized []string) (tables []string, err error) {
	var opcode string
	var rootPage int64
	var rootPages []int64
	var unused any
	// A statement that is itself an EXPLAIN cannot be explained, and opens nothing.
	_ = r.conn.Each("EXPLAIN "+query, make([]any, parameters), []any{&unused, &opcode, &unused, &rootPage, &unused, &unused, &unused, &unused}, func() error {
		if opcode == "OpenRead" || opcode == "ReopenIdx" {
			rootPages = append(rootPages, rootPage)
		}
		return nil
	})
	opened, err := file.Column[string](r.conn, "SELECT tbl_name FROM sqlite_schema WHERE rootpage IN ("+file.IntegerList(rootPages)+")")
	for _, name := range slices.Concat(authorized, opened) {
		if d, found := s[strings.ToLower(name)]; found {
			name = d.name
		}
		if !slices.Contains(tables, name) {
			tables = append(tables, name)
		}
	}
	return tables, err
}

// columnRef is a column of a table or view.
type columnRef struct{ relation, column string }

// vocabulary is what the columns of some tables and views are called.
type vocabulary struct {
	columns []string
	// spellings are the API's names, in lower case.
	spellings map[string]columnRef
}

// viewField finds the member and the column in a line that viewQuery wrote.
var viewField = regexp.MustCompile(`(?m)(?:'\$\."([^"]+)"'|WHERE key = '((?:[^']|'')+)').* AS "([^"]+)",?$`)

// vocabularyOf does without what it cannot read: a view may be broken, and another program's file has no `_columns`.
func (r *Reader) vocabularyOf(relations []definition) vocabulary {
	v := vocabulary{spellings: map[string]columnRef{}}
	for _, d := range relations {
		add := func(spelling, column string) {
			if key := strings.ToLower(spelling); v.spellings[key] == (columnRef{}) {
				v.spellings[key] = columnRef{d.name, column}
			}
		}
		columns, _ := file.Column[string](r.conn, "SELECT name FROM pragma_table_info(?)", d.name)
		v.columns = append(v.columns, columns...)
		var spelling, name string
		_ = r.conn.Each("SELECT source_name, column_name FROM _columns WHERE table_name = ?", []any{d.name}, []any{&spelling, &name}, func() error {
			add(spelling, name)
			return nil
		})
		for _, found := range viewField.FindAllStringSubmatch(d.query, -1) {
			add(found[1]+strings.ReplaceAll(found[2], "''", "'"), found[3])
		}
	}
	return v
}
