package explore

import (
	"os"
	"path/filepath"
)

// draft is SQL that was typed and has not run. As with the history, a file that cannot be read or written is no error.
type draft struct{ path, text string }

// loadDraft reads it from beside the history, if there is one.
func loadDraft(historyPath string) draft {
	if historyPath == "" {
		return draft{}
	}
	path := filepath.Join(filepath.Dir(historyPath), "draft.sql")
	text, _ := os.ReadFile(path)
	return draft{path, string(text)}
}

// keep is called on every edit, so that a closed terminal loses nothing either, and therefore does not wait for the disk.
func (d *draft) keep(text string) {
	if text == d.text {
		return
	}
	d.text = text
	if text == "" {
		_ = os.Remove(d.path)
	} else if d.path != "" && os.MkdirAll(filepath.Dir(d.path), 0o700) == nil {
		_ = os.WriteFile(d.path, []byte(text), 0o600)
	}
}
