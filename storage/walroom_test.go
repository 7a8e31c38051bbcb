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
