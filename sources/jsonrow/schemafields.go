package jsonrow

import (
	"io/fs"
	"strings"
)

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
