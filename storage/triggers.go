package storage

import (
	"errors"
	"slices"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// trigger is a name and what follows it in CREATE TRIGGER.
type trigger struct{ name, body string }

// triggers are the writer's own. They are TEMP, so that edits by hand do not fire them,
// and end with the transaction, after which another program may drop their tables.
type triggers struct {
	conn    *file.Conn
	byTable map[string][]trigger
}

// set replaces a table's triggers.
func (ts *triggers) set(table string, wanted []trigger) (err error) {
	if slices.Equal(ts.byTable[table], wanted) {
		return nil
	}
	for _, t := range ts.byTable[table] {
		err = errors.Join(err, ts.conn.Exec("DROP TRIGGER IF EXISTS temp."+sqltext.Quote(t.name)))
	}
	ts.byTable[table] = wanted
	for _, t := range wanted {
		err = errors.Join(err, ts.conn.Exec("CREATE TEMP TRIGGER "+sqltext.Quote(t.name)+" "+t.body))
	}
	return err
}

func (ts *triggers) dropAll() (err error) {
	for table := range ts.byTable {
		err = errors.Join(err, ts.set(table, nil))
	}
	return err
}

func (ts *triggers) rolledBack() { clear(ts.byTable) }
