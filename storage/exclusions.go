package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// notePrivacy records whose a table's rows are, and applies `exclude_fields` to all that its source has stored.
func (p *Privacy) notePrivacy(t *table) error {
	records, err := file.StoredRecords(p.conn, "table_name = ? OR (source = ? AND ?)", t.Name(), t.Source, len(t.Exclude) > 0)
	for _, r := range records {
		was, echo := r.Layout, t.echoOf(r.Name)
		if r.Name == t.Name() {
			r.Layout.People = t.Stream.People
		}
		r.Layout.Excluded, r.Layout.Screened = t.Exclude, slices.Concat(t.Exclude, echo.AliasesOf(t.Exclude))
		if !containsAll(was.Screened, r.Layout.Screened) {
			err = errors.Join(err, p.clearCopies(r, t.Exclude.Screen(echo), slices.DeleteFunc(slices.Clone(t.Exclude), was.Excluded.Has)))
		}
		if r.Name != t.Name() { // Its own stream has yet to learn of what it lacks, through Readmit.
			r.Layout.Excluded = slices.Concat(t.Exclude, slices.DeleteFunc(slices.Clone(was.Excluded), t.Exclude.Has))
		}
		if !was.People.Equal(r.Layout.People) || !slices.Equal(was.Excluded, r.Layout.Excluded) || !slices.Equal(was.Screened, r.Layout.Screened) {
			err = errors.Join(err, storeRecord(p.conn, r))
		}
	}
	return err
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(list, name) })
}

// echoOf takes the name of any of the source's tables. That of an extract's may have a suffix.
func (t Table) echoOf(table string) *sources.Echo {
	for stream, echo := range t.Echoes {
		if name := t.Source + "_" + stream; table == name || strings.HasPrefix(table, extractPrefix+name) {
			return echo
		}
	}
	return nil
}

