package storage

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// Views makes the views of streams and models, and leaves alone those that the user has changed.
type Views struct {
	conn    *file.Conn
	tx      *transaction
	notices *notices
	totals  *Totals
	// warned are the changed views that the user was told of in this run.
	warned map[string]bool
}

// defineViews creates or updates the table's views. One that is no longer
// declared stays, because a user's query may name it.
func (v *Views) defineViews(t *table) error {
	if len(t.Views) == 0 {
		return nil
	}
	taken, err := file.TakenNames(v.conn, "type != 'view'")
	if err != nil {
		return err
	}
	for _, view := range t.Views {
		name := names.Claim(taken, t.Source+"_"+names.SnakeCase(view.Name))
		wanted := fmt.Sprintf("CREATE VIEW %s AS %s", sqltext.Quote(name), viewQuery(t, view))
		if err := v.defineView(t.Name(), name, wanted); err != nil {
			return err
		}
	}
	return nil
}

// defineView replaces only what `_views` says that we made.
func (v *Views) defineView(owner, name, wanted string) error {
	current, err := file.Scalar[string](v.conn, "SELECT sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE", name)
	made, madeErr := file.Scalar[string](v.conn, "SELECT sql FROM _views WHERE view_name = ? AND table_name = ?", name, owner)
	err = errors.Join(err, madeErr)
	switch {
	case err != nil || (current == wanted && made == wanted):
		return err
	case current != "" && current != made && current != wanted:
		if !v.warned[name] {
			v.warned[name] = true
			v.notices.add(fmt.Sprintf("%s is not as tapdeck made it for %s, so it is left alone; drop or rename it to get tapdeck's", name, strings.TrimSuffix(owner, models.Owner(""))))
		}
		return nil
	}
	return errors.Join(v.conn.Exec(fmt.Sprintf("DROP VIEW IF EXISTS %s; %s", sqltext.Quote(name), wanted)), v.recordView(name, owner, wanted))
}

func (v *Views) recordView(name, table, sql string) error {
	return v.conn.Exec("REPLACE INTO _views (view_name, table_name, sql) VALUES (?, ?, ?)", name, table, sql)
}

// renamable matches what SQLite rewrites in such a view when its table or a column is renamed.
var renamable = regexp.MustCompile(`\bt\.(?:"(?:[^"]|"")+"|\w+)|\nFROM "(?:[^"]|"")+"`)

// adoptViews serves a file that does not say which views are ours: they are those that look it.
func (v *Views) adoptViews() error {
	var name, sql string
	views := map[string]string{}
	err := v.conn.Each("SELECT name, sql FROM sqlite_schema WHERE type = 'view' AND NOT EXISTS (SELECT 1 FROM _views)", nil, []any{&name, &sql}, func() error {
		views[name] = sql
		return nil
	})
	for name, sql := range views {
		match := file.MadeView.FindStringSubmatch(sql)
		if match == nil {
			continue
		}
		// It may have followed its table to a new name.
		table, findErr := file.Scalar[string](v.conn, `SELECT table_name FROM _tables WHERE table_name = ?1 OR table_name IN (
			SELECT substr(name, 1, instr(name, '__') - 1) FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?1) ORDER BY table_name != ?1`, match[1])
		err = errors.Join(err, findErr)
		if table != "" {
			err = errors.Join(err, v.recordView(name, table, sql))
		}
	}
	return err
}

// reclaimViews keeps an edited table's views ours where they have only followed a renaming.
func (v *Views) reclaimViews(table string) error {
	followed := func(made, current string) bool {
		return renamable.ReplaceAllString(made, "") == renamable.ReplaceAllString(current, "")
	}
	return errors.Join(v.reclaim(followed, "v.table_name = ?", table), v.reclaimModels(table))
}

