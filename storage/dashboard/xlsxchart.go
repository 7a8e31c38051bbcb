package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/xuri/excelize/v2"

	"tapdeck/internal/period"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

// A chart's size in pixels, and the rows that are left free for it.
const chartPixelsWide, chartPixelsHigh, chartRows = 520, 300, 18

// sheetChart draws a column of a block against its first.
type sheetChart struct {
	kind   excelize.ChartType
	title  string
	block  block
	column int
}

// layOut adds the table, and a block for each kind of chart.
func (s *sheet) layOut() (charts []sheetChart, err error) {
	const mostTrends = 2
	if _, err := s.addBlock(s.Table); err != nil {
		return nil, err
	}
	if ranked, title := ranking(s.Section); len(ranked.Rows) > 1 {
		b, err := s.addBlock(ranked)
		if err != nil {
			return nil, err
		}
		charts = append(charts, sheetChart{excelize.Bar, title, b, 1})
	}
	if t := trends(s.Section); len(t.Names) > 1 {
		b, err := s.addBlock(t)
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(t.Names) && len(charts) < mostTrends; i++ {
			charts = append(charts, sheetChart{excelize.Line, label(t.Names[i]) + " by " + t.Names[0], b, i})
		}
	}
	return charts, nil
}

// ranking has the highest rows, apart from the table so that sorting that leaves the chart as it is.
func ranking(s answers.Section) (t answers.Table, title string) {
	const mostBars = 10
	column := s.Table.Column(s.Chart)
	if column < 0 {
		return t, ""
	}
	rows := slices.DeleteFunc(slices.Clone(s.Table.Rows), func(row []query.Value) bool { return !drawable(row[column]) })
	slices.SortStableFunc(rows, func(a, b []query.Value) int { return cmp.Compare(b[column].Float(), a[column].Float()) })
	t.Names, title = []string{"highest", s.Chart}, label(s.Chart)
	if len(rows) > mostBars {
		title, rows = fmt.Sprintf("%s, highest %d of %d", title, mostBars, len(rows)), rows[:mostBars]
	}
	for _, row := range rows {
		t.Rows = append(t.Rows, []query.Value{textValue(rowLabel(s, row)), row[column]})
	}
	return t, title
}

// trends has a row for each day, week or month, and a column for each headline figure that has a trend. What is not whole is null.
func trends(s answers.Section) answers.Table {
	t := answers.Table{Names: []string{string(period.Day)}}
	for _, day := range s.Days {
		t.Names[0] = cmp.Or(string(day.Unit), t.Names[0])
		t.Rows = append(t.Rows, []query.Value{textValue(day.From.In(day.Zone).Format(time.DateOnly))})
	}
	for _, h := range s.Headlines {
		if len(h.Trend) < 2 || !slices.ContainsFunc(h.Trend, drawable) {
			continue
		}
		t.Names = append(t.Names, h.Column)
		for i, v := range h.Trend {
			t.Rows[i] = append(t.Rows[i], v)
		}
	}
	return t
}

func textValue(text string) query.Value { return query.Value{Kind: query.Text, Bytes: []byte(text)} }

// addCharts puts them side by side from a row.
func (s *sheet) addCharts(charts []sheetChart, row, headingRow int) error {
	const pixelsPerCharacter, margin = 8, 12
	column, left := 0, 0
	for _, c := range charts {
		chart := c.native(s.name, headingRow)
		for ; left >= s.width(column)*pixelsPerCharacter; column++ {
			left -= s.width(column) * pixelsPerCharacter
		}
		chart.Format = excelize.GraphicOptions{OffsetX: left, AltText: c.title}
		if err := s.book.AddChart(s.name, cellName(column, row), chart); err != nil {
			return err
		}
		left += chartPixelsWide + margin
	}
	return nil
}

func (c sheetChart) native(sheetName string, headingRow int) *excelize.Chart {
	cells := func(column, from, to int) string {
		return fmt.Sprintf("'%s'!%s:%s", sheetName, cellName(c.block.at+column, headingRow+from, true), cellName(c.block.at+column, headingRow+to, true))
	}
	last, font := len(c.block.Rows), excelize.Font{Color: "595959", Size: 9}
	series := excelize.ChartSeries{Name: cells(c.column, 0, 0), Categories: cells(0, 1, last), Values: cells(c.column, 1, last), Fill: solid(workbookAccent)}
	chart := &excelize.Chart{
		Type: c.kind, Dimension: excelize.ChartDimension{Width: chartPixelsWide, Height: chartPixelsHigh},
		Title:  excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: c.title, Font: &excelize.Font{Bold: true, Size: 12, Color: "262626"}}}},
		Legend: excelize.ChartLegend{Position: "none"}, VaryColors: new(false), ShowBlanksAs: "gap",
		XAxis: excelize.ChartAxis{Font: font}, YAxis: excelize.ChartAxis{Font: font, NumFmt: excelize.ChartNumFmt{SourceLinked: true}},
	}
	if c.kind == excelize.Bar {
		chart.XAxis.ReverseOrder, chart.XAxis.TickLabelPosition = true, excelize.ChartTickLabelLow
		chart.YAxis.None, chart.PlotArea.ShowVal, chart.GapWidth = true, true, new(uint(50))
		chart.PlotArea.NumFmt.SourceLinked = true
	} else {
		chart.XAxis.NumFmt.CustomNumFmt, chart.XAxis.TickLabelPosition, chart.YAxis.MajorGridLines = "d mmm yy", excelize.ChartTickLabelLow, true
		// LibreOffice lets level labels overlap.
		chart.XAxis.Alignment.TextRotation = -45
		series.Line = excelize.LineOptions{Type: excelize.LineSolid, Width: 2, Fill: series.Fill}
		series.Marker = excelize.ChartMarker{Symbol: "circle", Size: 3, Fill: series.Fill}
	}
	// Excel would start the axis near the least value, which makes a small change look large.
	if !slices.ContainsFunc(c.block.Rows, func(row []query.Value) bool { return row[c.column].Float() < 0 }) {
		chart.YAxis.Minimum = new(0.0)
	}
	chart.Series = []excelize.ChartSeries{series}
	return chart
}
