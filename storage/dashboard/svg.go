package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-analyze/charts"

	"tapdeck/internal/period"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

// A chart is about as wide as a phone, so that its text can be read there.
const chartWidth, chartHeight = 400, 200

var (
	accent    = charts.ColorFromHex("#2f62d8")
	axisFont  = charts.FontStyle{FontSize: 10, FontColor: charts.ColorFromHex("#5c6678")}
	labelFont = charts.FontStyle{FontSize: 10, FontColor: charts.ColorFromHex("#182033")}
	theme     = charts.MakeTheme(charts.ThemeOption{
		AxisStrokeColor: charts.ColorFromHex("#c5ccd8"), AxisSplitLineColor: charts.ColorFromHex("#e8ebf1"),
		BackgroundColor: charts.ColorTransparent, TextColor: axisFont.FontColor, SeriesColors: []charts.Color{accent},
	})
)

// draw gives a chart as an element of the page. The library escapes the text in it.
func draw(width, height int, description string, paint func(*charts.Painter) error) (template.HTML, error) {
	p := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: width, Height: height, Theme: theme})
	if err := paint(p); err != nil {
		return "", err
	}
	svg, err := p.Bytes()
	_, body, _ := strings.Cut(string(svg), ">")
	return template.HTML(fmt.Sprintf(`<svg viewBox="0 0 %d %d" role="img" aria-label="%s">%s`, width, height, template.HTMLEscapeString(description), body)), err
}

// drawable leaves out nulls, text and numbers that no axis can hold.
func drawable(v query.Value) bool { return v.IsNumber() && math.Abs(v.Float()) < 1e18 }

// series is a trend, with gaps where it has no value. Its range takes in zero.
type series struct {
	values    []float64
	points    int
	low, high float64
	fractions bool
}

func newSeries(trend []query.Value) (s series) {
	for _, v := range trend {
		if !drawable(v) {
			s.values = append(s.values, charts.GetNullValue())
			continue
		}
		s.values, s.points = append(s.values, v.Float()), s.points+1
		s.low, s.high, s.fractions = min(s.low, v.Float()), max(s.high, v.Float()), s.fractions || v.Float() != math.Trunc(v.Float())
	}
	return s
}

// line has an axis in round steps: 1, 2 or 5 times a power of ten.
func (s series) line() charts.LineChartOption {
	const aboutSteps, smallest = 4, 0.001
	least := max((s.high-s.low)/aboutSteps, smallest)
	if !s.fractions {
		least = max(least, 1)
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return step >= least })]
	first := math.Floor(s.low / step)
	last := max(math.Ceil(s.high/step), first+1)

	o := charts.NewLineChartOptionWithData([][]float64{s.values})
	o.Theme, o.LineStrokeWidth = theme, 1.6
	// The library slopes an area down to a gap, which would pass for a drop.
	o.FillArea, o.FillOpacity = new(s.low == 0 && s.points == len(s.values)), 28
	o.Symbol, o.XAxis.BoundaryGap = charts.Symbol{Shape: charts.SymbolNone}, new(false)
	o.YAxis = []charts.YAxisOption{{Min: new(first * step), Max: new(last * step), LabelCount: int(last-first) + 1, LabelFontStyle: axisFont}}
	return o
}

// sparkline is empty unless the headline has two points to join.
func sparkline(h answers.Headline) (template.HTML, error) {
	s := newSeries(h.Trend)
	if s.points < 2 {
		return "", nil
	}
	o := s.line()
	o.Padding, o.LineStrokeWidth = charts.NewBoxEqual(2), 1.4
	o.XAxis.Show, o.YAxis[0].Show = new(false), new(false)
	if s.high > s.low {
		o.YAxis[0].Min, o.YAxis[0].Max = &s.low, &s.high
	}
	return draw(180, 36, "Trend of "+label(h.Column), func(p *charts.Painter) error { return p.LineChart(o) })
}

