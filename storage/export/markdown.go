package export

import (
	"bufio"
	"strings"
	"unicode"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

// writeMarkdown writes a GitHub table. A column whose first value is a number is set to the right.
func writeMarkdown(out *bufio.Writer, rows query.Rows, _ Options) error {
	var line []byte
	write := func(row []query.Value) error {
		line = append(line[:0], '|')
		for _, v := range row {
			line = append(appendMarkdown(append(line, ' '), v.String()), " |"...)
		}
		_, err := out.Write(append(line, '\n'))
		return err
	}
	begun := false
	// begin leaves an error to the next write or flush, which repeats it.
	begin := func(first []query.Value) {
		begun, _ = true, write(header(rows.Columns()))
		for _, v := range first {
			rule := "| --- "
			if v.IsNumber() {
				rule = "| ---: "
			}
			_, _ = out.WriteString(rule)
		}
		_, _ = out.WriteString("|\n")
	}
	err := query.EachRow(rows, func(row []query.Value) error {
		if !begun {
			begin(row)
		}
		return write(row)
	})
	if err == nil && !begun {
		begin(header(rows.Columns()))
	}
	return err
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// MarkdownText escapes text for a cell or a heading.
func MarkdownText(text string) string { return string(appendMarkdown(nil, text)) }

func appendMarkdown(line []byte, text string) []byte {
	for n, part := range strings.Split(lineBreaks.Replace(text), "\n") {
		if n > 0 {
			line = append(line, "<br>"...)
		}
		runes := []rune(show.Clean(part))
		inWord := func(i int) bool {
			return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
		}
		for i, r := range runes {
			// An underscore inside a word is no markup.
			if strings.ContainsRune("\\|*`[]<>&~$", r) || (r == '_' && (!inWord(i-1) || !inWord(i+1))) {
				line = append(line, '\\')
			}
			line = append(line, string(r)...)
		}
	}
	return line
}
