package pendo

import (
	"context"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// checkSpelling refuses an entry of exclude_fields that is a slip for a field of visitors or accounts.
// Only then is the other kind asked about, since the entry may be theirs.
func (c *client) checkSpelling(ctx context.Context, w sources.Watcher, kind string, fields []metadataField) error {
	described, known := map[string]string{}, jsonrow.Fields(schemas)
	for _, f := range fields {
		described[f.column().Name] = ""
	}
	for name := range usualTypes {
		known = append(known, name)
	}
	if c.Misspelt(described, known) == nil {
		return nil
	}
	others, _ := c.metadataSchema(ctx, w, map[string]string{"visitor": "account", "account": "visitor"}[kind]) // Without it, those cannot be read either.
	for _, f := range others {
		known = append(known, f.column().Name)
	}
	return c.Misspelt(described, known)
}
