package config

import (
	"path/filepath"
	"strings"

	"tapdeck/internal/certs"
	"tapdeck/internal/parse"
)

// fileKeys are the keys of a source that can name files.
var fileKeys = []string{"config", "catalog", "command", certs.CAFile, certs.ClientCert, certs.ClientKey}

// FilesOf lists what the sources of the config at path may read, such as a tap's own config and its script.
// It needs no credentials, and ignores mistakes.
func FilesOf(path string) (files []string) {
	top, err := openFile(path)
	if err != nil {
		return nil
	}
	listed := top.section("sources")
	for _, name := range listed.Keys() {
		keys := listed.section(name)
		for _, key := range fileKeys {
			if keys.fromKeychain(key) {
				keys.values[key] = withoutKeychain(keys.values[key])
			}
			for _, word := range append(keys.List(key), keys.Text(key)) {
				_, ofFlag, _ := strings.Cut(word, "=")
				for _, text := range []string{word, ofFlag} {
					if file, _ := parse.Path(text); filepath.IsAbs(file) {
						files = append(files, file)
					} else if file != "" {
						files = append(files, filepath.Join(top.dir, file))
					}
				}
			}
		}
	}
	return files
}

// withoutKeychain keeps the items of a list that can be read without the keychain, which may prompt.
func withoutKeychain(value any) (kept []any) {
	items, _ := value.([]any)
	for _, item := range items {
		if text, _ := item.(string); !strings.Contains(text, keychainMark) {
			kept = append(kept, item)
		}
	}
	return kept
}
