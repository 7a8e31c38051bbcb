package ui_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestEachView(t *testing.T) {
	for name, keys := range map[string][]string{
		"streams": nil, "streams-failed": {"a", "j"}, "stream-details": {"enter"}, "help": {"?"},
		"limits": {"2"}, "requests": {"3"}, "request-details": {"3", "e", "enter"},
	} {
		newScreen(t, 60).press(keys...).wantGolden(name)
	}
}

func TestKeysBecomeCommands(t *testing.T) {
	for keys, want := range map[string]string{
		"p r s":                                "pause marketo_leads, retry marketo_leads, sync marketo_leads",
		"b n b y":                              "restart marketo_leads",
		"G p r":                                "resume pendo_pages",
		"/ guide enter P":                      "pause marketo_leads, pause marketo_custom_請求書, pause pendo_guide_events, pause pendo_pages",
		"space a j j p space y":                "switch marketo_leads false, switch marketo_forms true",
		"f 2026-03-01..2026-03-02 enter y":     "refetch marketo_leads 2026-03-01T00:00:00Z..2026-03-03T00:00:00Z",
		"f 03/04/2026 enter ctrl+u 1d enter y": "refetch marketo_leads 2026-03-19T12:00:00Z..2026-03-20T12:00:00Z",
		"f 2020-01-01 enter esc":               "",
		"2 + - ] [ u":                          "pace marketo 110 0, pace marketo 90 0, pace marketo 0 6, pace marketo 0 4, usage marketo true",
		"G 2 - tab ]":                          "pace pendo 9 0, pace marketo 0 6",
	} {
		if got := strings.Join(newScreen(t, 1).press(strings.Fields(keys)...).engine.commands, ", "); got != want {
			t.Errorf("%s gave %q, want %q", keys, got, want)
		}
	}
}

func TestAFrozenListHoldsStill(t *testing.T) {
	s := newScreen(t, 60).press("3", "space")
	s.options.Requests.Add(sources.Request{Stream: "newest"})
	if view := s.View(); strings.Contains(view, "newest") || !strings.Contains(view, "frozen, 1 new") {
		t.Errorf("it moved, or does not say that it is frozen:\n%s", view)
	}
	enginetest.WantWords(t, s.press("space").View(), "newest")
}

func withManyStreams(s *screen) *screen {
	streams := &s.engine.snapshot.Streams
	for *streams = (*streams)[:1]; len(*streams) < 200; {
		*streams = append(*streams, (*streams)[0])
		(*streams)[len(*streams)-1].Name, (*streams)[len(*streams)-1].State = fmt.Sprint("marketo_custom_", len(*streams)), sync.Backfilling
	}
	return s.press("g")
}

func TestManyStreamsScrollAndASmallTerminalSaysSo(t *testing.T) {
	s := withManyStreams(newScreen(t, 1))
	s.Update(tea.MouseMsg{Button: tea.MouseButtonWheelDown, Y: 3})
	enginetest.WantWords(t, s.View(), "▸ marketo_custom_2 ", "2 of 200")
	enginetest.WantWords(t, s.press("G").View(), "▸ marketo_custom_200")
	enginetest.WantWords(t, s.sized(79, 24).View(), "needs 80×24")
}

func TestTheCurlCommandCanBePasted(t *testing.T) {
	body := strings.Repeat(`{"it's":"$(exit 1) 請求書 \"x\""}`, 6)
	s := newScreen(t, 1)
	s.options.Requests.Add(sources.Request{
		Source: "marketo", Method: http.MethodPost, URL: "https://example.com/token?client_secret=REDACTED&scope=a+b",
		Header: http.Header{"X-Key": {sources.Redacted}}, Body: body,
	})
	view := s.sized(80, 50).press("3", "enter").View()
	command := regexp.MustCompile(`curl -X(.+\n)+`).FindString(view)
	got, err := exec.CommandContext(t.Context(), "sh", "-c", `curl() { printf '%s|' "$@"; }; MARKETO_CLIENT_SECRET='s &'; MARKETO_KEY=k; `+command).Output()
	if want := "-X|POST|--compressed|-g|https://example.com/token|--url-query|client_secret=s &|--url-query|+scope=a+b|-H|X-Key: k|--data-raw|" + body + "|"; err != nil || string(got) != want {
		t.Errorf("%s\ngave %s (%v)\nwant %s", command, got, err, want)
	}
}

// BenchmarkFrame draws each view at 160×50 in colour, with 200 streams and a new entry in full logs.
func BenchmarkFrame(b *testing.B) {
	lipgloss.SetColorProfile(termenv.ANSI)
	defer lipgloss.SetColorProfile(termenv.Ascii)
	for key, name := range []string{"streams", "limits", "requests"} {
		b.Run(name, func(b *testing.B) {
			s := withManyStreams(newScreen(b, 10_000)).sized(160, 50).press(fmt.Sprint(key + 1))
			lines, _ := s.options.Logs.Items()
			requests, _ := s.options.Requests.Items()
			for b.Loop() {
				s.options.Logs.Add(lines[len(lines)-1])
				s.options.Requests.Add(requests[len(requests)-1])
				s.View()
			}
		})
	}
}

func TestKeysOnTheDetailsStayWithTheirStream(t *testing.T) {
	s := withManyStreams(newScreen(t, 1)).press("/", "backfill", "enter", "enter", "p")
	s.engine.snapshot.Streams[1].State = sync.Paused
	if got := fmt.Sprint(s.press("p").engine.commands); got != "[pause marketo_custom_2 resume marketo_custom_2]" {
		t.Error(got)
	}
}
