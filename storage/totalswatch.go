package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// watch stores the triggers that count changes: one for a row that comes or goes, and two for one that is altered.
func (ts *Totals) watch(t *models.Totals) error {
	tables, err := file.Column[string](ts.conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name COLLATE NOCASE IN ("+file.TextList(append([]string{t.Table}, t.Reads...))+")")
	for _, table := range tables {
		all, listErr := ts.triggersOn(t, table, "", func(rows ...string) string {
			return fmt.Sprintf("UPDATE _memory SET value = value + %d WHERE source = %s AND key = %s", len(rows), file.Literal(t.Source), file.Literal(t.Table))
		})
		err = errors.Join(err, listErr)
		for _, one := range all {
			err = errors.Join(err, ts.conn.Exec("CREATE TRIGGER "+sqltext.Quote(one.name)+" "+one.body))
		}
	}
	return err
}

// unwatch drops the triggers and the index, wherever a renaming has taken them.
func (ts *Totals) unwatch(t *models.Totals) error {
	drops, err := file.Column[string](ts.conn, `SELECT format('DROP %s main."%w"', type, name) FROM sqlite_schema WHERE type IN ('trigger', 'index') AND instr(name, ?) = 1`, t.Table+"__")
	for _, drop := range drops {
		err = errors.Join(err, ts.conn.Exec(drop))
	}
	return errors.Join(err, ts.conn.Exec("DELETE FROM _memory WHERE source = ? AND key = ?", t.Source, t.SchemaKey()))
}

// triggersOn do an action for the old and new rows of each change. An update is one only if it alters a column that the totals name,
// or the key, by which UPDATE OR REPLACE removes another row without a trigger. So reading the same rows again is none.
func (ts *Totals) triggersOn(t *models.Totals, table, suffix string, action func(rows ...string) string) ([]trigger, error) {
	var differs []string
	if table != t.Table {
		columns, err := file.Column[string](ts.conn, "SELECT name FROM pragma_table_info(?) UNION ALL SELECT 'rowid' FROM pragma_table_list(?1) WHERE NOT wr", table)
		views, viewsErr := file.Column[string](ts.conn, "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name IN ("+file.TextList(t.Reads)+")")
		keys, keysErr := file.Column[string](ts.conn, `SELECT c.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE i."unique" AND c.name IS NOT NULL`, table)
		if err := errors.Join(err, viewsErr, keysErr); err != nil {
			return nil, err
		}
		code := sqltext.Code(t.All + "\n" + strings.Join(views, "\n"))
		for _, c := range columns {
			if slices.Contains(keys, c) || slices.ContainsFunc(code, func(token sqltext.Token) bool { return strings.EqualFold(token.Name(), c) }) {
				differs = append(differs, fmt.Sprintf("old.%s IS NOT new.%[1]s", sqltext.Quote(c)))
			}
		}
	}
	when := ""
	if len(differs) > 0 {
		when = " WHEN " + strings.Join(differs, " OR ")
	}
	on := func(event, when string, rows ...string) trigger {
		return trigger{
			t.Table + "__" + strings.TrimPrefix(table, t.Table) + "_" + strings.ToLower(event) + suffix,
			fmt.Sprintf("AFTER %s ON %s%s BEGIN %s; END", event, sqltext.Quote(table), when, action(rows...)),
		}
	}
	return []trigger{on("INSERT", "", "new"), on("DELETE", "", "old"), on("UPDATE", when, "old", "new")}, nil
}

// follow comes before the writer changes a table of so many rows. For this transaction it notes the changed rows, which say what to count again.
func (ts *Totals) follow(table string, rows int64) error {
	before, begun := ts.filling[table]
	for _, t := range ts.byTable {
		if !slices.Contains(t.Reads, table) {
			continue
		}
		if !begun {
			before, ts.filling[table] = rows, rows
		}
		key := t.Changed(table)
		many := rows-before > max(fewRows, before/8)
		if ts.tx.triggers.byTable[key] != nil && !many {
			continue
		}
		wanted, err := ts.notingTriggers(t, table, many)
		if err := errors.Join(err, ts.tx.triggers.set(key, wanted)); err != nil {
			return err
		}
	}
	return nil
}

// notingTriggers are none unless the totals are watched, which ends once many rows have come.
func (ts *Totals) notingTriggers(t *models.Totals, table string, many bool) ([]trigger, error) {
	watched, err := file.Scalar[bool](ts.conn, "SELECT 1 FROM _memory WHERE source = ? AND key = ?", t.Source, t.SchemaKey())
	if watched && many {
		return nil, ts.unwatch(t)
	}
	if !watched || t.Noted[table] == nil {
		return nil, err
	}
	if err := ts.makeNotes(t, table); err != nil {
		return nil, err
	}
	return ts.triggersOn(t, table, "_noted", func(rows ...string) string {
		for i, row := range rows {
			rows[i] = "(" + row + "." + strings.Join(t.Noted[table], ", "+row+".") + ")"
		}
		return "INSERT INTO " + t.Changed(table) + " VALUES " + strings.Join(rows, ", ")
	})
}

func (ts *Totals) makeNotes(t *models.Totals, table string) error {
	return ts.conn.Exec(fmt.Sprintf("CREATE TEMP TABLE IF NOT EXISTS %s (%s)", t.Changed(table), strings.Join(t.Noted[table], ", ")))
}
