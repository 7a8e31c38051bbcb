package explore

import (
	"slices"
	"strings"
	"unicode/utf8"

	"tapdeck/internal/show"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// span is the bytes of the SQL that make one row on the screen.
type span struct{ from, to int }

// layOut breaks text at line ends, and after the last space that fits.
func layOut(text string, width int) (rows []span) {
	from, afterSpace, used := 0, 0, 0
	for at, r := range text {
		if r == '\n' {
			rows, from, used = append(rows, span{from, at}), at+1, 0
			continue
		}
		cells := 1
		if r >= utf8.RuneSelf {
			cells = kit.Cells(show.Clean(string(r)))
		}
		if used+cells > width {
			to := at
			if afterSpace > from {
				to = afterSpace
			}
			rows, from, used = append(rows, span{from, to}), to, kit.Cells(show.Clean(text[to:at]))
		}
		used += cells
		if r == ' ' {
			afterSpace = at + 1
		}
	}
	return append(rows, span{from, len(text)})
}

func rowAt(rows []span, offset int) int {
	if next := slices.IndexFunc(rows, func(row span) bool { return row.from > offset }); next >= 0 {
		return next - 1
	}
	return len(rows) - 1
}

// highlight draws a part of the text that the tokens are of.
func highlight(text string, tokens []sqltext.Token, part span) string {
	var drawn strings.Builder
	for _, t := range tokens {
		from, to := max(t.Start, part.from), min(t.End, part.to)
		if from >= to {
			continue
		}
		if style, styled := styleOf(t); styled {
			drawn.WriteString(show.Clean(text[part.from:from]) + style.Render(show.Clean(text[from:to])))
			part.from = to
		}
	}
	return drawn.String() + show.Clean(text[part.from:part.to])
}

// flattened is the start of a query, enough for one line, without its comments and line breaks.
func flattened(query string) string {
	const enough = 4000
	var line strings.Builder
	end := 0
	for _, t := range sqltext.Code(query) {
		if line.Len() > enough {
			break
		}
		if t.Start > end && end > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(t.Source)
		end = t.End
	}
	return line.String()
}

func oneLine(query string, width int) string {
	text := kit.Clip(show.Clean(flattened(query)), width)
	return highlight(text, sqltext.Tokens(text), span{0, len(text)})
}
