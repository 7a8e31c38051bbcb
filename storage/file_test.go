package storage_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func TestANewFileIsPrivateAndInWAL(t *testing.T) {
	f := newFile(t, things)
	f.want("SELECT * FROM pragma_journal_mode, pragma_user_version", "[[wal 3]]")
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(f.Path() + suffix); err != nil || (info.Mode().Perm() != 0o600 && !onWindows) {
			t.Errorf("%q: %v, %v", suffix, info, err)
		}
	}
	must(t, f.Close())
	if left, _ := os.ReadDir(filepath.Dir(f.Path())); len(left) != 1 {
		t.Errorf("closing left %v", left)
	}
}

func TestASecondWriterIsRefusedEvenThroughALink(t *testing.T) {
	f := newFile(t, things)
	link := strings.ToUpper(f.Path()) // On Windows a link takes a privilege, but case makes another name too.
	if !onWindows {
		link = filepath.Join(t.TempDir(), "link.db")
		must(t, os.Symlink(f.Path(), link))
	}
	for _, path := range []string{f.Path(), link} {
		if _, err := storage.Open(path); !errors.Is(err, storage.ErrUnavailable) {
			t.Errorf("%s: %v", path, err)
		}
	}
	f.Put(1, `{"id":1}`)
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	newer := newFile(t, things)
	must(t, newer.Close())
	enginetest.Query(t, newer.Path(), "PRAGMA user_version = 99")
	foreign, text := filepath.Join(t.TempDir(), "foreign.db"), filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(foreign, nil, 0o600))
	enginetest.Query(t, foreign, "CREATE TABLE mine (x)")
	must(t, os.WriteFile(text, bytes.Repeat([]byte("notes\n"), 99), 0o600))

	for path, words := range map[string]string{newer.Path(): "version 99", foreign: "not a tapdeck database", text: "not a tapdeck database"} {
		before, _ := os.ReadFile(path)
		_, err := storage.Open(path)
		wantError(t, err, path, words)
		_, err = storage.Inspect(path)
		wantError(t, err, path, words)
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", path)
		}
	}
}

func TestASourceKeepsItsHostOnceItHasRows(t *testing.T) {
	f := newFile(t, things)
	must(t, f.Hosts.Bind("s", "mistyped.example"))
	must(t, f.Hosts.Bind("s", "one.example"))
	must(t, f.Save(storage.Bookmark{Stream: "s_things", Source: "s", State: []byte("{}")}))
	f.Put(1, `{"id":1}`)
	must(t, f.Hosts.Bind("s", "ONE.example"))
	wantError(t, f.Hosts.Bind("s", "two.example"), "one.example", "two.example")
}

func TestAFileThatAKilledRunHadBegunIsNotThereYet(t *testing.T) {
	for name, begin := range map[string]func(path string){
		"empty":     func(string) {},
		"no tables": func(path string) { enginetest.Query(t, path, "PRAGMA journal_mode = WAL") },
	} {
		path := filepath.Join(t.TempDir(), "a.db")
		must(t, os.WriteFile(path, nil, 0o600))
		begin(path)
		if _, err := storage.Inspect(path); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
		im := storage.Import{Table: "mine", Columns: []row.Column{{Name: "n"}}}
		stage, err := storage.NewStage(path)
		must(t, err)
		must(t, im.Load(t.Context(), stage))
		stage.Close()
		_, err = storage.Inspect(path)
		must(t, err)
	}
}
