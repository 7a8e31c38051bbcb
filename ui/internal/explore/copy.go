package explore

import (
	"encoding/csv"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// mostCopied fits, in base 64, the 100,000 bytes that terminals commonly take.
const mostCopied = 74_000

// copyToClipboard asks the terminal to fill the clipboard (OSC 52), which also works over ssh.
func copyToClipboard(host kit.Host, what, text string) {
	if len(text) > mostCopied {
		host.Say("The %s is over %s, too much for a terminal's clipboard; x exports it", what, show.Bytes(mostCopied))
		return
	}
	// One write, so that it cannot land inside a frame.
	if _, err := os.Stdout.WriteString(ansi.SetSystemClipboard(text)); err != nil {
		host.Say("The %s was not copied: %v", what, err)
		return
	}
	host.Say("Sent the %s to the terminal's clipboard", what)
}

// copiedCell has no control character that could act on the terminal that it is pasted into.
func copiedCell(value query.Value) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return []rune(show.Clean(string(r)))[0]
		}
		return r
	}, strings.ReplaceAll(value.String(), "\r\n", "\n"))
}

// copiedRow is for a spreadsheet: tabs between the cells, and no text that it would take for a formula.
func copiedRow(row []query.Value) string {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = copiedCell(value)
		if !value.IsNumber() && strings.IndexAny(cells[i], "=+-@\t") == 0 {
			cells[i] = "'" + cells[i]
		}
	}
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = '\t'
	_ = w.WriteAll([][]string{cells})
	return strings.TrimSuffix(text.String(), "\n")
}
