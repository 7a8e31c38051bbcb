package ui_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/marketo"
	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

// formOnMarketo is the Extract view on a running engine, whose config selects opens alone.
func formOnMarketo(t *testing.T) (*screen, *sync.Engine, *marketosim.Data) {
	s, clock := newScreen(t, 1), clocktest.New(now).SkipWaits(t, 5*time.Minute)
	data := marketosim.Generate(marketosim.Spec{From: now.AddDate(0, 0, -20), To: now})
	server := httptest.NewServer(marketosim.New(marketosim.Options{Clock: clock}, data))
	t.Cleanup(server.Close)
	t.Chdir(filepath.Dir(s.options.Database))
	yaml := fmt.Sprintf("sources:\n  marketo:\n    endpoint: %s\n    client_id: %s\n    client_secret: %q\n    start_date: 2026-03-17\n"+
		"    streams: [activities]\n    activity_types: [Open Email] # for the weekly report\n", server.URL, marketosim.ClientID, marketosim.ClientSecret)
	if err := os.WriteFile("tapdeck.yaml", []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load("tapdeck.yaml", []sources.Connector{marketo.Connector})
	if err != nil {
		t.Fatal(err)
	}
	db, err := storage.Open(s.options.Database)
	if err != nil {
		t.Fatal(err)
	}
	source := sync.Source{Name: "marketo", Settings: cfg.Sources[0].Settings, Open: cfg.Sources[0].Open}
	engine, err := sync.New(db, []sync.Source{source}, sync.Options{Clock: clock, Log: slog.New(slog.DiscardHandler), SpoolDir: ".", Continuous: true})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = engine.Run(ctx)
	}()
	t.Cleanup(func() {
		stop()
		<-stopped
		_ = db.Close()
	})
	s.options.Engine, s.options.Config, s.options.Sources, s.patient = engine, cfg.Path, cfg.Sources, true
	s.Model = ui.New(t.Context(), s.options)
	return s.sized(80, 24).press("5"), engine, data
}

func TestTheFormExtractsAndLeavesTheSyncAlone(t *testing.T) {
	enginetest.Slow(t)
	s, engine, data := formOnMarketo(t)
	s.press("down", "enter", "03/04/2026", "enter")
	enginetest.WantWords(t, s.View(), "ambiguous")
	s.press("ctrl+u", "2026-03-05", "enter", "down", "enter", "2026-03-09", "enter", "down", "enter", "email cl")
	enginetest.WantWords(t, s.View(), "1 of 11", "Click Email")
	s.press("tab", "ctrl+u", "fill", "tab", "enter", "down", "enter", "clicks.csv", "enter", "x")
	enginetest.WantWords(t, s.View(), "Click Email, Fill Out Form", "--until 2026-03-09", "Cost: ", "Extract to clicks.csv?")

	s.press("y")
	want := slices.DeleteFunc(slices.Clone(data.Activities), func(a marketosim.Activity) bool {
		return (a.Type != 11 && a.Type != 2) || a.At.Format(time.DateOnly) < "2026-03-05" || a.At.Format(time.DateOnly) > "2026-03-09"
	})
	written, _ := os.ReadFile("clicks.csv")
	if got := strings.Count(string(written), "\n") - 1; got != len(want) || got == 0 {
		t.Errorf("%d rows, want %d:\n%s", got, len(want), s.View())
	}
	enginetest.WantWords(t, s.View(), "Wrote clicks.csv", fmt.Sprint(len(want), " rows of marketo_activities"))
	enginetest.Eventually(t, "the sync's own pass", func() bool {
		status := enginetest.StreamIn(engine.Snapshot(), "marketo_activities")
		return status.State == sync.Done && status.Selection == "activity_types: Open Email" && status.Timeline.Wanted.From.Day() == 17
	})
}

func TestTheFormChangesTheSyncsStartAndSelection(t *testing.T) {
	enginetest.Slow(t)
	s, engine, _ := formOnMarketo(t)
	s.press("down", "enter", "2026-03-10", "enter", "S", "y", "down", "down", "enter", "click", "enter", "S")
	enginetest.WantWords(t, s.View(), "Set activity_types for the sync?", "Cost: ")
	s.press("y")
	enginetest.Eventually(t, "a pass with the new settings", func() bool {
		status := enginetest.StreamIn(engine.Snapshot(), "marketo_activities")
		return status.State == sync.Done && status.Selection == "activity_types: Click Email" && status.Timeline.Wanted.From.Day() == 10 && len(status.Timeline.Gaps) == 0
	})
	saved, _ := os.ReadFile("tapdeck.yaml")
	enginetest.WantWords(t, string(saved), "activity_types: [Click Email] # for the weekly report", "start_date: 2026-03-17", "2026-03-10")
}
