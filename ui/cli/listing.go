package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/ui/internal/kit"
)

// listing is a report of headings, each with labelled lines.
type listing struct {
	text strings.Builder
	// zone is that of its times.
	zone *time.Location
}

func (l *listing) heading(text string) { l.text.WriteString(show.Clean(text) + "\n") }

func (l *listing) line(label, value string) {
	fmt.Fprintf(&l.text, "  %-*s  %s\n", len("provisional"), label, show.Clean(value))
}

func (l *listing) ranges(label string, rs span.Ranges, suffix string) {
	for _, r := range rs {
		l.line(label, l.span(r)+suffix)
	}
}

func (l *listing) writeTo(out io.Writer) error {
	_, err := io.WriteString(out, l.text.String())
	return err
}

func (l *listing) stamp(t time.Time) string { return t.In(l.zone).Format(time.RFC3339) }

func (l *listing) span(r span.Range) string { return l.stamp(r.From) + " to " + l.stamp(r.To) }

func writeJSON(out io.Writer, report any) error {
	encoder := json.NewEncoder(show.JSONWriter(out))
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// orEmpty keeps a list from being null in JSON.
func orEmpty(rs span.Ranges) span.Ranges { return append(span.Ranges{}, rs...) }

// writeBeside puts text after a label. On a terminal with room for that, its words wrap within their column.
func writeBeside(out io.Writer, label, text string) {
	const leastWidth = 30
	label, text = show.Clean(label), show.Clean(text)
	line := label + text
	if width := widthOf(out); width-kit.Cells(label) >= leastWidth {
		line = strings.Join(kit.Wrap(text, label, width), "\n")
	}
	_, _ = fmt.Fprintln(out, strings.TrimRight(line, " "))
}
