package query

import (
	"errors"
	"fmt"
	"slices"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// shadowOldFile shows a file of an older tapdeck as the next sync will leave it.
func (r *Reader) shadowOldFile() (err error) {
	if r.marked, err = file.MarkedTables(r.conn); err != nil {
		return err
	}
	if len(r.marked) == 0 {
		return shadowOldModels(r.conn)
	}
	var script string
	for _, t := range r.marked {
		script += markedViews(t)
	}
	if err := errors.Join(makeTemporary(r.conn, script), shadowOldModels(r.conn)); err != nil {
		return err
	}
	// A stored view would go past the temporary ones.
	script, err = file.Scalar[string](r.conn, `SELECT coalesce(group_concat('CREATE TEMP' || substr(sql, length('CREATE ')) || char(10) || ';', ''), '')
		FROM main.sqlite_schema WHERE type = 'view' AND lower(name) NOT IN (SELECT lower(name) FROM sqlite_temp_schema)`)
	return errors.Join(err, makeTemporary(r.conn, script))
}

func makeTemporary(conn *file.Conn, script string) error {
	return errors.Join(conn.Exec("PRAGMA query_only = 0;"+script), conn.Exec("PRAGMA query_only = 1"))
}

// markedViews divides a table into its live rows and its versions.
func markedViews(t file.MarkedTable) string {
	name, columns := sqltext.Quote(t.Name), "*"
	if t.Versions != "" && !t.Has(file.SinceColumn) {
		columns += ", NULL AS " + file.SinceColumn
	}
	script := fmt.Sprintf("CREATE TEMP VIEW %s AS SELECT %s FROM main.%[1]s WHERE NOT %[3]s;", name, columns, file.IsMarked)
	if t.Versions == "" {
		return script
	}
	if !t.Has(file.MergedColumn) {
		columns += ", NULL AS " + file.MergedColumn
	}
	return script + fmt.Sprintf("CREATE TEMP VIEW %s AS SELECT %s, %s AS %s, %s AS %s FROM main.%s WHERE %s;",
		sqltext.Quote(t.Versions), columns, file.MarkedFrom, file.ValidFromColumn, file.MarkedTo, file.ValidToColumn, name, file.IsMarked)
}

// isShadowed reports whether a view, which has no rowids, stands in front of a table.
func (r *Reader) isShadowed(table string) bool {
	return slices.ContainsFunc(r.marked, func(t file.MarkedTable) bool { return t.Name == table })
}

// comingVersions names the tables of versions that an old file has only as views.
func (r *Reader) comingVersions() (names []string) {
	for _, t := range r.marked {
		if t.Versions != "" {
			names = append(names, t.Versions)
		}
	}
	return names
}
