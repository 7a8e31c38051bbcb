package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

func TestASourceNeedsNoCheckAndNoClock(t *testing.T) {
	things := sources.Stream{
		Name: "things", Kind: sources.Snapshot, Key: []string{"id"}, Columns: []row.Column{{Name: "id", Type: row.Integer}},
		Read: func(context.Context, sources.Task) (sources.Outcome, error) { return sources.Outcome{}, nil },
	}
	usual := connectors
	t.Cleanup(func() { connectors = usual })
	connectors = []sources.Connector{{Type: "bare", Defaults: usual[1].Defaults, Configure: func(sources.Options, sources.Settings) sources.Opener {
		return func(sources.Env) sources.Source { return sources.Source{Streams: []sources.Stream{things}} }
	}}}
	config := filepath.Join(t.TempDir(), "tapdeck.yaml")
	if err := os.WriteFile(config, []byte("sources:\n  bare:\n    streams: [things]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{"check": "no check of its own", "streams": "bare_things", "tap --discover": "things"} {
		var out, errors strings.Builder
		code := Run(t.Context(), append(strings.Fields(command), "--config", config), System{In: strings.NewReader(""), Out: &out, Err: &errors, Clock: clock.Real{}})
		if code != exitComplete || !strings.Contains(out.String(), want) {
			t.Errorf("%s exits %d, want %q:\n%s%s", command, code, want, &out, &errors)
		}
	}
}
