package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// mentionedIn is true of a field that is named after a forgotten email, as in an object with a member for each person.
func (f *Forgotten) mentionedIn(name string) bool { return f.withoutEmails(name) != name }

func (f *Forgotten) withoutTheirColumns(columns []row.Column) []row.Column {
	return slices.DeleteFunc(columns, func(c row.Column) bool { return f.mentionedIn(c.Name) })
}

// eraseFields empties and renames the columns of such fields. Dropping them would break the views that name them.
func (p *Privacy) eraseFields(candidates []candidate, list *Forgotten) error {
	records, err := file.StoredRecords(p.conn, "1")
	for _, r := range records {
		taken, changed := map[string]bool{}, false
		for _, c := range r.Layout.Columns {
			taken[c.Name], taken[c.Field] = true, true
		}
		for i, c := range r.Layout.Columns {
			if err != nil || !list.mentionedIn(c.Field) || slices.Contains(r.Layout.Key, c.Name) {
				continue
			}
			name := names.Claim(taken, "forgotten_field")
			for _, h := range candidates {
				if h.origin == r.Name && h.Has(c.Name) {
					err = errors.Join(err, p.conn.Exec(fmt.Sprintf("UPDATE %s SET %s = NULL WHERE %[2]s IS NOT NULL; ALTER TABLE %[1]s RENAME COLUMN %[2]s TO %[3]s",
						sqltext.Quote(h.name), sqltext.Quote(c.Name), name)))
				}
			}
			err = errors.Join(err, p.conn.Exec("UPDATE _columns SET column_name = ?1, source_name = ?1 WHERE table_name = ?2 AND column_name = ?3", name, r.Name, c.Name))
			r.Layout.Columns[i].Name, r.Layout.Columns[i].Field, changed = name, name, true
			delete(r.Layout.Unread, c.Name)
		}
		// The ends of a table that is gone or edited may still have a key of theirs.
		if list.mentionedIn(r.Ends) {
			r.Ends, changed = list.withoutEmails(r.Ends), true
		}
		if changed {
			err = cmp.Or(err, storeRecord(p.conn, r))
		}
	}
	return err
}
