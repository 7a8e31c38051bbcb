package export

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

func header(columns []query.Column) (row []query.Value) {
	for _, c := range columns {
		row = append(row, query.Value{Kind: query.Text, Bytes: []byte(c.Name)})
	}
	return row
}

// writeCSV writes a null as nothing and empty text as "", which encoding/csv cannot tell apart.
func writeCSV(out *bufio.Writer, rows query.Rows, options Options) error {
	var line, text []byte
	write := func(row []query.Value) error {
		line = line[:0]
		for _, v := range row {
			// A lone null is quoted, because readers skip a blank line.
			if v.IsNumber() || (v.Kind == query.Null && len(row) > 1) {
				line = append(v.Append(line), ',')
				continue
			}
			text = v.Append(text[:0])
			line = append(appendCSVText(line, text, options), ',')
		}
		line[len(line)-1] = '\n'
		_, err := out.Write(line)
		return err
	}
	if options.BOM && !options.Terminal {
		_, _ = out.WriteString("\ufeff") // An error stays with the writer.
	}
	if err := write(header(rows.Columns())); err != nil {
		return err
	}
	return query.EachRow(rows, write)
}

func appendCSVText(line, text []byte, options Options) []byte {
	if !options.KeepFormulas && looksLikeFormula(text) {
		text = append([]byte("'"), text...)
	}
	if options.Terminal {
		text = []byte(show.Clean(string(text)))
	}
	if len(text) > 0 && !bytes.ContainsAny(text, "\",\r\n") {
		return append(line, text...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
}

func looksLikeFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " \n")
	return len(text) > 0 && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}

func writeJSONL(out *bufio.Writer, rows query.Rows, options Options) error {
	names := distinctNames(rows.Columns())
	lines := io.Writer(out)
	if options.Terminal {
		lines = show.JSONWriter(out)
	}
	var e jx.Encoder
	var text []byte
	return query.EachRow(rows, func(row []query.Value) error {
		e.Reset()
		e.ObjStart()
		for i, v := range row {
			e.FieldStart(names[i])
			text = v.Append(text[:0])
			switch {
			case v.Kind == query.Null:
				e.Null()
			case v.IsNumber():
				e.Raw(text)
			case utf8.Valid(text):
				e.ByteStr(text)
			default:
				e.ByteStr(bytes.ToValidUTF8(text, []byte("\uFFFD")))
			}
		}
		e.ObjEnd()
		_, err := lines.Write(append(e.Bytes(), '\n'))
		return err
	})
}
