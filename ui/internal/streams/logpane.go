package streams

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/internal/logs"
	"tapdeck/ui/internal/kit"
)

// logPane is the lower part of the Streams view.
type logPane struct {
	kit.Feed[logs.Entry]
	level slog.Level
	// onlySelected narrows it to the stream under the cursor.
	onlySelected bool
	filter       string
}

var logLevels = []slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError, slog.LevelDebug}

func (p *logPane) nextLevel() {
	p.level = logLevels[(slices.Index(logLevels, p.level)+1)%len(logLevels)]
}

func levelStyle(level slog.Level) lipgloss.Style {
	switch {
	case level >= slog.LevelError:
		return kit.Alarm
	case level >= slog.LevelWarn:
		return kit.Warning
	default:
		return kit.Faint
	}
}

func (p *logPane) draw(f kit.Frame, selected string, focused bool, width, height int) []string {
	notes := []string{strings.ToLower(p.level.String()) + " and above"}
	if p.onlySelected {
		notes = append(notes, selected+" only")
	} else {
		selected = ""
	}
	if p.filter != "" {
		notes = append(notes, "/"+p.filter)
	}
	p.Sift(fmt.Sprint(notes), func(e logs.Entry) bool {
		return e.Level >= p.level && (selected == "" || e.Stream == selected) &&
			(kit.Contains(e.Message, p.filter) || kit.Contains(e.Stream, p.filter) || kit.Contains(e.Context, p.filter))
	})
	if p.Frozen {
		notes = append([]string{p.FrozenNote()}, notes...)
	}
	local := clock{f.Now}
	notes = append(notes, "times in "+f.Now.Location().String())
	lines := []string{kit.Rule("Log", strings.Join(notes, " · "), width, focused)}
	from, to := p.List.Window(len(p.Shown), height-1)
	for i, e := range p.Shown[from:to] {
		head := kit.Marker(focused && from+i == p.List.Cursor) + kit.Faint.Render(local.format(e.Time, time.TimeOnly)) + " " +
			levelStyle(e.Level).Render(kit.Left(logs.LevelName(e.Level), 5)) + " "
		text := kit.Clip(strings.TrimSpace(e.Stream+"  "+local.respell(e.Message, time.RFC3339)), width-kit.Cells(head))
		if room := width - kit.Cells(head) - kit.Cells(text) - 2; room > 1 {
			text += "  " + kit.Faint.Render(kit.Clip(local.respell(e.Context, "01-02 15:04"), room))
		}
		lines = append(lines, head+text)
	}
	return lines
}

func (p *logPane) open(host kit.Host) {
	e, found := p.Selected()
	if !found {
		return
	}
	host.Page("Log line", func(f kit.Frame, width int) []string {
		local := clock{f.Now}
		return slices.Concat(
			kit.Labelled("Time", local.format(e.Time, time.DateTime+" MST"), width),
			kit.Labelled("Level", logs.LevelName(e.Level), width),
			kit.Labelled("Stream", e.Stream, width),
			kit.Labelled("Message", local.respell(e.Message, time.RFC3339), width),
			kit.Labelled("Context", local.respell(e.Context, time.RFC3339), width))
	})
}
