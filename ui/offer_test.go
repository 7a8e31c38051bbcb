package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/marketo"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

const configWithoutFeed = "sources:\n  marketo: # ours\n    endpoint: http://127.0.0.1:1\n    client_id: a\n    client_secret: b\n"

func (e *stillEngine) Reconfigure(_ sync.Source, s string) { e.note("reconfigure %s", s) }

func screenWithOffer(t *testing.T, path string) *screen {
	cfg, err := config.Parse([]byte(configWithoutFeed), t.TempDir(), []sources.Connector{marketo.Connector})
	if err != nil {
		t.Fatal(err)
	}
	s := newScreen(t, 3)
	s.engine.snapshot.Streams = []sync.StreamStatus{
		{
			Name: "marketo_activities", Source: "marketo", State: sync.Waiting, Progress: -1,
			Wait:  sources.Wait{Cause: sources.Budget, Reason: "The export budget is spent", Until: now.Add(17 * time.Hour)},
			Offer: sync.Offer{Key: "activity_feed", Text: "the REST feed can read the 50d left for about 1,200 calls, without action_result"},
		},
		{Name: "marketo_leads", Source: "marketo", State: sync.Waiting, Progress: -1},
	}
	s.options.Config, s.options.Sources = path, cfg.Sources
	s.Model = ui.New(t.Context(), s.options)
	return s.sized(80, 24).press("g")
}

func TestAnOfferIsTakenOnlyWhenConfirmedAndSaved(t *testing.T) {
	for keys, taken := range map[string]bool{"F y": true, "enter F y": true, "F n": false, "j F y": false} {
		path := filepath.Join(t.TempDir(), "tapdeck.yaml")
		if err := os.WriteFile(path, []byte(configWithoutFeed), 0o600); err != nil {
			t.Fatal(err)
		}
		s := screenWithOffer(t, path)
		enginetest.WantWords(t, s.View(), "Resumes in 17h", "F goes on now", "about 1,200 calls")
		wantCommands, wantConfig := "", configWithoutFeed
		if taken {
			wantCommands, wantConfig = "reconfigure marketo_activities", configWithoutFeed+"    activity_feed: true\n"
		}
		commands := strings.Join(s.press(strings.Fields(keys)...).engine.commands, ", ")
		if after, _ := os.ReadFile(path); commands != wantCommands || string(after) != wantConfig {
			t.Errorf("%s gave %q and left %q", keys, commands, after)
		}
	}
	s := screenWithOffer(t, filepath.Join(t.TempDir(), "gone.yaml")).press("F", "y")
	enginetest.WantWords(t, s.View(), "Not turned on")
	if len(s.engine.commands) > 0 {
		t.Errorf("an offer that was not saved gave %q", s.engine.commands)
	}
}
