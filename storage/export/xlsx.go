package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/xuri/excelize/v2"

	"tapdeck/storage/query"
)

const (
	sheetName = "Sheet1"
	// Excel keeps 15 digits of a number.
	firstRoundedInteger = 1_000_000_000_000_000
	// unixEpochSerial is 1970-01-01 as Excel counts days.
	unixEpochSerial = 25569
	narrowestColumn = 10
)

// Excel's calendar is wrong before March 1900, and ends with 9999.
var firstExcelDay, lastExcelMoment = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

func pastExcel(format string, args ...any) error {
	return &query.Error{Message: fmt.Sprintf(format, args...) + "; select less, or write CSV or Parquet"}
}

// writeXLSX spools the rows first, so that types and widths are known and a refusal comes before any output.
func writeXLSX(out *bufio.Writer, rows query.Rows, options Options) (err error) {
	columns := rows.Columns()
	if len(columns) > excelize.MaxColumns {
		return pastExcel("the result has %d columns, and Excel holds %s", len(columns), humanize.Comma(excelize.MaxColumns))
	}
	size := sheetSize{columns: columns, widths: make([]int, len(columns))}
	if err := size.add(header(columns)); err != nil {
		return err
	}
	spooled, profiles, err := spoolRows(rows, options, size.add)
	if err != nil {
		return err
	}
	defer spooled.close()

	book := NewWorkbook(options.SpoolDir)
	defer func() { err = errors.Join(err, book.Close()) }()
	s, err := newSheet(book, profiles, size.widths)
	if err != nil {
		return err
	}
	if err := cmp.Or(spooled.replay(len(columns), s.write), s.stream.Flush()); err != nil {
		return err
	}
	return book.Send(out)
}

// sheetSize holds rows to Excel's limits, and measures the columns.
type sheetSize struct {
	columns []query.Column
	widths  []int
	rows    int
}

func (s *sheetSize) add(row []query.Value) error {
	s.rows++
	if s.rows > excelize.TotalRows {
		return pastExcel("the result has more than the %s rows that Excel holds, the header among them", humanize.Comma(excelize.TotalRows))
	}
	for i, v := range row {
		if s.rows <= sampledRows {
			s.widths[i] = max(s.widths[i], min(len(v.String()), widestColumn))
		}
		if len(v.Bytes) <= excelize.TotalCellChars/escapeLength {
			continue
		}
		if length := excelLength(cellText(v)); length > excelize.TotalCellChars {
			return pastExcel("%.40q takes %s characters in row %d of the sheet, and Excel holds %s in a cell",
				s.columns[i].Name, humanize.Comma(int64(length)), s.rows, humanize.Comma(excelize.TotalCellChars))
		}
	}
	return nil
}

type sheet struct {
	book   *Workbook
	stream *excelize.StreamWriter
	types  []valueType
	rows   int
	cells  []any
}

// newSheet writes the header.
func newSheet(book *Workbook, profiles []profile, widths []int) (s *sheet, err error) {
	s = &sheet{book: book, rows: 1, cells: make([]any, len(profiles))}
	if s.stream, err = book.NewStreamWriter(sheetName); err != nil {
		return nil, err
	}
	bold := book.Style(excelize.Style{CustomNumFmt: new("@"), Font: &excelize.Font{Bold: true, Family: "Calibri", Size: 11}})
	for i := range profiles {
		s.types = append(s.types, profiles[i].meant())
		s.cells[i] = excelize.Cell{StyleID: bold, Value: book.Text(profiles[i].Name)}
		err = cmp.Or(err, s.stream.SetColWidth(i+1, i+1, float64(max(widths[i]+2, narrowestColumn))))
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return s, cmp.Or(err, s.stream.SetPanes(frozen), s.stream.SetRow("A1", s.cells))
}

func (s *sheet) write(row []query.Value) error {
	for i, v := range row {
		s.cells[i] = s.book.cell(v, s.types[i])
	}
	s.rows++
	return s.stream.SetRow("A"+strconv.Itoa(s.rows), s.cells)
}

// cell makes text of whatever Excel would change.
func (b *Workbook) cell(v query.Value, t valueType) any {
	switch {
	case v.Kind == query.Null:
		return nil
	case t == asBoolean && t.fits(v):
		return v.Int() == 1
	case v.Kind == query.Integer && v.Int() < firstRoundedInteger && v.Int() > -firstRoundedInteger:
		return excelize.Cell{StyleID: b.styles.integer, Value: v.Int()}
	case v.Kind == query.Real && !math.IsInf(v.Float(), 0):
		return v.Float()
	case t == asDate || t == asTime || t == asLocal:
		if at, ok := t.moment(v); ok && !at.Before(firstExcelDay) && !at.After(lastExcelMoment) {
			return b.dateCell(at, t)
		}
	}
	// The text format keeps a cell text when it is edited, but shows a long one as ####.
	const longestFormatted = 255
	text := cellText(v)
	if len(text) > longestFormatted {
		return text
	}
	return excelize.Cell{StyleID: b.styles.text, Value: text}
}

func (b *Workbook) dateCell(at time.Time, t valueType) excelize.Cell {
	style := b.styles.seconds
	if t == asDate {
		style = b.styles.date
	} else if at.Nanosecond() != 0 {
		style = b.styles.millis
	}
	return excelize.Cell{StyleID: style, Value: unixEpochSerial + float64(at.UnixMicro())/(secondsPerDay*1e6)}
}
