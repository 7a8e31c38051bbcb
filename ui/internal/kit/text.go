package kit

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"tapdeck/internal/show"
)

// The terminal's own 16 colours suit its background, light or dark.
var (
	Plain   = lipgloss.NewStyle()
	Bold    = Plain.Bold(true)
	Faint   = Plain.Faint(true)
	Accent  = Bold.Foreground(lipgloss.Color("6"))
	Good    = Plain.Foreground(lipgloss.Color("2"))
	Busy    = Plain.Foreground(lipgloss.Color("6"))
	Warning = Plain.Foreground(lipgloss.Color("3"))
	Special = Plain.Foreground(lipgloss.Color("5"))
	Alarm   = Bold.Foreground(lipgloss.Color("1"))
)

// Cells is the width of text on the screen.
func Cells(text string) int { return ansi.StringWidth(text) }

// Clip cuts text to the width, with an ellipsis.
func Clip(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return ansi.Truncate(text, max(width, 0), "…")
}

// Left gives text exactly the width.
func Left(text string, width int) string {
	text = Clip(text, width)
	return text + Spaces(width-Cells(text))
}

// Right is Left, aligned to the right.
func Right(text string, width int) string {
	text = Clip(text, width)
	return Spaces(width-Cells(text)) + text
}

// Spaces takes a negative n for none.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Wrap breaks text, which may come from a source, into lines that follow the
// lead. Lines after the first are indented to match.
func Wrap(text, lead string, width int) []string {
	indent := Cells(lead)
	room := max(width-indent-1, 1)
	lines := strings.Split(ansi.Hardwrap(ansi.Wordwrap(show.Clean(text), room, ""), room, true), "\n")
	for i := range lines {
		lines[i], lead = lead+lines[i], Spaces(indent)
	}
	return lines
}

// WrapWithin is Wrap in so many lines at most, with an ellipsis if the text is cut.
func WrapWithin(text, lead string, width, most int) []string {
	lines := Wrap(text, lead, width)
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1], ansi.Truncate(lines[most-1], width-2, "")+"…")
}

// Labelled is Wrap under a label in the margin.
func Labelled(label, text string, width int) []string {
	const margin = 14
	return Wrap(text, " "+Faint.Render(Left(label, margin-1)), width)
}

// Styled styles the lines in place.
func Styled(style lipgloss.Style, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

// Rule heads a pane. The pane that has the keys gets a heavy line.
func Rule(title, note string, width int, focused bool) string {
	line, style := "─", Bold
	if focused {
		line, style = "━", Accent
	}
	if note != "" {
		note = " " + Clip(show.Clean(note), width*2/3) + " " + line
	}
	title = Clip(show.Clean(title), width-Cells(note)-6)
	fill := strings.Repeat(line, max(width-Cells(title)-Cells(note)-5, 0))
	return Faint.Render(" "+line+" ") + style.Render(title) + Faint.Render(" "+fill+note)
}

// Exactly pads or cuts lines to the height.
func Exactly(lines []string, height int) []string {
	return append(lines, make([]string, max(height-len(lines), 0))...)[:max(height, 0)]
}

// Contains ignores case.
func Contains(text, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// Sentence leaves alone a first word that may be a name, such as lead_fields.
func Sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); first != "" && first[0] <= 'z' && !strings.ContainsAny(first, "_./:") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
