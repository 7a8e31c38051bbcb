package row

import (
	"encoding/json"
	"slices"

	"tapdeck/internal/secret"
)

// ConcealSecrets takes the credentials that a source has repeated out of the values and the names of fields.
// Names, and the values of the key, stay apart.
func (b *Batch) ConcealSecrets(key []string) {
	for i, c := range b.Columns {
		if name := secret.Find([]byte(c.Name)).ReplaceInKey(c.Name); name != c.Name {
			b.Columns = slices.Clone(b.Columns) // It is shared with the read's other batches.
			b.Columns[i].Name = name
		}
	}
	found := secret.Find(b.text)
	if found == nil {
		return
	}
	all := string(b.text)
	for i, c := range b.cells {
		if !c.HasText() {
			continue
		}
		start, length := c.Span()
		replace := found.Replace
		if slices.Contains(key, b.Columns[c.Column].Name) {
			replace = found.ReplaceInKey
		}
		text := replace(all[start : start+length])
		if text == all[start:start+length] {
			continue
		}
		if c.Kind == JSONValue && !json.Valid([]byte(text)) { // The secret was a number.
			quoted, _ := json.Marshal(text)
			text = string(quoted)
		}
		b.cells[i] = b.WithText(c, text)
	}
}
