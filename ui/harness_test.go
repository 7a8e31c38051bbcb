package ui_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"tapdeck/internal/logs"
	"tapdeck/internal/ring"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/ui"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	day = 24 * time.Hour
	// hostile is what a source could send: wide letters, and sequences that recolour, retitle and clear a terminal.
	hostile = "請求書 \x1b[31mred\x1b]0;title\a\x1b[2J\r\n"
)

var now = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

func days(from, to int) span.Range {
	return span.Range{From: now.AddDate(0, 0, from), To: now.AddDate(0, 0, to)}
}

// stillEngine is an engine at one moment. It notes the commands that it is given.
type stillEngine struct {
	snapshot sync.Snapshot
	commands []string
}

func (e *stillEngine) note(format string, args ...any) {
	e.commands = append(e.commands, fmt.Sprintf(format, args...))
}

func (e *stillEngine) Estimate(context.Context, string, sync.Proposal) (sync.Estimate, error) {
	return sync.Estimate{}, nil
}

func (e *stillEngine) Extract(_ context.Context, s string, _ sync.Extract) error {
	return fmt.Errorf("a still engine cannot extract %s", s)
}

func (e *stillEngine) Choices(context.Context, string, string) ([]sources.Choice, error) {
	return nil, nil
}

func (e *stillEngine) Snapshot() sync.Snapshot           { return e.snapshot }
func (e *stillEngine) Pause(s string)                    { e.note("pause %s", s) }
func (e *stillEngine) Resume(s string)                   { e.note("resume %s", s) }
func (e *stillEngine) Retry(s string)                    { e.note("retry %s", s) }
func (e *stillEngine) RestartBackfill(s string)          { e.note("restart %s", s) }
func (e *stillEngine) SyncNow(s string)                  { e.note("sync %s", s) }
func (e *stillEngine) Refetch(s string, r span.Range)    { e.note("refetch %s %s", s, r) }
func (e *stillEngine) Switch(s string, on bool)          { e.note("switch %s %t", s, on) }
func (e *stillEngine) SetPace(s string, calls, at int)   { e.note("pace %s %d %d", s, calls, at) }
func (e *stillEngine) RefreshUsage(s string, force bool) { e.note("usage %s %t", s, force) }

func busySnapshot() sync.Snapshot {
	refused := sources.Wait{Cause: sources.Backoff, Reason: "Marketo's rate limit was hit (code 606)", Until: now.Add(12 * time.Second)}
	timeline := sync.Timeline{Wanted: days(-90, 0), Cutoff: now.Add(-day), Fetched: span.Ranges{days(-40, 0)}, Gaps: span.Ranges{days(-90, -40)}}
	return sync.Snapshot{
		Now: now,
		Streams: []sync.StreamStatus{
			{
				Name: "marketo_leads", Source: "marketo", Doc: "One row per person.", State: sync.Waiting, Rows: 184_220, Progress: 0.44, Timeline: timeline, Wait: refused,
				ETA: now.Add(40 * time.Hour), Columns: []string{"id", "email", "請求書"}, Failure: &sync.Failure{What: "it said " + hostile, Next: "retry", At: now},
				Reads: []sync.ReadStatus{{Lane: sources.Backfill, Window: days(-55, -40), Phase: "download", Progress: 0.4}},
			},
			{Name: "marketo_custom_請求書", Source: "marketo", State: sync.Failed, Progress: -1, Failure: &sync.Failure{What: "it said " + hostile, Next: "retry"}},
			{Name: "marketo_forms", Source: "marketo", State: sync.Off, Progress: -1},
			{Name: "pendo_guide_events", Source: "pendo", State: sync.Backfilling, Rows: 1_203_114, RowsPerSecond: 96_400, Progress: 0.44, Timeline: timeline},
			{Name: "pendo_pages", Source: "pendo", State: sync.Paused, Rows: 8, Progress: 1},
		},
		Sources: []sync.SourceStatus{
			{
				Name: "marketo", Pace: sources.Pace{Set: sources.Rate{Calls: 100, Per: 20 * time.Second}, Allowed: 50, InWindow: 31, Concurrency: 5, Hold: refused},
				Usage: sources.Usage{
					Resets:  now.Add(17 * time.Hour),
					Gauges:  []sources.Gauge{{Name: "Calls today", Used: 38_000, Limit: 40_000, Daily: true}, {Name: "Exports today", Used: 120e6, Limit: 400e6, Bytes: true, Daily: true}},
					Tallies: []sources.Tally{{Name: "Calls by user", AsOf: now, Counts: []sources.Count{{Name: hostile, Count: 37_000}}}, {Name: "Errors by code"}},
					Days:    busyWeek(),
				},
				Time:     map[sources.Cause]time.Duration{sync.Working: time.Minute, sources.Backoff: 2 * time.Minute, sources.Vendor: time.Minute},
				Forecast: sync.Forecast{Exports: 14, Bytes: 900e6, QuotaDays: 3},
			},
			{Name: "pendo", Pace: sources.Pace{Set: sources.Rate{Calls: 10, Per: time.Second}, Allowed: 10, Concurrency: 3}},
		},
	}
}

