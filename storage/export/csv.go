package export

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"

	"tapdeck/internal/show"
	"tapdeck/storage/internal/owncsv"
	"tapdeck/storage/query"
)

// lookAheadBytes of a file's rows wait for its header, which is marked unless they are all and none could be misread.
const lookAheadBytes = 64 << 10

// csvWriter writes a null as nothing and empty text as "", which encoding/csv cannot tell apart.
type csvWriter struct {
	out   *bufio.Writer
	style owncsv.Style
	clean bool
	names [][]byte
	begun bool
	// first is the first row, and lines are those that have not been written.
	first       []query.Value
	lines, text []byte
}

func writeCSV(out *bufio.Writer, rows query.Rows, options Options) error {
	w := &csvWriter{out: out, style: owncsv.Style{KeepFormulas: options.KeepFormulas, Exact: options.ToKeep}, clean: options.Terminal}
	for _, name := range header(rows.Columns()) {
		w.names = append(w.names, bytes.Clone(w.spell(name)))
	}
	if options.BOM && !options.Terminal {
		_, _ = out.WriteString("\ufeff") // An error stays with the writer.
	}
	if !options.ToKeep || slices.ContainsFunc(w.names, oddName.Match) {
		w.begin(options.ToKeep)
	}
	err := query.EachRow(rows, w.write)
	if !w.begun {
		w.begin(false)
	}
	return err
}

// begin leaves an error to the next write or flush, which repeats it.
func (w *csvWriter) begin(mark bool) {
	_, _ = w.out.Write(append(w.style.AppendHeader(nil, w.names, mark), w.lines...))
	w.begun, w.lines = true, w.lines[:0]
}

func (w *csvWriter) spell(v query.Value) []byte {
	if w.clean {
		return []byte(show.Clean(v.String()))
	}
	w.text = v.Append(w.text[:0])
	return w.text
}

func (w *csvWriter) write(row []query.Value) error {
	for _, v := range row {
		// A lone null is quoted, because readers skip a blank line.
		if v.IsNumber() || (v.Kind == query.Null && len(row) > 1) {
			w.lines = append(v.Append(w.lines), ',')
		} else {
			w.lines = append(w.style.Append(w.lines, w.spell(v)), ',')
		}
	}
	w.lines[len(w.lines)-1] = '\n'
	if w.begun {
		_, err := w.out.Write(w.lines)
		w.lines = w.lines[:0]
		return err
	}
	if w.first == nil {
		w.first = query.Keep(row)
	}
	if len(w.lines) > lookAheadBytes || w.couldBeMisread(row) {
		w.begin(true)
	}
	return nil
}

var (
	oddName = regexp.MustCompile(`^\PL|[;|\t@:]|^(?i:true|false)$`)
	// oddText is all but a word or an address in ASCII that is neither an amount, a date nor a word for a total.
	oddText = regexp.MustCompile(`(?i)[^\w@.-]|^\D{0,9}[.-]\d|^[a-z]{3}\d|tota|s[uo]m|gesamt|ergebnis|overall|razem|celkem|toplam|saldo|kontostand`)
)

// couldBeMisread errs toward true. It asks what an import must guess at in a file without the mark.
func (w *csvWriter) couldBeMisread(row []query.Value) bool {
	const exactDigits = 15
	for i, v := range row {
		text, first := w.spell(v), w.first[i]
		switch shape := owncsv.TimeShape(text); {
		case v.Kind == query.Null, v.IsNumber() != first.IsNumber(), bytes.Equal(text, w.names[i]):
			return true
		case v.IsNumber():
			if len(text) > exactDigits || bytes.ContainsRune(text, 'e') {
				return true
			}
		case !owncsv.IsPlain(text), shape != owncsv.TimeShape(first.Bytes), bytes.HasSuffix(text, []byte("000Z")), shape == "" && oddText.Match(text):
			return true
		}
	}
	return false
}
