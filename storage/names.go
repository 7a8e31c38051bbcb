package storage

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/sources"
)

// token is a name in SQL, bare or quoted, or a text in single quotes.
type token struct {
	// quote is the opening mark, or 0. The text is without it.
	quote      byte
	text       string
	start, end int
}

var tokenOrComment = regexp.MustCompile("--[^\n]*|(?s:/\\*.*?(?:\\*/|$))|(?:'[^']*')+|(?:\"[^\"]*\")+|(?:`[^`]*`)+|\\[[^]]*]|[\\w$[:^ascii:]]+")

func tokensOf(query string) (tokens []token) {
	for _, at := range tokenOrComment.FindAllStringIndex(query, -1) {
		t := token{text: query[at[0]:at[1]], start: at[0], end: at[1]}
		switch mark := t.text[:1]; mark {
		case "-", "/":
			continue
		case "[":
			t.quote, t.text = '[', t.text[1:len(t.text)-1]
		case "'", `"`, "`":
			t.quote, t.text = mark[0], strings.ReplaceAll(t.text[1:len(t.text)-1], mark+mark, mark)
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// definition is a table, or a view with its SELECT.
type definition struct{ name, query string }

// schema is the file's tables and views by name in lower case.
type schema map[string]definition

func (r *Reader) schema() (schema, error) {
	all := schema{}
	var d definition
	err := r.each("SELECT name, iif(type = 'view', sql, '') FROM sqlite_schema WHERE type IN ('table', 'view')", nil, []any{&d.name, &d.query}, func() error {
		all[strings.ToLower(d.name)] = d
		return nil
	})
	return all, err
}

// namedIn lists the tables and views whose names occur in a query, and then those that occur in these views.
func (s schema) namedIn(query string) (named []definition) {
	seen := map[string]bool{}
	for pending := []string{query}; len(pending) > 0; pending = pending[1:] {
		for _, t := range tokensOf(pending[0]) {
			key := strings.ToLower(t.text)
			if d, found := s[key]; found && !seen[key] && (t.quote != '\'' || followsFrom(pending[0][:t.start])) {
				seen[key], d.query = true, selectOf(d.query)
				named, pending = append(named, d), append(pending, d.query)
			}
		}
	}
	return named
}

// followsFrom is where SQLite takes even single quotes for a name.
func followsFrom(before string) bool {
	before = strings.TrimSpace(before)
	word := strings.ToUpper(before[max(len(before)-len("FROM"), 0):])
	return word == "FROM" || word == "JOIN"
}

func selectOf(createView string) string {
	for _, t := range tokensOf(createView) {
		if t.quote == 0 && strings.EqualFold(t.text, "AS") {
			return createView[t.end:]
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
	_ = r.each("EXPLAIN "+query, make([]any, parameters), []any{&unused, &opcode, &unused, &rootPage, &unused, &unused, &unused, &unused}, func() error {
		if opcode == "OpenRead" || opcode == "ReopenIdx" {
			rootPages = append(rootPages, rootPage)
		}
		return nil
	})
	opened, err := column[string](&r.session, "SELECT tbl_name FROM sqlite_schema WHERE rootpage IN ("+integerList(rootPages)+")")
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
		columns, _ := column[string](&r.session, "SELECT name FROM pragma_table_info(?)", d.name)
		v.columns = append(v.columns, columns...)
		var spelling, name string
		_ = r.each("SELECT source_name, column_name FROM _columns WHERE table_name = ?", []any{d.name}, []any{&spelling, &name}, func() error {
			add(spelling, name)
			return nil
		})
		for _, found := range viewField.FindAllStringSubmatch(d.query, -1) {
			add(found[1]+strings.ReplaceAll(found[2], "''", "'"), found[3])
		}
	}
	return v
}

// ColumnNames gives the names that a table has for the fields, or will give them. The file need not exist.
func ColumnNames(path, table string, fields []sources.Column) (names []string) {
	known := &shape{fields: map[string]field{}, taken: map[string]bool{}}
	if r, err := OpenReader(path); err == nil {
		if stored, err := r.readShape(table); err == nil {
			known = stored
		}
		_ = r.Close()
	}
	for _, c := range fields {
		f, found := known.fields[c.Name]
		if !found && len(known.order) >= MaxColumns {
			f.column = extraColumn
		} else if !found {
			f = known.add(c)
		}
		names = append(names, f.column)
	}
	return names
}
