package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// Totals keeps the stored totals of models. Stored triggers count every change to what they come from, whoever makes it,
// and a view takes the totals only while that count is 0 and the schema is as it was. So no failure here makes an answer wrong.
type Totals struct {
	conn *file.Conn
	tx   *transaction
	// byTable are those of the models that this run has installed.
	byTable map[string]*models.Totals
	// filling has, for each table that a pass is writing to, how many rows it had before.
	filling map[string]int64
}

const (
	// fewRows may be added to a table of any size before its triggers are dropped, to keep a large load fast.
	fewRows = 10_000
	// indexedFrom is the size of a table in which an index finds a few parts much sooner than a scan.
	indexedFrom = 200_000
)

// declare makes the tables that a source's views read, and drops those that they no longer do.
func (ts *Totals) declare(source string, wanted map[string]*models.Totals) error {
	maps.DeleteFunc(ts.byTable, func(_ string, t *models.Totals) bool { return t.Source == source })
	maps.Copy(ts.byTable, wanted)
	made, err := file.Column[string](ts.conn, "SELECT key FROM _memory WHERE source = ? AND key GLOB ? || '*' AND key NOT GLOB '*:*'", source, models.TotalsPrefix)
	for _, table := range made {
		if wanted[table] == nil {
			err = errors.Join(err, ts.drop(&models.Totals{Source: source, Table: table}))
		}
	}
	for _, table := range slices.Sorted(maps.Keys(wanted)) {
		if ts.conn.Exec(fmt.Sprintf("SELECT %s FROM %s LIMIT 0", wanted[table].Columns, sqltext.Quote(table))) != nil {
			err = errors.Join(err, ts.remake(wanted[table]))
		}
	}
	return err
}

func (ts *Totals) drop(t *models.Totals) error {
	return errors.Join(ts.unwatch(t), ts.conn.Exec("DROP TABLE IF EXISTS "+sqltext.Quote(t.Table)),
		ts.conn.Exec("DELETE FROM _memory WHERE source = ? AND key = ?", t.Source, t.Table))
}

// remake leaves an empty table that no view takes.
func (ts *Totals) remake(t *models.Totals) error {
	err, create := ts.drop(t), "CREATE TABLE "+sqltext.Quote(t.Table)
	// The query gives the columns their types, unless an edit by hand has broken it.
	if err == nil && ts.conn.Exec(fmt.Sprintf("%s AS SELECT %s FROM (%s) WHERE 0 LIMIT 0", create, t.Columns, t.All)) != nil {
		err = ts.conn.Exec(create + " (" + t.Columns + ")")
	}
	return errors.Join(err, ts.conn.Exec("INSERT INTO _memory VALUES (?, ?, '1')", t.Source, t.Table))
}

// Refresh is for when a pass has stopped writing to its tables. It counts again what has changed, unless another pass is still at it.
// It must begin a transaction, and counts on another processor while meanwhile does work that changes no row.
func (ts *Totals) Refresh(ctx context.Context, tables []string, meanwhile func() error) (warning, err error) {
	for _, table := range tables {
		delete(ts.filling, table)
	}
	err = ts.tx.write(func() error {
		var stores []func() error
		version := ts.tx.notedVersion
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		for _, name := range slices.Sorted(maps.Keys(ts.byTable)) {
			t := ts.byTable[name]
			isFilling := func(table string) bool { _, is := ts.filling[table]; return is }
			if slices.ContainsFunc(t.Reads, func(table string) bool { return slices.Contains(tables, table) }) && !slices.ContainsFunc(t.Reads, isFilling) {
				store, err := ts.begin(ctx, t)
				if warning = errors.Join(warning, err); store != nil && err == nil {
					stores = append(stores, store)
				}
			}
		}
		// If the lock was let go, another program may have changed what was counted.
		if err := meanwhile(); err != nil || version != ts.tx.notedVersion {
			return err
		}
		for _, store := range stores {
			if err := ts.conn.Exec("SAVEPOINT totals"); err != nil {
				return err
			}
			end := "RELEASE totals"
			if err := store(); err != nil {
				warning, end = errors.Join(warning, err), "ROLLBACK TO totals; "+end
			}
			if err := ts.conn.Exec(end); err != nil {
				return errors.Join(warning, err)
			}
		}
		return nil
	})
	return warning, err
}

// begin starts to count what must be, and returns the work of storing it, or nil.
func (ts *Totals) begin(ctx context.Context, t *models.Totals) (store func() error, err error) {
	changes, err := file.Scalar[string](ts.conn, "SELECT coalesce("+t.Changes()+", '')")
	if changes == "0" || err != nil {
		return nil, err
	}
	// Nothing watches what a view of the user's reads.
	theirs, err := file.Scalar[bool](ts.conn, "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND name COLLATE NOCASE IN ("+file.TextList(t.Reads)+") AND name NOT IN (SELECT name"+file.OurViews+")")
	if theirs || err != nil {
		return nil, err
	}
	some, err := ts.areFew(t, changes)
	if err != nil {
		return nil, err
	}
	if some {
		return func() error { return ts.recountParts(ctx, t) }, nil
	}
	counted := countAside(ctx, ts.conn.Path, t.Columns, t.All)
	return func() error {
		inserts, err := counted()
		if err == nil && changes == "" {
			err = ts.remake(t)
		} else if err == nil {
			err = ts.conn.Exec("DELETE FROM " + sqltext.Quote(t.Table))
		}
		for i := 0; err == nil && i < len(inserts); i++ {
			err = ts.conn.Exec("INSERT INTO " + sqltext.Quote(t.Table) + " VALUES " + inserts[i])
		}
		if err == nil && changes == "" {
			err = ts.watch(t)
		}
		return errors.Join(err, ts.markFresh(t))
	}, nil
}

