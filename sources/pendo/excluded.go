package pendo

import (
	"context"
	"maps"
	"slices"
	"strings"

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
	// Events bring fields that nothing describes, such as country, so only what looks like metadata can be judged.
	for _, entry := range c.OwnExclude {
		if !strings.Contains(entry, ".") && !strings.HasPrefix(strings.ToLower(entry), "meta") && !sources.IsEmailField(entry) {
			known = append(known, entry)
		}
	}
	known = slices.AppendSeq(known, maps.Keys(usualTypes))
	if c.Misspelt(described, known) == nil {
		return nil
	}
	others, _ := c.metadataSchema(ctx, w, map[string]string{"visitor": "account", "account": "visitor"}[kind]) // Without it, those cannot be read either.
	for _, f := range others {
		known = append(known, f.column().Name)
	}
	return c.Misspelt(described, known)
}
