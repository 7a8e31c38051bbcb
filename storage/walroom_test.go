package storage_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestZerosAtTheEndOfTheWALHideNoCommitAndInventNone(t *testing.T) {
	enginetest.Slow(t)
	f := newFile(t, things)
	long := func(from, count int) (objects []string) {
		for id := from; id < from+count; id++ {
			objects = append(objects, fmt.Sprintf(`{"id":%d,"note":%q}`, id, strings.Repeat("x", 100_000)))
		}
		return objects
	}
	// A copy without the shared memory is recovered as after a crash.
	wantRecovered := func(want string) (wal []byte) {
		t.Helper()
		copied := filepath.Join(t.TempDir(), "copy.db")
		for _, suffix := range []string{"", "-wal"} {
			var err error
			wal, err = os.ReadFile(f.Path() + suffix)
			must(t, err)
			must(t, os.WriteFile(copied+suffix, wal, 0o600))
		}
		if _, got := enginetest.Query(t, copied, "SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM s_things"); fmt.Sprint(got) != want {
			t.Errorf("recovered %v, want %s", got, want)
		}
		return wal
	}
	// These are too few for a checkpoint, so the file stands still while it is copied.
	f.Put(1, long(0, 10)...)
	f.Put(1, long(10, 1)...)
	if wal := wantRecovered("[[11 ok]]"); !bytes.HasSuffix(wal, make([]byte, 64<<10)) {
		t.Error("the WAL has no room at its end")
	}
	// These outgrow the cache, and so reach the WAL uncommitted.
	must(t, f.Try(1, false, long(11, 120)...))
	wantRecovered("[[11 ok]]")
	f.want("SELECT count(*) FROM s_things", "[[11]]")
	must(t, f.Rollback())
	f.Put(1, long(200, 5)...)
	wantRecovered("[[16 ok]]")
}

func TestZerosGoIntoNoFileBesideALink(t *testing.T) {
	f := newFile(t, things)
	must(t, f.Close())
	moved := filepath.Join(t.TempDir(), "moved.db")
	must(t, os.Rename(f.Path(), moved))
	if err := os.Symlink(moved, f.Path()); err != nil {
		t.Skip(err)
	}
	// SQLite keeps the WAL beside the link's target, so none of its locks covers this one.
	other := bytes.Repeat([]byte("x"), 1<<20)
	must(t, os.WriteFile(f.Path()+"-wal", other, 0o600))
	f.Open(f.Table)
	f.Put(1, fmt.Sprintf(`{"id":1,"note":%q}`, other))
	if now, _ := os.ReadFile(f.Path() + "-wal"); !bytes.Equal(now, other) {
		t.Errorf("the file beside the link grew by %d bytes", len(now)-len(other))
	}
}
