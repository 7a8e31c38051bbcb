package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/sqltext"
)

// AddColumns adds columns, each given as in CREATE TABLE, after a table's last one.
// Every ALTER TABLE makes SQLite parse the whole file's schema again, so it runs one at most, and none for an empty table.
func AddColumns(conn *Conn, table string, definitions ...string) error {
	if len(definitions) == 0 {
		return nil
	}
	name := "main." + sqltext.Quote(table)
	alter := fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", name, definitions[0])
	var kind, sql, created string
	var indexes []string
	remake, err := Scalar[bool](conn, "SELECT NOT EXISTS (SELECT 1 FROM "+name+")")
	err = errors.Join(err, conn.Each(`SELECT type, sql FROM main.sqlite_schema WHERE tbl_name = ?1 COLLATE NOCASE AND sql IS NOT NULL
		UNION ALL SELECT type, sql FROM sqlite_temp_schema WHERE tbl_name = ?1 COLLATE NOCASE AND type = 'trigger'`, []any{table}, []any{&kind, &sql}, func() error {
		switch kind {
		case "table":
			created = sql
		case "index":
			indexes = append(indexes, sql)
		default:
			remake = false
		}
		return nil
	}))
	if err != nil {
		return err
	}
	end := endOfColumns(created)
	with := func(definitions []string) string {
		return created[:end] + ", " + strings.Join(definitions, ", ") + created[end:]
	}
	switch {
	case end == 0:
		return fmt.Errorf("%s is no ordinary table", table)
	case remake:
		for _, statement := range slices.Concat([]string{"DROP TABLE " + name, with(definitions)}, indexes) {
			if err := conn.Exec(statement); err != nil {
				return err
			}
		}
		return nil
	case len(definitions) > 1:
		// ALTER TABLE then puts the first column where the columns used to end, and checks the whole text.
		err := conn.Exec("PRAGMA writable_schema = ON; UPDATE main.sqlite_schema SET sql = ? WHERE type = 'table' AND name = ? COLLATE NOCASE", with(definitions[1:]), table)
		if err := errors.Join(err, conn.Exec("PRAGMA writable_schema = OFF")); err != nil {
			return err
		}
	}
	return conn.Exec(alter)
}

// endOfColumns is the offset in a CREATE TABLE of the comma before its constraints, or else of its closing bracket.
func endOfColumns(created string) int {
	tokens, depth := sqltext.Code(created), 0
	for i, t := range tokens {
		switch {
		case t.Is("("):
			depth++
		case depth == 1 && (t.Is(")") || t.Is(",") && tokens[i+1].Is("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN")):
			return t.Start
		case t.Is(")"):
			depth--
		}
	}
	return 0
}
