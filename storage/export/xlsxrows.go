package export

import (
	"cmp"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"tapdeck/storage/query"
)

// sheetRows spells rows as a sheet's XML, several times as fast as excelize does.
type sheetRows struct {
	book  *Workbook
	types []valueType
	// letters name the columns.
	letters []string
	rows    int64
	// One buffer fills while the other is compressed.
	xml, sent []byte
	sender    background
}

// writeRows writes the spooled rows, as those below the header.
func writeRows(out io.Writer, book *Workbook, types []valueType, spooled *spool) error {
	const sendBytes = 512 << 10
	s := &sheetRows{book: book, types: types, letters: make([]string, len(types)), rows: 1}
	for i := range s.letters {
		s.letters[i], _ = excelize.ColumnNumberToName(i + 1) // Their number has been checked.
	}
	err := spooled.replay(len(types), func(row []query.Value) error {
		s.add(row)
		if len(s.xml) < sendBytes {
			return nil
		}
		return s.send(out)
	})
	if err == nil {
		err = s.send(out)
	}
	return cmp.Or(s.sender.wait(), err)
}

func (s *sheetRows) send(out io.Writer) error {
	if err := s.sender.wait(); err != nil {
		return err
	}
	full := s.xml
	s.xml, s.sent = s.sent[:0], full
	s.sender.start(func() error {
		_, err := out.Write(full)
		return err
	})
	return nil
}

func (s *sheetRows) add(row []query.Value) {
	s.rows++
	number := strconv.AppendInt(make([]byte, 0, 8), s.rows, 10)
	xml := append(append(append(s.xml, `<row r="`...), number...), `">`...)
	for i := range row {
		v := &row[i]
		if v.Kind == query.Null {
			continue
		}
		c := s.book.cellOf(v, s.types[i])
		xml = append(append(append(xml, `<c r="`...), s.letters[i]...), number...)
		if c.style != 0 {
			xml = strconv.AppendInt(append(xml, `" s="`...), int64(c.style), 10)
		}
		switch c.as {
		case asText:
			xml = append(appendCellText(append(xml, `" t="inlineStr"><is>`...), c.text), `</is></c>`...)
			continue
		case asBoolean:
			xml = strconv.AppendInt(append(xml, `" t="b"><v>`...), v.Int(), 10)
		case asInteger:
			xml = strconv.AppendInt(append(xml, `"><v>`...), v.Int(), 10)
		default:
			xml = strconv.AppendFloat(append(xml, `"><v>`...), c.number, 'f', -1, 64)
		}
		xml = append(xml, `</v></c>`...)
	}
	xml = append(xml, `</row>`...)
	s.xml = xml
}

// xmlEscapes has a carriage return too, which a reader would turn into a line feed.
var xmlEscapes = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#xD;", '\n': "&#xA;", '\t': "&#x9;"}

func appendCellText(xml, text []byte) []byte {
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		xml = append(xml, `<t xml:space="preserve">`...)
	} else {
		xml = append(xml, `<t>`...)
	}
	from := 0
	for i, c := range text {
		if escape := xmlEscapes[c]; escape != "" {
			xml, from = append(append(xml, text[from:i]...), escape...), i+1
		}
	}
	return append(append(xml, text[from:]...), `</t>`...)
}
