package storage_test

import (
	"fmt"
	"runtime"
	"testing"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/storage/internal/storagetest"
	"tapdeck/sync/enginetest"
)

const onWindows = runtime.GOOS == "windows"

var t0, things = storagetest.Start, storagetest.Things

type file struct{ *storagetest.File }

func newFile(t *testing.T, stream sources.Stream) *file {
	return newFileOf(t, storage.Table{Source: "s", Stream: stream})
}

func newFileOf(t *testing.T, table storage.Table) *file { return &file{storagetest.New(t, table)} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *file) want(query, want string) {
	f.T.Helper()
	if _, rows := enginetest.Query(f.T, f.Path(), query); fmt.Sprint(rows) != want {
		f.T.Errorf("%s\n got %v\nwant %s", query, rows, want)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	enginetest.WantWords(t, err.Error(), words...)
}
