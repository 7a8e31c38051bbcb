package marketo

import (
	"tapdeck/sources"
)

// Models are the views that a source of this type adds to the file.
func Models() []sources.Model { return sources.Models(models) }
