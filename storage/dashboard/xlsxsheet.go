package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"tapdeck/storage/answers"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// Widths are in characters, and notes span the first columns.
const narrowestColumn, widestColumn, noteColumns = 15, 50, 7

// sheet is one answer: its notes, its headline figures, its charts and its table. The charts' figures stand to the right of that.
type sheet struct {
	answers.Section
	book *workbook
	name string
	// blocks stand side by side, with their headings in the row after those of the charts.
	blocks []block
	widths []int
	stream *excelize.StreamWriter
	// rows counts those written, and err is the first failure.
	rows int
	err  error
}

// block is a table at a column of the sheet, counted from 0.
type block struct {
	answers.Table
	export.Columns
	at int
}

type note struct {
	style int
	text  string
}

func (s *sheet) write(d Dashboard) (err error) {
	notes, answered := s.notes(d)
	var headlines [][]any
	var charts []sheetChart
	if answered {
		if headlines, err = s.headlines(); err != nil {
			return err
		}
		if charts, err = s.layOut(); err != nil {
			return err
		}
	}
	// The title comes first, and a blank row follows the notes.
	chartsRow := 1 + len(notes) + 1 + len(headlines) + 1
	headingRow := chartsRow + min(len(charts), 1)*chartRows
	// All else about a sheet must be set before its rows.
	if err := cmp.Or(s.setWidths(), s.addCharts(charts, chartsRow, headingRow), s.fitToPage()); err != nil {
		return err
	}
	if s.stream, err = s.book.NewStreamWriter(s.name); err != nil {
		return err
	}
	s.add([]any{s.book.text(s.book.styles.title, plain(s.Title))}, excelize.RowOpts{Height: 26})
	for _, n := range notes {
		s.addNote(n)
	}
	s.rows++
	for _, row := range headlines {
		s.add(row)
	}
	s.rows = headingRow - 1
	s.addBlocks()
	return cmp.Or(s.err, s.stream.Flush())
}

// notes are the page's sentences.
func (s *sheet) notes(d Dashboard) (notes []note, answered bool) {
	styles, about := &s.book.styles, []string{d.Period.Title() + " (" + d.Made.Location().String() + ")"}
	if problem := Problem(s.Section); problem != "" {
		return []note{{styles.note, about[0]}, {styles.warning, plain("This answer " + problem + ".")}}, false
	}
	var described pageSection
	described.describeCoverage(s.Section)
	about = append(about, described.State)
	if described.Synced != "" {
		about = append(about, "synced "+described.Synced)
	}
	notes = []note{{styles.note, strings.Join(append(about, "made "+moment(d.Made, d.Period)), " · ")}}
	for _, text := range described.Notes {
		notes = append(notes, note{styles.note, text})
	}
	if described.Incomplete {
		notes[1].style = styles.warning
	}
	if slices.ContainsFunc(s.Headlines, compared) {
		notes = append(notes, note{styles.note, "Compared with " + s.Before.Title() + "."})
	}
	if s.Definition != "" {
		notes = append(notes, note{styles.note, s.Definition})
	}
	return notes, !nothingFetched(s.Section)
}

func compared(h answers.Headline) bool { return h.Before.Kind != query.Null }

// headlines has a row for each figure, and ends with a blank one.
func (s *sheet) headlines() (rows [][]any, err error) {
	if len(s.Headlines) == 0 {
		return nil, nil
	}
	b := s.book
	width := 2
	if slices.ContainsFunc(s.Headlines, compared) {
		width = 4
	}
	heading := b.styles.numberHeading
	rows = [][]any{[]any{b.text(b.styles.heading, "Figure"), b.text(heading, "This period"), b.text(heading, "Period before"), b.text(heading, "Change")}[:width]}
	for _, h := range s.Headlines {
		values, err := b.Columns([]string{h.Column}, [][]query.Value{{h.Value}, {h.Before}})
		if err != nil {
			return nil, err
		}
		change, _ := h.Change()
		rows = append(rows, []any{
			b.text(0, label(h.Column)), b.figure(h.Format, h.Value, values.Cell(0, h.Value)),
			b.figure(h.Format, h.Before, values.Cell(0, h.Before)), b.text(b.styles.change, change),
		}[:width])
	}
	return append(rows, nil), nil
}

// addBlock leaves a column free after the one before, so that Excel sorts and filters each by itself.
func (s *sheet) addBlock(t answers.Table) (block, error) {
	columns, err := s.book.Columns(t.Names, t.Rows)
	if len(s.blocks) > 0 {
		s.widths = append(s.widths, 0)
	}
	b := block{Table: t, Columns: columns, at: len(s.widths)}
	s.blocks, s.widths = append(s.blocks, b), append(s.widths, columns.Widths...)
	return b, err
}

func (s *sheet) fitToPage() error {
	return cmp.Or(
		s.book.SetSheetProps(s.name, &excelize.SheetPropsOptions{FitToPage: new(true)}),
		s.book.SetPageLayout(s.name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: new(1), FitToHeight: new(0)}))
}

func (s *sheet) width(column int) int {
	const margin = 3
	width := 0
	if column < len(s.widths) {
		width = s.widths[column]
	}
	for i := 0; column == 0 && i < len(s.Headlines); i++ {
		width = max(width, len(s.Headlines[i].Column))
	}
	return min(max(width+margin, narrowestColumn), widestColumn)
}

// setWidths comes before the charts, which are anchored by them.
func (s *sheet) setWidths() error {
	for i := range max(len(s.widths), noteColumns) {
		name, err := excelize.ColumnNumberToName(i + 1)
		if err := cmp.Or(err, s.book.SetColWidth(s.name, name, name, float64(s.width(i)))); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheet) add(cells []any, options ...excelize.RowOpts) {
	s.rows++
	s.err = cmp.Or(s.err, s.stream.SetRow(cellName(0, s.rows), cells, options...))
}

// addNote sets the height itself, as Excel does not for merged cells.
func (s *sheet) addNote(n note) {
	const lineHeight = 15
	room := 0
	for i := range noteColumns {
		room += s.width(i)
	}
	s.add([]any{s.book.text(n.style, n.text)}, excelize.RowOpts{Height: float64(min((len([]rune(n.text))/room+1)*lineHeight, excelize.MaxRowHeight))})
	s.err = cmp.Or(s.err, s.stream.MergeCell(cellName(0, s.rows), cellName(noteColumns-1, s.rows)))
}

func (s *sheet) addBlocks() {
	cells, formats, longest := make([]any, len(s.widths)), make([]answers.Format, len(s.widths)), 0
	for _, b := range s.blocks {
		longest = max(longest, len(b.Rows))
		for i, name := range b.Names {
			style := s.book.styles.numberHeading
			if slices.ContainsFunc(b.Rows, func(row []query.Value) bool {
				_, isTime := row[i].Time()
				return row[i].Kind == query.Text && !isTime
			}) {
				style = s.book.styles.heading
			}
			cells[b.at+i], formats[b.at+i] = s.book.text(style, label(name)), answers.FormatOf(name)
		}
	}
	s.add(cells)
	for n := range longest {
		clear(cells)
		for _, b := range s.blocks {
			for i := 0; n < len(b.Rows) && i < len(b.Names); i++ {
				cells[b.at+i] = s.book.figure(formats[b.at+i], b.Rows[n][i], b.Cell(i, b.Rows[n][i]))
			}
		}
		s.add(cells)
	}
}

// cellName takes a column from 0. One that Excel lacks gives no name, which is refused where it is used.
func cellName(column, row int, absolute ...bool) string {
	name, _ := excelize.CoordinatesToCellName(column+1, row, absolute...)
	return name
}
