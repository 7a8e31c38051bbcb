package pending_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"tapdeck/internal/pending"
	"tapdeck/internal/scratch"
)

func TestOnlyACommittedFileIsLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.csv")
	for _, content := range []string{"first", "second"} {
		if err := pending.Write(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	third, err := pending.Replacing(path)
	if err != nil {
		t.Fatal(err)
	}
	spool, err := scratch.File(dir)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = third.WriteString("third")
	third.Discard()
	_ = spool.Close()
	content, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); len(left) != 1 || string(content) != "second" {
		t.Errorf("left %v, with %q", left, content)
	}
}

func TestAKilledRunsFileGoesAndALiveOnesStays(t *testing.T) {
	dir := t.TempDir()
	live, err := pending.Create(filepath.Join(dir, "a.csv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".tapdeck-partial-X", ".tapdeck-partial-X-lock", "mine", "mine-lock"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(pending.Write(filepath.Join(dir, "b.csv"), nil), live.Commit()); err != nil {
		t.Fatal(err)
	}
	if left, _ := fs.Glob(os.DirFS(dir), "*"); fmt.Sprint(left) != "[a.csv b.csv mine mine-lock]" {
		t.Errorf("left %v", left)
	}
}
