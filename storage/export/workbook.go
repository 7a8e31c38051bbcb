package export

import (
	"cmp"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"tapdeck/storage/query"
)

// Workbook is an xlsx file whose cells keep values as they are, and never take text for a formula.
type Workbook struct {
	*excelize.File
	styles struct{ text, integer, date, seconds, millis int }
	// err is the first failure to make a style, which Send returns.
	err error
}

// NewWorkbook keeps what does not fit in memory in a folder, by default the system's. It must be closed.
func NewWorkbook(spoolDir string) *Workbook {
	b := &Workbook{File: excelize.NewFile(excelize.Options{TmpDir: spoolDir})}
	b.styles.text, b.styles.integer, b.styles.date = b.NumberStyle("@"), b.NumberStyle("0"), b.NumberStyle("yyyy-mm-dd")
	b.styles.seconds, b.styles.millis = b.NumberStyle("yyyy-mm-dd hh:mm:ss"), b.NumberStyle("yyyy-mm-dd hh:mm:ss.000")
	return b
}

// Style adds a style.
func (b *Workbook) Style(style excelize.Style) int {
	id, err := b.NewStyle(&style)
	b.err = cmp.Or(b.err, err)
	return id
}

// NumberStyle adds a style that is only a number format.
func (b *Workbook) NumberStyle(format string) int {
	return b.Style(excelize.Style{CustomNumFmt: &format})
}

// Text spells any text for a cell.
func (b *Workbook) Text(text string) string {
	return string(cellText(&query.Value{Kind: query.Text, Bytes: []byte(text)}))
}

// Number rounds to the 15 digits that excelize keeps. It would cut the others off, and 19.99 * 100 would be 1998.99999999999.
func (b *Workbook) Number(number float64) float64 {
	if rounded, err := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64); err == nil {
		return rounded
	}
	return number
}

// Send writes the file.
func (b *Workbook) Send(out io.Writer) error { return b.send(newArchive(out)) }

func (b *Workbook) send(to archive) error {
	if b.err != nil {
		return b.err
	}
	// Left to itself, excelize builds the whole archive in memory.
	b.SetZipWriter(func(io.Writer) excelize.ZipWriter { return to })
	return b.Write(io.Discard)
}

// Columns are those of some rows in a workbook.
type Columns struct {
	// Widths are in characters.
	Widths []int
	book   *Workbook
	types  []valueType
}

// Columns types and measures rows, or refuses those that Excel cannot hold.
func (b *Workbook) Columns(names []string, rows [][]query.Value) (Columns, error) {
	size := sheetSize{widths: make([]int, len(names))}
	for _, name := range names {
		size.columns = append(size.columns, query.Column{Name: name})
	}
	c, profiles := Columns{Widths: size.widths, book: b}, make([]profile, len(names))
	if err := size.add(header(size.columns)); err != nil {
		return c, err
	}
	for _, row := range rows {
		if err := size.add(row); err != nil {
			return c, err
		}
		for i := range row {
			profiles[i].note(&row[i])
		}
	}
	for i := range profiles {
		c.types = append(c.types, profiles[i].meant())
	}
	return c, nil
}

// Cell is a value of a column, for a StreamWriter.
func (c Columns) Cell(column int, v query.Value) any {
	if v.Kind == query.Null {
		return nil
	}
	cell := c.book.cellOf(&v, c.types[column])
	var value any
	switch cell.as {
	case asText:
		value = string(cell.text)
	case asBoolean:
		value = v.Int() == 1
	case asInteger:
		value = v.Int()
	default:
		value = c.book.Number(cell.number)
	}
	if cell.style == 0 {
		return value
	}
	return excelize.Cell{StyleID: cell.style, Value: value}
}
