//go:build unix

package e2e_test

import (
	"database/sql"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// contentsOf has every file of a folder.
func contentsOf(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		contents[entry.Name()] = string(content)
	}
	return contents
}

func TestAColleaguesFileIsOnlyRead(t *testing.T) {
	theirs, ours, shared := t.TempDir(), t.TempDir(), t.TempDir()
	pendo := startPendo(t, theirs)
	pendo.allowed.Store(1000)
	file := filepath.Join(shared, "colleague.db")
	must(t, command(t, theirs, "sync", "--db", file).Run())
	// It is the same account, under the same name.
	must(t, os.WriteFile(filepath.Join(ours, "tapdeck.yaml"), []byte(contentsOf(t, theirs)["tapdeck.yaml"]), 0o600))
	before, calls := contentsOf(t, shared), pendo.received.Load()

	for dir, args := range map[string][]string{theirs: {file}, ours: {"--db", file}, t.TempDir(): {"--db", file}} {
		app := startOnTerminal(t, dir, args...)
		app.await("pendo_guide_events", "done")
		app.press("s")
		app.await("no sync to steer")
		app.quit("q")
		if !maps.Equal(before, contentsOf(t, shared)) || pendo.received.Load() != calls {
			t.Fatalf("%v changed the folder, or made a call", args)
		}
	}
	for dir, path := range map[string]string{theirs: file, ours: "new.db"} {
		app := startOnTerminal(t, dir, "--db", path)
		app.await("pendo_guide_events", "done")
		app.press("p")
		app.await("pendo_guide_events", "paused")
		beside := startOnTerminal(t, dir, path)
		beside.await("pendo_guide_events", "paused")
		app.press("p")
		beside.await("pendo_guide_events", "done")
		beside.quit("q")
		app.quit("q")
	}
}

func TestAnySQLiteFileOpensInExplore(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite3", filepath.Join(dir, "shop"))
	must(t, err)
	_, err = db.ExecContext(t.Context(), "PRAGMA journal_mode = WAL; CREATE TABLE orders (item TEXT); INSERT INTO orders VALUES ('teapot')")
	must(t, err)
	must(t, db.Close())
	before := contentsOf(t, dir)
	app := startOnTerminal(t, t.TempDir(), filepath.Join(dir, "shop"))
	app.await("orders")
	app.quit("q")
	if !maps.Equal(before, contentsOf(t, dir)) {
		t.Error("the folder changed")
	}
}