// reclaim records as ours the present text of those changed views that meet the condition and have only followed a renaming.
func (v *Views) reclaim(followed func(made, current string) bool, condition string, args ...any) error {
	var name, made, current string
	ours := map[string]string{}
	err := v.conn.Each("SELECT name, v.sql, s.sql FROM _views v JOIN sqlite_schema s ON name = view_name WHERE v.sql != s.sql AND "+condition,
		args, []any{&name, &made, &current}, func() error {
			if followed(made, current) {
				ours[name] = current
			}
			return nil
		})
	for name, sql := range ours {
		err = errors.Join(err, v.conn.Exec("UPDATE _views SET sql = ? WHERE view_name = ?", sql, name))
	}
	return err
}

func viewQuery(t *table, view sources.View) string {
	taken := map[string]bool{}
	var columns []string
	show := func(expression, name string) {
		columns = append(columns, expression+" AS "+sqltext.Quote(names.Claim(taken, name)))
	}
	if view.KeyAs != "" && len(t.Stream.Key) > 0 {
		show("t."+t.shape.Quoted(t.Stream.Key[0]), view.KeyAs)
	}
	for _, name := range view.Keep {
		show("t."+t.shape.Quoted(name), t.shape.Fields[name].SQLName)
	}
	object := objectIn(t, view.JSON)
	from := sqltext.Quote(t.Name()) + " t"
	if view.Each {
		from += ", json_each(" + object + ") item"
		object = "CASE item.type WHEN 'object' THEN item.value END"
	}
	for _, f := range view.Fields[:min(len(view.Fields), MaxColumns)] {
		show(typed(member(object, f.Name), f.Type), names.SnakeCase(f.Name))
	}
	if view.Each {
		show("item.key + 1", "position")
	}
	if t.Stream.Entity {
		show("t."+file.DeletedColumn, file.DeletedColumn)
	}
	query := "SELECT\n  " + strings.Join(columns, ",\n  ") + "\nFROM " + from
	if view.Only.Column != "" {
		query += fmt.Sprintf(" WHERE t.%s IN (%s)", t.shape.Quoted(view.Only.Column), file.IntegerList(view.Only.Values))
	}
	return query
}

// objectIn is a JSON field of the table t. Text that is not JSON was kept as sent, and must not break the query.
func objectIn(t *table, field string) string {
	return fmt.Sprintf("CASE WHEN json_valid(t.%s) THEN t.%[1]s END", t.shape.Quoted(field))
}

var plainLabel = regexp.MustCompile(`^[\w -]+$`)

// member reads one member of an object. Older SQLite clients cannot put every name in a path.
func member(object, name string) string {
	if plainLabel.MatchString(name) {
		return fmt.Sprintf(`json_extract(%s, '$."%s"')`, object, name)
	}
	return fmt.Sprintf("(SELECT value FROM json_each(%s) WHERE key = %s)", object, file.Literal(name))
}

// typed converts a JSON value as a table would have it, and leaves one that does not fit as it is.
func typed(value string, t row.Type) string {
	var conversion string
	switch t {
	case row.Integer, row.Number:
		// Comparing with a NUMERIC converts the text only if all of it is a number.
		conversion = "CASE WHEN CAST(v AS NUMERIC) = v THEN CAST(v AS NUMERIC) ELSE v END"
	case row.Boolean:
		conversion = "CASE lower(v) WHEN 'true' THEN 1 WHEN '1' THEN 1 WHEN 'false' THEN 0 WHEN '0' THEN 0 ELSE v END"
	case row.Time:
		const zoned = "CASE WHEN v GLOB '*[+-][0-9][0-9][0-9][0-9]' THEN replace(substr(v, 1, length(v) - 2), 'Z', '') || ':' || substr(v, -2) ELSE v END"
		conversion = "coalesce(CASE WHEN v GLOB '[0-9][0-9][0-9][0-9]-*' THEN strftime('%Y-%m-%dT%H:%M:%SZ', " + zoned + ") END, v)"
	case row.TimeMillis:
		conversion = "coalesce(CASE typeof(v) WHEN 'integer' THEN strftime('%Y-%m-%dT%H:%M:%fZ', v / 1000.0, 'unixepoch') END, v)"
	default:
		return value
	}
	return fmt.Sprintf("(SELECT %s FROM (SELECT %s AS v))", conversion, value)
}
