package jsonrow

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources/row"
)

// Schema reads the columns in schemas/NAME.json, an object of field names and
// types. The files are embedded, so a fault in one is a bug and panics.
func Schema(files fs.FS, name string) (columns []row.Column) {
	data, err := fs.ReadFile(files, "schemas/"+name+".json")
	if err == nil {
		err = jx.DecodeBytes(data).Obj(func(d *jx.Decoder, field string) error {
			kind, err := d.Str()
			columns = append(columns, row.Column{Name: field, Type: row.Type(kind)})
			return err
		})
	}
	if err != nil {
		panic(fmt.Sprintf("schema of %s: %v", name, err))
	}
	return columns
}

// Fields lists the fields of all of a connector's schemas.
func Fields(files fs.FS) (fields []string) {
	entries, _ := fs.ReadDir(files, "schemas") // They are embedded.
	for _, entry := range entries {
		for _, c := range Schema(files, strings.TrimSuffix(entry.Name(), ".json")) {
			fields = append(fields, c.Name)
		}
	}
	return fields
}
