package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tapdeck/sources/config"
)

func set(key string, values ...string) config.Change { return config.Change{Key: key, Values: values} }

func edit(t *testing.T, text string, changes ...config.Change) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tapdeck.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err := config.Edit(path, "shop", changes...)
	data, _ := os.ReadFile(path)
	return string(data), err
}

func TestEditChangesOnlyItsKey(t *testing.T) {
	const top, rest = "# mine\nSources:\n   Shop:  # é\n      secret: ${KEY}\n\n", "\n      # more\n   other: {lag: 1h}\n"
	for _, c := range []struct {
		before string
		change config.Change
		after  string
	}{
		{"Rate_Limit: '1/s'   # slow", set("rate_limit", "5/20s"), "Rate_Limit: 5/20s   # slow"},
		{"lag: 1h # why", set("rate_limit", "5/20s"), "lag: 1h # why\nrate_limit: 5/20s"},
		{"lag: # why", set("lag", "2h"), "lag: 2h # why"},
		{"lag: >\n  1h\n  30m\nx: y", set("lag", "2h"), "lag: 2h\nx: y"},
		{"x: y\nlag: 1h # why", set("lag"), "x: y"},
		{"x: y", set("start_dates.leads"), "x: y"},
		{"x: y", set("start_dates.leads", "3d"), "x: y\nstart_dates: {leads: 3d}"},
		{"start_dates:\n  shop_leads: 1d", set("start_dates.leads", "3d"), "start_dates:\n  shop_leads: 3d"},
		{"start_dates:\n  a: 1d", set("start_dates.b", "3d"), "start_dates:\n  a: 1d\n  b: 3d"},
		{"start_dates:\n  a: 1d", set("start_dates.a"), "start_dates:"},
		{"start_dates: {}", set("start_dates.b", "3d"), "start_dates: {b: 3d}"},
		{"start_dates: {é: 1d, b: 2d} # c", set("start_dates.b"), "start_dates: {é: 1d} # c"},
		{"start_dates: {a: 1d, b: 2d}", set("start_dates.a"), "start_dates: {b: 2d}"},
		{"streams: [a, # ]\n  'b]'] # c", config.Change{Key: "streams", Values: []string{"*"}, List: true}, `streams: ["*"] # c`},
		{"streams: # c\n- a # A\n# gone\n- b\n- c # C", set("streams", "c", "a", "d"), "streams: # c\n- c # C\n- a # A\n- d\n# gone"},
		{"x: y", set("x", "null", "a: #\"\\\n\u0085😀"), `x: ["null", "a: #\"\\\u000a\u0085😀"]`},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			file := func(keys string) string {
				return "\ufeff" + strings.ReplaceAll(top+"      "+strings.ReplaceAll(keys, "\n", "\n      ")+rest, "\n", newline)
			}
			if got, err := edit(t, file(c.before), c.change); err != nil || got != file(c.after) {
				t.Errorf("%q with %v gave %q, %v", c.before, c.change, got, err)
			}
		}
	}
}

func TestEditKeepsJSON(t *testing.T) {
	got, err := edit(t, "{\"sources\": {\"shop\": {\n  \"a\": 1,\n  \"b\": [2]\n}}}", set("a"), set("c.d", "5/s"), set("b", "3"))
	if want := "{\"sources\": {\"shop\": {\n  \"b\": \"3\",\n  \"c\": {\"d\": \"5/s\"}\n}}}"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestARefusedEditLeavesTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"sources:\n  shop: &both {lag: 1h}\n  other: *both\n": "by hand",
		"sources:\n  other: &both {lag: 1h}\n  shop: *both\n": "by hand",
		"sources: {shops: {}}":                                "shops",
		"":                                                    "not a source",
		"sources: [":                                          "not valid YAML",
		"sources: {shop: {}}":                                 "environment variable",
	} {
		got, err := edit(t, text, set("lag", "2h"), set("x", "${HOME}"))
		if got != text || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func TestEditKeepsALinkAndTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode, and a link takes a privilege")
	}
	target, link := filepath.Join(t.TempDir(), "real"), filepath.Join(t.TempDir(), "link")
	if os.WriteFile(target, []byte("sources:\n  shop:\n    a: b"), 0o600) != nil || os.Chmod(target, 0o660) != nil || os.Symlink(target, link) != nil {
		t.Fatal("cannot set up")
	}
	err := config.Edit(link, "shop", set("lag", "2h"))
	data, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); err != nil || info.Mode() != 0o660 || string(data) != "sources:\n  shop:\n    a: b\n    lag: 2h" {
		t.Errorf("got %q, %v, %v", data, info.Mode(), err)
	}
}
