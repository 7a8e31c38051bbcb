package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/config"
)

func TestASavedPaceIsReadBackAndNothingElseChanges(t *testing.T) {
	t.Setenv("AT_ONCE", "2")
	const before = "# mine\nsources:\n  pendo:\n    integration_key: k\n    concurrency: ${AT_ONCE}\n    rate_limit: 9/1s # agreed with IT\n"
	path := filepath.Join(t.TempDir(), "tapdeck.yaml")
	for text, per := range map[string]time.Duration{"20s": 20 * time.Second, "1m": time.Minute, "1m30s": 90 * time.Second, "1.5s": 1500 * time.Millisecond, "1h": time.Hour, "100ms": time.Second / 10} {
		rate := sources.Rate{Calls: 4, Per: per}
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := savePace(path, "pendo", rate, 2); err != nil {
			t.Fatal(err)
		}
		after, _ := os.ReadFile(path)
		cfg, err := config.Load(path, connectors)
		if err != nil || cfg.Sources[0].Settings.RateLimit != rate || string(after) != strings.Replace(before, "9/1s", "4/"+text, 1) {
			t.Errorf("%v:\n%s", err, after)
		}
	}
}
