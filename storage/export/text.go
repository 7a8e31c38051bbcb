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
	// keys have all that comes before each value.
	keys, before := make([][]byte, len(names)), byte('{')
	for i, name := range names {
		key := jx.Writer{Buf: []byte{before}}
		key.FieldStart(name)
		keys[i], before = key.Buf, ','
	}
	var w jx.Writer
	return query.EachRow(rows, func(row []query.Value) error {
		w.Buf = w.Buf[:0]
		for i := range row {
			w.Buf = append(w.Buf, keys[i]...)
			switch v := &row[i]; {
			case v.Kind == query.Null:
				w.Buf = append(w.Buf, "null"...)
			case v.Kind < query.Text:
				w.Buf = v.Append(w.Buf)
			case utf8.Valid(v.Bytes):
				w.ByteStr(v.Bytes)
			default:
				w.ByteStr(bytes.ToValidUTF8(v.Append(nil), []byte("\uFFFD")))
			}
		}
		w.Buf = append(w.Buf, "}\n"...)
		_, err := lines.Write(w.Buf)
		return err
	})
}
