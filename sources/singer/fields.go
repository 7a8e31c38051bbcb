package singer

import (
	"fmt"
	"slices"

	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
)

// Fields returns those that are wanted, or nil if none is left out, so that new ones are wanted too.
func (e *Entry) Fields() map[string]bool {
	fields, narrowed := map[string]bool{}, false
	for _, name := range e.fieldNames() {
		fields[name] = true
	}
	for _, n := range e.Metadata {
		if len(n.Breadcrumb) == 2 {
			wanted := n.Metadata["inclusion"] == "automatic" || !n.leftOut()
			fields[n.Breadcrumb[1]], narrowed = wanted, narrowed || !wanted
		}
	}
	if !narrowed {
		return nil
	}
	return fields
}

// fieldNames are those of the schema and of the metadata.
func (e *Entry) fieldNames() []string {
	names := e.schemaFields()
	for _, n := range e.Metadata {
		if len(n.Breadcrumb) == 2 {
			names = append(names, n.Breadcrumb[1])
		}
	}
	return distinct(names)
}

// findFields returns the tap's spelling of each field.
func (e *Entry) findFields(key string, fields ...string) (spelled []string, err error) {
	known := e.fieldNames()
	for _, field := range fields {
		at := slices.Index(known, field)
		if at < 0 {
			at = slices.IndexFunc(known, sameName(field))
		}
		if at < 0 {
			return nil, &problem.Problem{What: fmt.Sprintf("%s: the stream %.60q has no field %.60q", key, e.Name(), field), Next: parse.Suggest(field, known)}
		}
		spelled = append(spelled, known[at])
	}
	return spelled, nil
}

// narrow selects the given fields and those that rows, bookmarks and deletions need.
func (e *Entry) narrow(fields []string) {
	needed := slices.Concat(fields, e.key(), e.noteTexts("view-key-properties"), []string{e.replicationKey(), deletedField.Name})
	for _, name := range e.fieldNames() {
		keep := slices.Contains(needed, name) || e.note("properties", name)["inclusion"] == "automatic"
		e.annotate("selected", keep, "properties", name)
	}
}

func (e *Entry) schemaFields() (names []string) {
	for _, column := range newSchemaReader(e.Schema).columns() {
		names = append(names, column.Name)
	}
	return names
}
