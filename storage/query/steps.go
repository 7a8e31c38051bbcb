package query

import (
	"encoding/json"
	"errors"
	"slices"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/meaning"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// addStepCheck defines check_step(step, taken), by which a funnel stops at a misspelt step. taken is a JSON array.
func addStepCheck(conn *file.Conn) error {
	isName := func(text string) bool {
		tables, _ := file.Column[string](conn, "SELECT table_name FROM _columns WHERE column_name = 'name'") // It may be any SQLite file.
		return slices.ContainsFunc(tables, func(table string) bool {
			found, _ := file.Scalar[bool](conn, "SELECT 1 FROM "+sqltext.Quote(table)+" WHERE name = ? COLLATE NOCASE LIMIT 1", text)
			return found
		})
	}
	return conn.Direct.AddScalar("check_step", 2, func(args []sqlite.Argument) (any, error) {
		var taken []string
		if json.Unmarshal([]byte(args[1].Text()), &taken) != nil {
			return nil, errors.New("check_step() takes a step and a JSON array of texts")
		}
		return true, meaning.CheckStep(args[0].Text(), taken, isName)
	})
}

// addRefuse defines refuse(reason), by which a query stops where it cannot answer. Like every function, it passes over a null.
func addRefuse(conn *file.Conn) error {
	return conn.Direct.AddScalar("refuse", 1, func(args []sqlite.Argument) (any, error) { return nil, errors.New(args[0].Text()) })
}
