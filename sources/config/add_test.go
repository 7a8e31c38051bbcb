package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/sources/singer"
)

func TestAddKeepsEveryOtherByte(t *testing.T) {
	const entry = "api:\n  type: rest\n  endpoint: https://a.example\n  resources:\n    b: {path: /b, method: POST, key: [id], body: {n: 5, s: \"5\"}} # why\n"
	block := func(indent string) string {
		return strings.ReplaceAll("\n"+strings.TrimSpace(entry), "\n", "\n"+indent)
	}
	const flow = `api: {type: rest, endpoint: "https://a.example", resources: {b: {path: "/b", method: POST, key: [id], body: {n: 5, s: "5"}}}}`
	const asJSON = `"api": {"type": "rest", "endpoint": "https://a.example", "resources": {"b": {"path": "/b", "method": "POST", "key": ["id"], "body": {"n": 5, "s": "5"}}}}`
	known := []sources.Connector{rest.Connector, singer.Connector}
	// The addition belongs at the ^.
	for before, added := range map[string]string{
		"# top\nsources:\n  t: # mine\n    type: singer\n    command: x  # c\n\n    # interval: 1h^\n\n  # pendo:\ntimezone: UTC\n": block("  "),
		"\ufeffsources:\r\n    t:\r\n        type: singer\r\n        command:\r\n        - x^\r\n":                                  strings.ReplaceAll(block("    "), "\n", "\r\n"),
		"sources:\n  t: {type: singer, command: x}^":                                                                                block("  "),
		"sources:\n  t:\n    type: singer\n    command: |\n      x^\ndatabase: a.db\n":                                              block("  "),
		"sources: {t: {type: singer, command: x}^} # c\n":                                                                           ", " + flow,
		`{"sources": {"t": {"type": "singer", "command": "x"}^}}`:                                                                   ", " + asJSON,
	} {
		path := filepath.Join(t.TempDir(), "tapdeck.yaml")
		if err := os.WriteFile(path, []byte(strings.Replace(before, "^", "", 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Add(path, entry, known)
		want := strings.Replace(before, "^", added, 1)
		if after, _ := os.ReadFile(path); err != nil || string(after) != want || cfg.Sources[1].Name != "api" {
			t.Errorf("%v:\n%s\nwant\n%s", err, after, want)
		}
		for refused, why := range map[string]string{entry: "already", "c:\n  type: singer\n": "sources.c.command: is required", "c: [": "not valid YAML"} {
			_, err := config.Add(path, refused, known)
			if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), why) || string(after) != want {
				t.Errorf("%q gave %v:\n%s", refused, err, after)
			}
		}
	}
}