// areFew reports whether all changes are the writer's own, of which it has notes, and leave most parts as they were.
func (ts *Totals) areFew(t *models.Totals, changes string) (bool, error) {
	if t.Parts == "" || changes == "" {
		return false, nil
	}
	noted := "0"
	for table := range t.Noted {
		if err := ts.makeNotes(t, table); err != nil {
			return false, err
		}
		noted += " + (SELECT count(*) FROM " + t.Changed(table) + ")"
	}
	return file.Scalar[bool](ts.conn, fmt.Sprintf("SELECT CASE WHEN CAST(%s AS TEXT) = ? THEN 2 * (SELECT count(*) FROM (%s)) <= (SELECT count(DISTINCT %s) FROM %s) ELSE 0 END",
		noted, partsOf(t), storedPart(t), sqltext.Quote(t.Table)), changes)
}

func partsOf(t *models.Totals) string {
	return fmt.Sprintf("WITH changed_parts(part) AS (%s) SELECT DISTINCT %s AS part FROM changed_parts", t.Parts, models.PartOf("part"))
}

func storedPart(t *models.Totals) string {
	first, _, _ := strings.Cut(t.Columns, ",")
	return models.PartOf(first)
}

func (ts *Totals) recountParts(ctx context.Context, t *models.Totals) error {
	if err := ts.conn.Exec(fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s AS %s", models.PartsTable, partsOf(t))); err != nil {
		return err
	}
	var some, large bool
	err := ts.conn.Scan(fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s), EXISTS (SELECT 1 FROM _tables WHERE table_name IN (%s) AND row_count >= ?)",
		models.PartsTable, file.TextList(t.Reads)), []any{indexedFrom}, &some, &large)
	if some {
		script := fmt.Sprintf("DELETE FROM %s WHERE %s IN %s; INSERT INTO %[1]s SELECT %[4]s FROM (%[5]s)", sqltext.Quote(t.Table), storedPart(t), models.PartsTable, t.Columns, t.Some)
		// It waits until now, so that a first load does not pay for it.
		if large && t.Index != "" {
			script = fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s; %s", sqltext.Quote(t.Table+"__parts"), t.Index, script)
		}
		_, err = ts.conn.SQL.ExecContext(ctx, script)
	}
	return errors.Join(err, ts.markFresh(t))
}

func (ts *Totals) markFresh(t *models.Totals) error {
	err := ts.conn.Exec("REPLACE INTO _memory VALUES (?1, ?2, '0'), (?1, ?3, "+t.Schema()+")", t.Source, t.Table, t.SchemaKey())
	for table := range t.Noted {
		err = errors.Join(err, ts.makeNotes(t, table), ts.conn.Exec("DELETE FROM "+t.Changed(table)))
	}
	return err
}

// countAside runs a query on a connection of its own, which sees what the writer does as long as that holds the lock and changes no row.
// The function that it returns waits for the rows, as lists for VALUES.
func countAside(ctx context.Context, path, columns, query string) func() ([]string, error) {
	const rowsAtOnce = 200
	var rows []string
	done := make(chan error, 1)
	count := func() error {
		conn := &file.Conn{Path: path}
		defer func() { _ = conn.Close() }()
		if err := conn.Connect("mode=ro&_mutex=no"); err != nil {
			return err
		}
		values := "quote(" + strings.ReplaceAll(columns, ",", ") || ',' || quote(") + ")"
		found, err := conn.SQL.QueryContext(ctx, fmt.Sprintf("SELECT '(' || %s || ')' FROM (%s)", values, query))
		if err != nil {
			return err
		}
		defer func() { _ = found.Close() }()
		for found.Next() {
			var row string
			if err := found.Scan(&row); err != nil {
				return err
			}
			rows = append(rows, row)
		}
		return found.Err()
	}
	go func() { done <- count() }()
	return func() (lists []string, err error) {
		err = <-done
		for some := range slices.Chunk(rows, rowsAtOnce) {
			lists = append(lists, strings.Join(some, ","))
		}
		return lists, err
	}
}

// emptyTotals leaves nothing that was counted from rows that are being erased. It is itself a change, so the next sync counts again.
func emptyTotals(conn *file.Conn) error {
	tables, err := file.Column[string](conn, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB ?1 || '*'
		AND name IN (SELECT key FROM _memory UNION SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?1 || '*')`, models.TotalsPrefix)
	for _, table := range tables {
		err = errors.Join(err, conn.Exec("DELETE FROM "+sqltext.Quote(table)))
	}
	return err
}
