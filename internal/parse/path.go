package parse

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Path reads a leading ~/ as the home folder, as a shell would have.
func Path(text string) (string, error) {
	if !strings.HasPrefix(filepath.ToSlash(text), "~/") {
		return text, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, text[len("~/"):]), err
}

// FileURI spells an absolute path as SQLite takes it. A drive letter comes after a slash.
func FileURI(path, query string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}).String()
}