func trendChart(h answers.Headline, days []period.Period) (f figure, err error) {
	unit := period.Day
	if at := slices.IndexFunc(days, func(p period.Period) bool { return p.Unit != "" }); at >= 0 {
		unit = days[at].Unit
	}
	s := newSeries(h.Trend)
	f.Caption = label(h.Column) + " by " + string(unit)
	if s.points < len(days) {
		f.Note = "A " + string(unit) + " is left blank if it is incomplete or has no value."
	}
	o, layout := s.line(), "2 Jan"
	if unit == period.Month {
		layout = "Jan 2006"
	}
	o.XAxis.Labels = make([]string, len(days))
	for i, day := range days {
		o.XAxis.Labels[i] = day.From.In(day.Zone).Format(layout)
	}
	o.Padding, o.Symbol = charts.NewBox(0, 12, 8, 4), charts.Symbol{Shape: charts.SymbolDot, Size: 1.6}
	o.XAxis.LabelFontStyle, o.XAxis.LabelCount = axisFont, labelCount(len(days))
	o.YAxis[0].ValueFormatter = func(v float64) string {
		if h.Format == answers.Rate {
			return humanize.Commaf(math.Round(1e4*v)/100) + "%"
		}
		return humanize.Commaf(math.Round(1e4*v) / 1e4)
	}
	f.SVG, err = draw(chartWidth, chartHeight, f.Caption, func(p *charts.Painter) error { return p.LineChart(o) })
	return f, err
}

// labelCount prefers a number of labels that fall exactly on points.
func labelCount(points int) int {
	for _, n := range []int{5, 4, 6, 3} {
		if (points-1)%(n-1) == 0 {
			return n
		}
	}
	return min(points, 4)
}

// rankingChart draws a bar for each of the rows that are highest in the answer's chart column, if there are two to compare.
func rankingChart(s answers.Section) ([]figure, error) {
	const mostBars, pitch, thickness, roomForValue = 6, 33, 11, 90
	column := s.Table.Column(s.Chart)
	if column < 0 {
		return nil, nil
	}
	rows := slices.DeleteFunc(slices.Clone(s.Table.Rows), func(row []query.Value) bool { return !drawable(row[column]) })
	slices.SortStableFunc(rows, func(a, b []query.Value) int { return cmp.Compare(b[column].Float(), a[column].Float()) })
	f := figure{Caption: label(s.Chart)}
	if len(rows) > mostBars {
		f.Caption, rows = fmt.Sprintf("%s, highest %d of %s", f.Caption, mostBars, humanize.Comma(int64(len(rows)))), rows[:mostBars]
	}
	if len(rows) < 2 {
		return nil, nil
	}
	low, high := min(0, rows[len(rows)-1][column].Float()), max(0, rows[0][column].Float())
	x := func(v float64) int { return int((v - low) / cmp.Or(high-low, 1) * (chartWidth - roomForValue)) }
	var err error
	f.SVG, err = draw(chartWidth, len(rows)*pitch+4, f.Caption, func(p *charts.Painter) error {
		for i, row := range rows {
			v, top := row[column].Float(), i*pitch+20
			p.Text(fit(p, rowLabel(s, row)), 0, top-5, 0, labelFont)
			p.FilledRect(x(min(v, 0)), top, max(x(max(v, 0)), x(min(v, 0))+1), top+thickness, accent, accent, 0)
			p.Text(answers.FormatOf(s.Chart).Show(row[column]), x(max(v, 0))+6, top+thickness-1, 0, axisFont)
		}
		return nil
	})
	return []figure{f}, err
}

// fit shortens a label to the chart's width, with room to spare for a reader's wider font.
func fit(p *charts.Painter, text string) string {
	for runes := []rune(text); p.MeasureText(text, 0, labelFont).Width() > chartWidth*9/10; {
		runes = runes[:len(runes)*9/10]
		text = string(runes) + "…"
	}
	return text
}
