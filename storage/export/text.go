package export

import (
	"bufio"
	"bytes"
	"io"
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
