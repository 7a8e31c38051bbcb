package pending_test

import (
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
