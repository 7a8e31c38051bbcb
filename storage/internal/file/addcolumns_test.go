package file_test

import (
	"fmt"
	"testing"

	"tapdeck/storage/internal/file"
)

func inMemory(t *testing.T, script string) *file.Conn {
	t.Helper()
	conn := &file.Conn{}
	must(t, conn.Open(":memory:"))
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.Exec(script))
	return conn
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAddColumnsEndsAsAlterTableWould(t *testing.T) {
	for _, table := range []string{
		"CREATE TABLE \"t\" (\n  \"id\" NOT NULL,\n  a TEXT,\n  PRIMARY KEY (\"id\")\n)",
		"CREATE TABLE T (id, a DECIMAL(5, 2) DEFAULT 'é), CHECK' /* ), */, \"unique\" -- (\n)",
		"CREATE TABLE t (id INTEGER PRIMARY KEY, a , CONSTRAINT c UNIQUE (a, id), CHECK (id > 0))",
	} {
		for _, more := range []string{
			"", "INSERT INTO t (id, a) VALUES (1, 2)",
			"CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END", "CREATE TEMP TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END",
		} {
			script := table + "; CREATE INDEX i ON t (a); CREATE VIEW v AS SELECT * FROM t; " + more
			got, want := inMemory(t, script), inMemory(t, script)
			must(t, file.AddColumns(got, "t", "x TEXT", `"y é"`, "z INTEGER"))
			must(t, want.Exec(`ALTER TABLE t ADD x TEXT; ALTER TABLE t ADD "y é"; ALTER TABLE t ADD z INTEGER`))
			for _, query := range []string{
				"SELECT sql FROM sqlite_schema WHERE sql NOT NULL UNION SELECT sql FROM sqlite_temp_schema ORDER BY 1",
				"SELECT json_array(id, a, x, z) FROM v", "SELECT name FROM pragma_table_info('t')", "PRAGMA integrity_check",
			} {
				have, err := file.Column[string](got, query)
				must(t, err)
				if wanted, _ := file.Column[string](want, query); fmt.Sprint(have) != fmt.Sprint(wanted) {
					t.Errorf("%s\n got %q\nwant %q", script, have, wanted)
				}
			}
		}
	}
}

func TestManyColumnsAreOneChangeOfTheSchema(t *testing.T) {
	conn := inMemory(t, "CREATE TABLE t (id); INSERT INTO t VALUES (1); BEGIN")
	var columns []string
	for i := range 500 {
		columns = append(columns, fmt.Sprint("c", i))
	}
	must(t, file.AddColumns(conn, "t", columns...))
	if changes, err := file.Scalar[int](conn, "PRAGMA schema_version"); changes != 2 {
		t.Errorf("%d changes with the table's creation, %v", changes, err)
	}
	must(t, conn.Exec("ROLLBACK"))
	if width, err := file.Scalar[int](conn, "SELECT count(*) FROM pragma_table_info('t')"); width != 1 {
		t.Errorf("%d columns after a rollback, %v", width, err)
	}
}

// A schema that cannot be parsed shows whether SQLite has read it again.
func TestColumnsOfAnEmptyTableLeaveOtherTablesUnread(t *testing.T) {
	conn := inMemory(t, `CREATE TABLE t (id); CREATE TABLE other (id);
		PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE TABLE other (' WHERE name = 'other'; PRAGMA writable_schema = OFF`)
	must(t, file.AddColumns(conn, "t", "a", "b"))
	must(t, conn.Exec("INSERT INTO t VALUES (1, 2, 3)"))
}
