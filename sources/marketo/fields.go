package marketo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// field is how any of the describe endpoints gives a field.
type field struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	DataType    string `json:"dataType"`
}

// fieldTypes are those that are not text. Percents are documented as whole, and are not.
var fieldTypes = map[string]row.Type{
	"integer": row.Integer, "score": row.Integer, "float": row.Number, "currency": row.Number, "percent": row.Number,
	"boolean": row.Boolean, "datetime": row.Time, "date": row.Date, "array": row.JSON,
}

// columnsOf keeps the first of each name, and a declared column's type.
func columnsOf(fields []field, declared []row.Column) (columns []row.Column) {
	for _, f := range fields {
		if f.Name == "" {
			continue
		}
		c := row.Column{Name: f.Name, Type: row.Text}
		if kind, typed := fieldTypes[strings.ToLower(f.DataType)]; typed {
			c.Type = kind
		}
		if i := slices.IndexFunc(declared, func(d row.Column) bool { return d.Name == f.Name }); i >= 0 {
			c = declared[i]
		}
		columns = append(columns, c)
	}
	return row.MergeColumns(columns)
}

// choose finds what a config key names among the account's things, by any of
// their names and in any letter case. Each thing's first name is the one to suggest.
func choose[Thing any](key string, typed []string, things []Thing, listed func(Thing) []string) (chosen []Thing, err error) {
	picked := make([]bool, len(things))
	for _, text := range typed {
		found := false
		var candidates []string
		for i, thing := range things {
			spellings := listed(thing)
			candidates = append(candidates, spellings[0])
			if slices.ContainsFunc(spellings, func(name string) bool { return strings.EqualFold(name, text) || names.SnakeCase(name) == text }) {
				picked[i], found = true, true
			}
		}
		if !found {
			return nil, &problem.Problem{What: fmt.Sprintf("%s names %.80q, which this Marketo account does not have", key, text), Next: parse.Suggest(text, candidates), Err: sources.ErrBadChoice}
		}
	}
	for i, thing := range things {
		if picked[i] || typed == nil {
			chosen = append(chosen, thing)
		}
	}
	return chosen, nil
}

// describe reads the endpoints that answer with one object and its fields.
func describe(ctx context.Context, c *api.Client, w sources.Watcher, r api.Request) ([]field, error) {
	type described struct{ Fields []field }
	return api.LongerOfTwo(func() ([]field, error) {
		object, err := api.FetchOne(ctx, c, w, r, func(d described) bool { return len(d.Fields) > 0 })
		return object.Fields, err
	})
}

// selection is a sources.Plan's Selection for a config key.
func selection(key string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return key + ": " + strings.Join(names, ", ")
}
