package show

import (
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// JSONWriter passes JSON on with the same meaning, but escapes the control characters that JSON itself lets through.
func JSONWriter(out io.Writer) io.Writer { return &jsonWriter{out: out} }

type jsonWriter struct {
	out io.Writer
	// partial is the start of a character that the next write ends.
	partial []byte
}

func (w *jsonWriter) Write(p []byte) (int, error) {
	text := slices.Concat(w.partial, p)
	safe := make([]byte, 0, len(text))
	for len(text) > 0 && utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		if r == '\n' || r == '\t' || Clean(string(r)) == string(r) {
			safe = utf8.AppendRune(safe, r)
		} else if r != '\r' { // That can only lie between values.
			safe = fmt.Appendf(safe, `\u%04x`, r)
		}
		text = text[size:]
	}
	w.partial = text
	if _, err := w.out.Write(safe); err != nil {
		return 0, err
	}
	return len(p), nil
}
