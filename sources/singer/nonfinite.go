package singer

import (
	"bufio"
	"bytes"
)

var nonFinite = [][]byte{[]byte("NaN"), []byte("-NaN"), []byte("Infinity"), []byte("-Infinity")}

// withoutNonFinite puts null for the numbers that Python writes and JSON lacks. It returns nil if there are none.
func withoutNonFinite(line []byte) (mended []byte) {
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
					mended = append(append(mended, line[copied:i]...), "null"...)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if mended == nil {
		return nil
	}
	return append(mended, line[copied:]...)
}

// finiteReader mends a document line by line, which no JSON string spans.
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
		if mended := withoutNonFinite(r.rest); mended != nil {
			r.rest = mended
		}
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
