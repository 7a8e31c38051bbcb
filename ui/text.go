package ui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"tapdeck/internal/show"
)

// The terminal's own 16 colours suit its background, light or dark.
var (
	plain   = lipgloss.NewStyle()
	bold    = plain.Bold(true)
	faint   = plain.Faint(true)
	accent  = bold.Foreground(lipgloss.Color("6"))
	good    = plain.Foreground(lipgloss.Color("2"))
	busy    = plain.Foreground(lipgloss.Color("6"))
	warning = plain.Foreground(lipgloss.Color("3"))
	alarm   = bold.Foreground(lipgloss.Color("1"))
)

func cells(text string) int { return ansi.StringWidth(text) }

func clip(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return ansi.Truncate(text, max(width, 0), "…")
}

// left and right give text exactly the width.
func left(text string, width int) string {
	text = clip(text, width)
	return text + spaces(width-cells(text))
}

func right(text string, width int) string {
	text = clip(text, width)
	return spaces(width-cells(text)) + text
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// wrap breaks text, which may come from a source, into lines that follow the
// lead. Lines after the first are indented to match.
func wrap(text, lead string, width int) []string {
	indent := cells(lead)
	room := max(width-indent-1, 1)
	lines := strings.Split(ansi.Hardwrap(ansi.Wordwrap(show.Clean(text), room, ""), room, true), "\n")
	for i := range lines {
		lines[i], lead = lead+lines[i], spaces(indent)
	}
	return lines
}

// wrapWithin is wrap in so many lines at most, with an ellipsis if the text is cut.
func wrapWithin(text, lead string, width, most int) []string {
	lines := wrap(text, lead, width)
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1], ansi.Truncate(lines[most-1], width-2, "")+"…")
}

// labelled is wrap under a label in the margin.
func labelled(label, text string, width int) []string {
	const margin = 14
	return wrap(text, " "+faint.Render(left(label, margin-1)), width)
}

func styled(style lipgloss.Style, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

// rule heads a pane. The pane that has the keys gets a heavy line.
func rule(title, note string, width int, focused bool) string {
	line, style := "─", bold
	if focused {
		line, style = "━", accent
	}
	if note != "" {
		note = " " + clip(show.Clean(note), width*2/3) + " " + line
	}
	title = clip(show.Clean(title), width-cells(note)-6)
	fill := strings.Repeat(line, max(width-cells(title)-cells(note)-5, 0))
	return faint.Render(" "+line+" ") + style.Render(title) + faint.Render(" "+fill+note)
}

// exactly pads or cuts lines to the height.
func exactly(lines []string, height int) []string {
	return append(lines, make([]string, max(height-len(lines), 0))...)[:max(height, 0)]
}

func contains(text, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
