package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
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
	if err := writeHeader(book, columns, size.widths); err != nil {
		return err
	}
	types := make([]valueType, len(profiles))
	for i := range profiles {
		types[i] = profiles[i].meant()
	}
	to := newArchive(out)
	to.moreRows = func(sheet io.Writer) error { return writeRows(sheet, book, types, spooled) }
	return book.send(to)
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
	for i := range row {
		v := &row[i]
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

func writeHeader(book *Workbook, columns []query.Column, widths []int) error {
	stream, err := book.NewStreamWriter(sheetName)
	if err != nil {
		return err
	}
	bold := book.Style(excelize.Style{CustomNumFmt: new("@"), Font: &excelize.Font{Bold: true, Family: "Calibri", Size: 11}})
	cells := make([]any, len(columns))
	for i, c := range columns {
		cells[i] = excelize.Cell{StyleID: bold, Value: book.Text(c.Name)}
		err = cmp.Or(err, stream.SetColWidth(i+1, i+1, float64(max(widths[i]+2, narrowestColumn))))
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return cmp.Or(err, stream.SetPanes(frozen), stream.SetRow("A1", cells), stream.Flush())
}

// cell is how a value is written: as the boolean or integer that it is, or as number or text.
type cell struct {
	as     valueType
	style  int
	number float64
	text   []byte
}

// cellOf takes no null. It makes text of whatever Excel would change.
func (b *Workbook) cellOf(v *query.Value, t valueType) cell {
	switch {
	case t == asBoolean && t.fits(v):
		return cell{as: asBoolean}
	case v.Kind == query.Integer && v.Int() < firstRoundedInteger && v.Int() > -firstRoundedInteger:
		return cell{as: asInteger, style: b.styles.integer}
	case v.Kind == query.Real && !math.IsInf(v.Float(), 0):
		return cell{as: asReal, number: v.Float()}
	case v.Kind == query.Text && t.isMoment():
		if at, ok := t.micros(v.Bytes); ok && at >= firstExcelDay.UnixMicro() && at <= lastExcelMoment.UnixMicro() {
			return b.dateCell(at, t)
		}
	}
	// The text format keeps a cell text when it is edited, but shows a long one as ####.
	const longestFormatted = 255
	text := cellText(v)
	if len(text) > longestFormatted {
		return cell{as: asText, text: text}
	}
	return cell{as: asText, style: b.styles.text, text: text}
}

func (b *Workbook) dateCell(micros int64, t valueType) cell {
	style := b.styles.seconds
	if t == asDate {
		style = b.styles.date
	} else if micros%1e6 != 0 {
		style = b.styles.millis
	}
	return cell{as: asReal, style: style, number: unixEpochSerial + float64(micros)/microsPerDay}
}