// screen is the app on a still engine, with as many log lines and requests as asked for.
type screen struct {
	*ui.Model
	tb      testing.TB
	engine  *stillEngine
	options ui.Options
	// patient has each key wait for the work that it starts.
	patient bool
}

func newScreen(tb testing.TB, entries int) *screen {
	s := &screen{tb: tb, engine: &stillEngine{snapshot: busySnapshot()}}
	s.options = ui.Options{
		Engine: s.engine, Logs: ring.New[logs.Entry](entries), Requests: ring.New[sources.Request](entries),
		Database: filepath.Join(tb.TempDir(), "tapdeck.db"), Size: func() int64 { return 412e6 },
	}
	for i := range entries {
		at := now.Add(time.Duration(i-entries) * 100 * time.Second / time.Duration(entries))
		s.options.Logs.Add(logs.Entry{Time: at, Level: slog.Level(i % 3 * 4), Stream: "marketo_leads", Message: "read " + show.Clean(hostile), Context: "window=" + days(-2, -1).String()})
		r := sources.Request{
			At: at, Source: "marketo", Stream: "marketo_leads", Method: http.MethodPost, URL: "https://example.com/bulk/v1/leads/export/create.json?a=1",
			Header: http.Header{"Authorization": {"Bearer " + sources.Redacted}}, Body: `{"fields":["請求書","it's"]}`,
			Status: 200, Attempt: 1, Bytes: 240, Latency: time.Duration(50+i*i%37*9) * time.Millisecond, Duration: 400 * time.Millisecond,
		}
		if i%20 == 19 {
			r.Code, r.Error, r.Refused = "606", hostile, true
		}
		s.options.Requests.Add(r)
	}
	if err := os.WriteFile(s.options.Database, nil, 0o600); err != nil {
		tb.Fatal(err)
	}
	s.options.History = filepath.Join(filepath.Dir(s.options.Database), "history.json")
	s.Model = ui.New(tb.Context(), s.options)
	return s.sized(80, 24)
}

func (s *screen) sized(width, height int) *screen {
	s.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return s
}

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace, "right": tea.KeyRight, "up": tea.KeyUp, "ctrl+u": tea.KeyCtrlU,
	"ctrl+l": tea.KeyCtrlL, "ctrl+j": tea.KeyCtrlJ, "down": tea.KeyDown, "home": tea.KeyHome, "pgdown": tea.KeyPgDown, "pgup": tea.KeyPgUp,
}

// press takes keys by name, and any other word as typed text. It draws after each, as Bubble Tea does.
func (s *screen) press(keys ...string) *screen {
	for _, key := range keys {
		msg := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(key)}
		if named, found := namedKeys[key]; found {
			msg = tea.KeyMsg{Type: named}
		}
		s.View()
		if _, command := s.Update(msg); s.patient {
			s.finish(command)
		}
	}
	return s
}

// finish waits for the work that a command stands for, and for what follows from it.
func (s *screen) finish(command tea.Cmd) {
	if command == nil {
		return
	}
	switch msg := command(); reflect.TypeOf(msg).Kind() {
	case reflect.Slice:
		for _, each := range msg.(tea.BatchMsg) {
			s.finish(each)
		}
	case reflect.Func:
		_, next := s.Update(msg)
		s.finish(next)
	default:
	}
}

// wantGolden compares the screen without colour, as NO_COLOR gives it, and checks that colour adds nothing else.
func (s *screen) wantGolden(name string) {
	s.tb.Helper()
	var got strings.Builder
	for _, size := range [][2]int{{80, 24}, {160, 50}} {
		lipgloss.SetColorProfile(termenv.ANSI)
		coloured := s.sized(size[0], size[1]).View()
		lipgloss.SetColorProfile(termenv.Ascii)
		s.sized(size[0]+1, size[1]).View() // What was laid out in colour is laid out again.
		drawn := s.sized(size[0], size[1]).View()
		lines := strings.Split(drawn, "\n")
		if trimmed(ansi.Strip(coloured)) != trimmed(drawn) || coloured == drawn || len(lines) != size[1] {
			s.tb.Errorf("%s has %d lines at %v, or differs in more than colour:\n%s", name, len(lines), size, coloured)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > size[0] || show.Clean(line) != line {
				s.tb.Errorf("%s has a line that is too wide or holds a control character: %q", name, line)
			}
		}
		got.WriteString(trimmed(drawn) + "\n")
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
			s.tb.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); string(want) != got.String() {
		s.tb.Errorf("the screen differs from %s; if it is right, run go test ./ui -update\n%s", path, got.String())
	}
}

func trimmed(view string) string { return regexp.MustCompile(`(?m) +$`).ReplaceAllString(view, "") }
