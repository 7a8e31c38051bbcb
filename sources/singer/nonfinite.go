package singer

import (
	"bufio"
	"bytes"
)

var nonFinite = [][]byte{[]byte("NaN"), []byte("-NaN"), []byte("Infinity"), []byte("-Infinity")}

// withoutNonFinite puts null for the numbers that Python writes and JSON lacks. It returns nil if there are none.
func withoutNonFinite(line []byte) (fixed []byte) {
	copied, inString := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range nonFinite {
				if bytes.HasPrefix(line[i:], word) {
					fixed = append(append(fixed, line[copied:i]...), "null"...)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if fixed == nil {
		return nil
	}
	return append(fixed, line[copied:]...)
}

// finiteReader replaces such numbers in a document a line at a time, since no JSON string spans lines.
type finiteReader struct {
	lines *bufio.Reader
	rest  []byte
}

func (r *finiteReader) Read(p []byte) (n int, err error) {
	if len(r.rest) == 0 {
		r.rest, err = r.lines.ReadBytes('\n')
		if len(r.rest) == 0 {
			return 0, err
		}
		if fixed := withoutNonFinite(r.rest); fixed != nil {
			r.rest = fixed
		}
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
