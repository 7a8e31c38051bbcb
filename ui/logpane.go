package ui

import (
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/internal/logs"
)

// logPane is the lower part of the Streams view.
type logPane struct {
	feed[logs.Entry]
	level slog.Level
	// onlySelected narrows it to the stream under the cursor.
	onlySelected bool
	filter       string
}

var logLevels = []slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError, slog.LevelDebug}

// fullTime is shortened in the pane; enter shows it whole.
var fullTime = regexp.MustCompile(`\d{4}-(\d\d-\d\d)T(\d\d:\d\d):\d\dZ`)

func (p *logPane) nextLevel() {
	p.level = logLevels[(slices.Index(logLevels, p.level)+1)%len(logLevels)]
}

func levelStyle(level slog.Level) lipgloss.Style {
	switch {
	case level >= slog.LevelError:
		return alarm
	case level >= slog.LevelWarn:
		return warning
	default:
		return faint
	}
}

func (p *logPane) draw(f frame, selected string, focused bool, width, height int) []string {
	notes := []string{strings.ToLower(p.level.String()) + " and above"}
	if p.onlySelected {
		notes = append(notes, selected+" only")
	} else {
		selected = ""
	}
	if p.filter != "" {
		notes = append(notes, "/"+p.filter)
	}
	p.sift(fmt.Sprint(notes), func(e logs.Entry) bool {
		return e.Level >= p.level && (selected == "" || e.Stream == selected) &&
			(contains(e.Message, p.filter) || contains(e.Stream, p.filter) || contains(e.Context, p.filter))
	})
	if p.held {
		notes = append([]string{p.heldNote()}, notes...)
	}
	lines := []string{rule("Log", strings.Join(notes, " · "), width, focused)}
	from, to := p.list.window(len(p.shown), height-1)
	for i, e := range p.shown[from:to] {
		head := marker(focused && from+i == p.list.cursor) + faint.Render(e.Time.In(f.Now.Location()).Format(time.TimeOnly)) + " " +
			levelStyle(e.Level).Render(left(logs.LevelName(e.Level), 5)) + " "
		text := clip(strings.TrimSpace(e.Stream+"  "+e.Message), width-cells(head))
		if room := width - cells(head) - cells(text) - 2; room > 1 {
			text += "  " + faint.Render(clip(fullTime.ReplaceAllString(e.Context, "$1 $2"), room))
		}
		lines = append(lines, head+text)
	}
	return lines
}

func (p *logPane) open(m *Model) {
	e, found := p.selected()
	if !found {
		return
	}
	m.page("Log line", func(f frame, width int) []string {
		return slices.Concat(
			labelled("Time", e.Time.In(f.Now.Location()).Format(time.DateTime), width),
			labelled("Level", logs.LevelName(e.Level), width),
			labelled("Stream", e.Stream, width),
			labelled("Message", e.Message, width),
			labelled("Context", e.Context, width))
	})
}
