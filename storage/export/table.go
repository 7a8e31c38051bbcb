package export

import (
	"bufio"
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

// The first rows set the columns' widths. A wider value pushes its line out; none is cut.
const sampledRows, sampledBytes, widestColumn = 1000, 4 << 20, 60

type table struct {
	out     *bufio.Writer
	widths  []int
	numeric []bool
	// sample is nil once it has been written.
	sample     [][]query.Value
	sampleSize int
	line       []byte
}

func writeTable(out *bufio.Writer, rows query.Rows, _ Options) error {
	t := &table{out: out, sample: [][]query.Value{header(rows.Columns())}}
	err := query.EachRow(rows, func(row []query.Value) error {
		if t.sample == nil {
			return t.write(row)
		}
		t.sample = append(t.sample, query.Keep(row))
		t.sampleSize += query.KeptBytes(row)
		if len(t.sample) > sampledRows || t.sampleSize > sampledBytes {
			t.writeSample()
		}
		return nil
	})
	if err == nil && t.sample != nil {
		t.writeSample()
	}
	return err
}

// writeSample leaves an error to the next write or flush, which repeats it.
func (t *table) writeSample() {
	columns := len(t.sample[0])
	t.widths, t.numeric = make([]int, columns), make([]bool, columns)
	rule := make([]query.Value, columns)
	for i := range columns {
		for _, row := range t.sample {
			t.widths[i] = max(t.widths[i], min(ansi.StringWidth(show.Clean(row[i].String())), widestColumn))
			t.numeric[i] = t.numeric[i] || row[i].IsNumber()
		}
		rule[i] = query.Value{Kind: query.Text, Bytes: []byte(strings.Repeat("-", t.widths[i]))}
	}
	for _, row := range slices.Insert(t.sample, 1, rule) {
		_ = t.write(row)
	}
	t.sample = nil
}

var padding = strings.Repeat(" ", widestColumn)

func (t *table) write(row []query.Value) error {
	line := t.line[:0]
	for i := range row {
		v := &row[i]
		start := len(line)
		line = v.Append(line)
		width := len(line) - start
		if !v.IsNumber() && !isPrintableASCII(line[start:]) {
			text := show.Clean(string(line[start:]))
			line, width = append(line[:start], text...), ansi.StringWidth(text)
		}
		pad := padding[:max(t.widths[i]-width, 0)]
		line = append(line, pad...)
		if t.numeric[i] {
			copy(line[start+len(pad):], line[start:])
			copy(line[start:], pad)
		}
		line = append(line, "  "...)
	}
	t.line = append(bytes.TrimRight(line, " "), '\n')
	_, err := t.out.Write(t.line)
	return err
}
