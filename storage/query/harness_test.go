package query_test

import (
	"testing"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/storage/internal/storagetest"
	"tapdeck/sync/enginetest"
)

var things = storagetest.Things

func newFile(t *testing.T, stream sources.Stream) *storagetest.File {
	return storagetest.New(t, storage.Table{Source: "s", Stream: stream})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	enginetest.WantWords(t, err.Error(), words...)
}
