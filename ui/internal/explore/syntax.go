package explore

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

var tokenStyles = map[sqltext.Kind]lipgloss.Style{sqltext.Comment: kit.Faint, sqltext.Text: kit.Good, sqltext.Number: kit.Warning, sqltext.Parameter: kit.Special}

func styleOf(t sqltext.Token) (style lipgloss.Style, styled bool) {
	if t.IsKeyword() {
		return kit.Accent, true
	}
	style, styled = tokenStyles[t.Kind]
	return style, styled
}

// sqlText spells in hex what the screen cannot show.
func sqlText(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return fmt.Sprintf("CAST(x'%x' AS TEXT)", text)
	}
	return sqltext.Literal(text)
}

func sqlValue(v query.Value) string {
	switch v.Kind {
	case query.Null:
		return "NULL"
	case query.Text:
		return sqlText(string(v.Bytes))
	case query.Blob:
		return fmt.Sprintf("x'%x'", v.Bytes)
	default:
		return v.String()
	}
}
