package query_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// unprivileged runs work as a user whom permissions bind.
func unprivileged(t *testing.T, work func()) {
	if os.Geteuid() == 0 {
		const nobody = 65534
		noError(t, syscall.Setresuid(nobody, nobody, 0))
		defer func() { noError(t, syscall.Setresuid(0, 0, 0)) }()
	}
	work()
}

// copyOf copies a database's files, by suffix, into a new folder, and gives both their modes.
func copyOf(t *testing.T, path string, suffixes []string, folderMode, fileMode os.FileMode) string {
	folder, err := os.MkdirTemp("", "readonly")
	noError(t, err)
	t.Cleanup(func() { noError(t, os.Chmod(folder, 0o700), os.RemoveAll(folder)) })
	copied := filepath.Join(folder, "test.db")
	for _, suffix := range suffixes {
		data, err := os.ReadFile(path + suffix)
		noError(t, err, os.WriteFile(copied+suffix, data, 0o600), os.Chmod(copied+suffix, fileMode))
	}
	noError(t, os.Chmod(folder, folderMode))
	return copied
}

func TestAFileIsReadWholeWithoutTheRightToWrite(t *testing.T) {
	path := numbered(t, 3)
	writer, err := sql.Open("sqlite3", path)
	noError(t, err)
	defer func() { noError(t, writer.Close()) }()
	_, err = writer.Exec("INSERT INTO t (n) VALUES (4)")
	noError(t, err)
	for _, modes := range [][2]os.FileMode{{0o555, 0o444}, {0o555, 0o666}, {0o777, 0o444}} {
		for n, want := range []int64{3, 4, 4} {
			suffixes := []string{"", "-wal", "-shm"}[:n+1]
			copied := copyOf(t, path, suffixes, modes[0], modes[1])
			unprivileged(t, func() {
				rows, err := query.Count(t.Context(), copied, "t")
				_, inspectErr := storage.Inspect(copied)
				if files, _ := filepath.Glob(copied + "*"); rows != want || err != nil || inspectErr != nil || len(files) != len(suffixes) {
					t.Errorf("%o with %q: %d rows, %v, %v, leaving %v", modes, suffixes, rows, err, inspectErr, files)
				}
			})
		}
	}

	copied := copyOf(t, path, []string{"", "-wal"}, 0o555, 0o444)
	noError(t, os.Chmod(copied+"-wal", 0))
	unprivileged(t, func() {
		if rows, err := query.Count(t.Context(), copied, "t"); err == nil {
			t.Errorf("counted %d rows without the log", rows)
		}
	})
}

func TestAReadWithoutLocksFailsIfTheFileChanges(t *testing.T) {
	path := copyOf(t, numbered(t, 5000), []string{""}, 0o555, 0o444)
	var reader *query.Reader
	var err error
	unprivileged(t, func() { reader, err = query.OpenReader(path) })
	noError(t, err)
	defer func() { noError(t, reader.Close()) }()
	result, err := reader.Run(t.Context(), query.Request{SQL: "SELECT * FROM t"})
	noError(t, err, os.Chmod(filepath.Dir(path), 0o700), os.Chmod(path, 0o600))
	enginetest.Query(t, path, "UPDATE t SET note = ?", fmt.Sprintf("%99d", 1))
	if err := query.EachRow(result, func([]query.Value) error { return nil }); !errors.Is(err, storage.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
