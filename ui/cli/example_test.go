package cli

import (
	"os"
	"regexp"
	"testing"

	"tapdeck/sources/config"
)

func TestExampleConfigLoadsWithAndWithoutItsCommentedKeys(t *testing.T) {
	for _, name := range []string{"MARKETO_CLIENT_ID", "MARKETO_CLIENT_SECRET", "PENDO_KEY", "FORGE_TOKEN"} {
		t.Setenv(name, "from-the-environment")
	}
	example, err := os.ReadFile("../../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plain, err := config.Parse(example, t.TempDir(), connectors)
	if err != nil {
		t.Fatal(err)
	}
	full, err := config.Parse(regexp.MustCompile(`(?m)^( +)# ([a-z_]+:)`).ReplaceAll(example, []byte("$1$2")), t.TempDir(), connectors)
	if err != nil {
		t.Fatal(err)
	}
	for i, source := range plain.Sources {
		defaults, shown := source.Settings, full.Sources[i].Settings
		if defaults.Lag != shown.Lag || defaults.Interval != shown.Interval || defaults.RateLimit != shown.RateLimit ||
			defaults.Concurrency != shown.Concurrency || defaults.MaxRetries != shown.MaxRetries ||
			defaults.RetryDelay != shown.RetryDelay || defaults.RequestTimeout != shown.RequestTimeout {
			t.Errorf("%s: the example shows %+v, but the defaults are %+v", source.Name, shown, defaults)
		}
	}
}
