package sources

import (
	"io/fs"
	"path"
	"strings"
)

// Model is a view that answers a question from a source's tables.
type Model struct {
	// Name gets the source's prefix. The models named timeline together make `people_timeline`.
	Name string
	// SQL is a comment that defines it, and then one SELECT. It is a text/template with these functions:
	//
	//	table STREAM               the stream's table, without which the view is not made
	//	has STREAM [FIELD]         whether the file has that table, or that field of it
	//	field ALIAS STREAM FIELD   the field's column, or NULL
	//	fields STREAM GLOB         the columns of the fields whose names, in lower case, match
	//	model NAME                 the view of another of the source's models
	//	day EXPRESSION             a time's date in the config's time zone
	//	source                     the source's name, as text
	SQL string
}

// Models reads models/*.sql. Each may use the templates that models/shared.tmpl defines.
func Models(files fs.FS) (models []Model) {
	shared, _ := fs.ReadFile(files, "models/shared.tmpl") // There need be none.
	names, _ := fs.Glob(files, "models/*.sql")
	for _, name := range names {
		text, _ := fs.ReadFile(files, name) // They are embedded.
		models = append(models, Model{Name: strings.TrimSuffix(path.Base(name), ".sql"), SQL: string(text) + string(shared)})
	}
	return models
}