// clearCopies applies a table's exclusions to it, its versions and the rows that were set aside from it.
// Only of the added entries do its columns tell whether they name a field.
func (p *Privacy) clearCopies(r *file.Record, screen sources.Screen, added sources.Exclusion) error {
	var fields []string
	for _, c := range r.Layout.Columns {
		fields = append(fields, c.Field)
	}
	members := added.MemberCleaner(fields)
	names, err := file.Column[string](p.conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND (name = ? OR name NOT IN (SELECT table_name FROM _tables))", r.Name)
	for _, name := range names {
		if origin, _ := originOf(name, map[string]*file.Record{r.Name: r}); err != nil || origin == nil {
			continue
		}
		var found file.Structure
		found, err = file.StructureOf(p.conn, name)
		if err == nil {
			held := *r
			held.Name = name
			held.Layout.Columns = slices.DeleteFunc(slices.Clone(r.Layout.Columns), func(c file.LayoutColumn) bool { return !found.Has(c.Name) })
			// A copy may have columns that the table has since lost. Those that the table alone has are the user's.
			for _, c := range found.Columns {
				if name != r.Name && !strings.HasPrefix(c.Name, "_") && !slices.ContainsFunc(r.Layout.Columns, file.Named(c.Name)) {
					held.Layout.Columns = append(held.Layout.Columns, file.LayoutColumn{Name: c.Name, Field: c.Name})
				}
			}
			err = p.clearExcluded(&held, screen, members)
		}
	}
	return err
}

// clearExcluded empties the columns rather than dropping them, since a user's view may name them.
func (p *Privacy) clearExcluded(r *file.Record, screen sources.Screen, members func([]byte) []byte) error {
	var changes, filled []string
	var most int64
	for _, c := range r.Layout.Columns {
		clean, subject := screen.Cleaner(c.Field)
		switch {
		case slices.Contains(r.Layout.Key, c.Name):
			continue
		case c.Name == file.ExtraColumn:
			clean = extraCleaner(r.Layout.Excluded, screen)
		case r.Layout.Excluded.Has(c.Field):
			changes, filled = append(changes, sqltext.Quote(c.Name)+" = NULL"), append(filled, sqltext.Quote(c.Name)+" IS NOT NULL")
			continue
		case members != nil && c.Field != "" && c.Declared != "INTEGER" && c.Declared != "REAL" && !screen.IsEcho(c.Field):
			byPath := clean
			clean = func(value []byte, subject []string) []byte {
				if byPath != nil {
					value = byPath(value, subject)
				}
				return members(value)
			}
		case clean == nil:
			continue
		}
		rows, err := p.cleanColumn(r, c.Name, subject, clean)
		if err != nil {
			return err
		}
		most = max(most, rows)
	}
	if changes != nil {
		rows, err := p.conn.Change(fmt.Sprintf("UPDATE %s SET %s WHERE 1 IN (%s)", sqltext.Quote(r.Name), strings.Join(changes, ", "), strings.Join(filled, ", ")))
		if err != nil {
			return err
		}
		most = max(most, rows)
	}
	if most == 0 {
		return nil
	}
	p.notices.add(fmt.Sprintf("exclude_fields: cleared the values that %d rows of %s already had; the file is rewritten without them when tapdeck ends", most, r.Name))
	return errors.Join(emptyTotals(p.conn), file.NoteCleared(p.conn))
}

// extraCleaner is for the object of fields that have no column.
func extraCleaner(excluded sources.Exclusion, screen sources.Screen) func([]byte, []string) []byte {
	return func(extra []byte, _ []string) []byte {
		return sources.EditMembers(extra, func(field string, value []byte) []byte {
			if excluded.Has(field) {
				return nil
			} else if clean, subject := screen.Cleaner(field); clean != nil {
				return clean(value, make([]string, len(subject)))
			}
			return value
		})
	}
}

// cleanColumn passes each stored text through clean, and counts those that change.
func (p *Privacy) cleanColumn(r *file.Record, column string, about []string, clean func([]byte, []string) []byte) (rows int64, err error) {
	var id int64
	var value []byte
	subject := make([]string, len(about))
	terms, targets := []string{"_rowid_", sqltext.Quote(column)}, []any{&id, &value}
	for i, field := range about {
		if at := slices.IndexFunc(r.Layout.Columns, func(c file.LayoutColumn) bool { return c.Field == field }); at >= 0 {
			terms, targets = append(terms, fmt.Sprintf("coalesce(%s, '')", sqltext.Quote(r.Layout.Columns[at].Name))), append(targets, &subject[i])
		}
	}
	// SQLite allows a scan's current row to be updated, and at worst shows it again.
	update := fmt.Sprintf("UPDATE %s SET %s = ? WHERE _rowid_ = ?", sqltext.Quote(r.Name), sqltext.Quote(column))
	err = p.conn.Each(fmt.Sprintf("SELECT %s FROM %s NOT INDEXED WHERE typeof(%s) = 'text'", strings.Join(terms, ", "), sqltext.Quote(r.Name), terms[1]), nil, targets, func() error {
		kept := clean(value, subject)
		if bytes.Equal(kept, value) {
			return nil
		}
		rows++
		return p.conn.Exec(update, string(kept), id)
	})
	return rows, err
}

// eraseCleared rewrites the file if its free space may hold values that were cleared. The note of that outlasts a kill.
func (p *Privacy) eraseCleared() error {
	inPlace := p.tx.opened != nil && p.tx.checkInPlace() == nil // Closing reports one that is not.
	if !inPlace {
		return nil
	}
	if err := p.tx.rollback(); err != nil || !file.HasCleared(p.conn) {
		return err
	}
	if err := p.conn.Explain(p.rewrite()); err != nil {
		return &problem.Problem{What: "the excluded values are cleared, but their bytes are still in " + p.conn.Path + " or its WAL: " + err.Error(), Next: "then sync again", Err: err}
	}
	return file.NoteErased(p.conn)
}

// journalMemory has the exclusions that all of a source's entries in the journal were written under.
const journalMemory = "_excluded"

// applyExclusions empties what earlier runs quoted of requests and replies, once a source excludes more than they did.
// Which of their words were that field's can no longer be told.
func (j *journal) applyExclusions(source string, excluded sources.Exclusion) error {
	was, err := file.Column[string](j.conn, "SELECT e.value FROM _memory m, json_each(m.value) e WHERE m.source = ? AND m.key = ?", source, journalMemory)
	if err != nil || slices.Equal(was, excluded) {
		return err
	}
	list, _ := json.Marshal(append([]string{}, excluded...))
	if err := j.conn.Exec("REPLACE INTO _memory (source, key, value) VALUES (?, ?, ?)", source, journalMemory, string(list)); err != nil || containsAll(was, excluded) {
		return err
	}
	if earlier, err := file.Scalar[bool](j.conn, "SELECT 1 FROM _runs WHERE id != ? UNION ALL SELECT 1 FROM _requests WHERE run_id != ?1 LIMIT 1", j.run); !earlier {
		return err
	}
	return errors.Join(
		j.conn.Exec("UPDATE _requests SET url = ?, request_body = NULL, error_body = NULL WHERE source = ? AND run_id != ?", sources.Excluded, source, j.run),
		j.conn.Exec("DELETE FROM _logs WHERE run_id != ? AND (stream IS NULL OR instr(stream, ?) = 1)", j.run, source+"_"),
		j.conn.Exec("UPDATE _runs SET error = ? WHERE error IS NOT NULL AND id != ?", sources.Excluded, j.run),
		j.conn.Exec(`UPDATE _bookmarks SET state = json_replace(state, '$.failure.what', 'an earlier sync failed', '$.failure.next', 'sync again')
			WHERE source = ? AND json_valid(state)`, source),
		file.NoteCleared(j.conn))
}

// Readmit returns the fields that were kept out of a table's rows and are excluded no longer, and forgets that they were.
func (p *Privacy) Readmit(table string, excluded sources.Exclusion) (sources.Exclusion, error) {
	r, err := file.RecordOf(p.conn, table)
	if err != nil || r == nil {
		return nil, err
	}
	readmitted := slices.DeleteFunc(slices.Clone(r.Layout.Excluded), excluded.Has)
	if len(readmitted) == 0 {
		return nil, nil
	}
	r.Layout.Excluded = slices.DeleteFunc(r.Layout.Excluded, func(field string) bool { return !excluded.Has(field) })
	return readmitted, storeRecord(p.conn, r)
}

// KeptOut lists the fields that a table's rows lack because they were excluded.
func (p *Privacy) KeptOut(table string) (sources.Exclusion, error) {
	r, err := file.RecordOf(p.conn, table)
	if r == nil {
		return nil, p.conn.Explain(err)
	}
	return r.Layout.Excluded, nil
}
