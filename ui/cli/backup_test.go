package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

// holdOpen stands for a running app: while it lasts, commits stay in the WAL.
func (d *desk) holdOpen(name string) {
	db, err := storage.Open(d.path(name))
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _ = db.Close() })
}

func TestABackupHasTheWALAndResumes(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	first, status := len(d.pendo.Requests()), d.run("status").succeeds().out
	d.holdOpen("tapdeck.db")
	enginetest.Query(t, d.path("tapdeck.db"), "CREATE TABLE mine AS SELECT 'only in the log' AS note")
	if main, _ := os.ReadFile(d.path("tapdeck.db")); strings.Contains(string(main), "only in the log") {
		t.Fatal("the row is not only in the WAL")
	}

	d.run("backup", d.path("copy.db")).succeeds()
	if info, err := os.Stat(d.path("copy.db")); err != nil || (info.Mode() != 0o600 && runtime.GOOS != "windows") {
		t.Errorf("the copy is %v (%v)", info, err)
	}
	if files, _ := filepath.Glob(d.path("*copy*")); len(files) != 1 {
		t.Errorf("it left %v", files)
	}
	if got := d.run("status", "--db", d.path("copy.db")).succeeds().out; got != status {
		t.Errorf("the copy's status is\n%s\nwant\n%s", got, status)
	}
	d.run("sync", "--db", d.path("copy.db")).succeeds()
	if calls := len(d.pendo.Requests()) - first; calls >= first {
		t.Errorf("resuming took %d calls after the first sync's %d", calls, first)
	}
	_, rows := enginetest.Query(t, d.path("copy.db"), "SELECT *, (SELECT count(*) FROM pendo_guide_events) FROM mine, pragma_integrity_check")
	if want := fmt.Sprintf("[[only in the log ok %d]]", len(d.pendo.Truth(pendosim.GuideEvents))); fmt.Sprint(rows) != want {
		t.Errorf("the copy has %v, want %s", rows, want)
	}
}

func TestABackupDestroysNothingUnasked(t *testing.T) {
	d := newDesk(t)
	d.run("backup", d.path("copy.db")).fails(2, "no database")
	d.run("sync").succeeds()
	link := "link"
	if runtime.GOOS == "windows" { // A link takes a privilege, but case makes another name too.
		link = "TAPDECK.DB"
	} else if err := os.Symlink("tapdeck.db", d.path(link)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"tapdeck.db", "tapdeck.db-wal", "tapdeck.db-shm", "tapdeck.db-lock", "tapdeck.db-journal", link, link + "-WAL"} {
		d.run("backup", "--force", d.path(name)).fails(2, "the database itself")
	}
	d.run("backup", d.dir).fails(2, "not a regular file")
	d.run("backup", d.path("none/copy.db")).fails(2, "cannot write", "folder")
	d.write("stale.db-wal", "frames")
	d.run("backup", "--force", d.path("stale.db")).fails(2, "stale.db-wal")
	d.holdOpen("busy.db")
	if got := d.run("backup", "--force", d.path("busy.db")); got.code == 0 {
		t.Error("it replaced a file that has a writer")
	}

	d.write("copy.db", "mine")
	d.run("backup", d.path("copy.db")).fails(2, "exists", "--force")
	if kept, _ := os.ReadFile(d.path("copy.db")); string(kept) != "mine" {
		t.Errorf("the file now holds %.20q", kept)
	}
	d.run("backup", "--force", d.path("copy.db")).succeeds()
	enginetest.WantWords(t, d.run("status", "--db", d.path("copy.db")).succeeds().out, "pendo_guide_events: done")
}
