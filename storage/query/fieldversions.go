package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// expandFieldVersions writes out each field_versions('table', :field, 'labels'), since SQL takes no parameter for a column.
// It stands for the table's rows and their versions, with `_valid_from` and `_valid_to`, and with that field's `_value`,
// `_field` (the API's name), `_label` and `_type`. labels is the key under which the source remembers display names.
func expandFieldVersions(conn *file.Conn, query string, params Params) (string, error) {
	const name, length = "field_versions", 8
	if !strings.Contains(query, name) {
		return query, nil
	}
	code, values := sqltext.Code(query), params.withDefaults(query)
	for i := len(code) - length; i >= 0; i-- {
		call := code[i : i+length]
		if call[0].Source != name || !call[1].Is("(") || !call[7].Is(")") {
			continue
		}
		param := call[4].Source
		typed, given := values[param[1:]]
		rows, err := fieldVersions(conn, call[2].Value(), call[6].Value(), typed, given)
		if err != nil {
			return "", err
		}
		// The parameter stays in the query, which then asks for it if it is missing.
		query = query[:call[0].Start] + "(SELECT *, " + param + " AS _typed FROM (" + rows + "))" + query[call[7].End:]
	}
	return query, nil
}

func fieldVersions(conn *file.Conn, table, labelsKey, typed string, given bool) (string, error) {
	shape, err := file.ReadShape(conn, table)
	if err != nil || len(shape.Order) == 0 {
		return "SELECT * FROM " + sqltext.Quote(table), nil //nolint:nilerr // Preparing this says what the file lacks.
	}
	var labels map[string]string
	stored, _ := file.Scalar[string](conn, "SELECT value FROM _memory JOIN _tables USING (source) WHERE table_name = ? AND key = ?", table, labelsKey)
	_ = json.Unmarshal([]byte(stored), &labels) // An old file has none, and its labels are null.
	field := shape.Order[0]
	if given {
		if field, err = fieldCalled(table, shape, labels, strings.TrimSpace(typed)); err != nil {
			return "", err
		}
	}
	label := "NULL"
	if labels != nil {
		label = file.Literal(cmp.Or(labels[field.Name], field.Name))
	}
	shared := fmt.Sprintf("SELECT %s, _as_of, _deleted_at, %s AS _value, %s AS _field, %s AS _label, %s AS _type", file.QuoteAll(shape.Names()),
		sqltext.Quote(field.SQLName), file.Literal(field.Name), label, file.Literal(string(field.Type)))
	versions, err := file.VersionsOf(conn, table)
	since := "NULL"
	if shape.Taken["_since"] {
		since = "_since"
	}
	rows := fmt.Sprintf("%s, %s AS _valid_from, NULL AS _valid_to FROM %s", shared, since, sqltext.Quote(table))
	if versions != "" {
		rows += fmt.Sprintf(" UNION ALL %s, _valid_from, _valid_to FROM %s", shared, sqltext.Quote(versions))
	}
	return rows, err
}

// fieldCalled takes a column's name before the API's, and that before a display name.
func fieldCalled(table string, shape *file.Shape, labels map[string]string, typed string) (file.Field, error) {
	var fields []file.Field
	var spellings []string
	for kind := range 3 {
		for _, f := range shape.Order {
			if spelling := []string{f.SQLName, f.Name, labels[f.Name]}[kind]; spelling != "" {
				fields, spellings = append(fields, f), append(spellings, spelling)
			}
		}
	}
	at := slices.Index(spellings, typed)
	if at < 0 {
		at = slices.IndexFunc(spellings, func(s string) bool { return strings.EqualFold(s, typed) })
	}
	if at >= 0 {
		return fields[at], nil
	}
	for name, label := range labels {
		if typed != "" && (strings.EqualFold(typed, label) || names.SnakeCase(typed) == names.SnakeCase(name)) && !shape.Has(name) {
			return file.Field{}, &Error{fmt.Sprintf("the field %s is not stored in %s; select it in the config, and run `tapdeck sync`", name, table)}
		}
	}
	next := fmt.Sprintf("SELECT name FROM pragma_table_info(%s) lists the columns", file.Literal(table))
	if nearest, found := parse.NearestName(typed, spellings); found {
		next = "did you mean " + nearest + "?"
	}
	return file.Field{}, &Error{fmt.Sprintf("%s has no field %.60q; %s", table, typed, next)}
}
