package kit

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// MostSeries is how many series a Plot tells apart.
const MostSeries = 6

// Each series has a shape as well as a colour.
var (
	marks      = [MostSeries]string{"●", "○", "▲", "□", "×", "+"}
	markStyles = [MostSeries]lipgloss.Style{Busy, Warning, Special, Good, Plain.Foreground(lipgloss.Color("4")), Plain.Foreground(lipgloss.Color("1"))}
)

// Mark is the sign of a series, by its place in the Plot.
func Mark(series int) string { return markStyles[series].Render(marks[series]) }

// Plot is up to MostSeries series on one scale.
type Plot []plotted

// plotted has a series' mean in every column, or NaN, and whether the column ends in a gap.
type plotted struct {
	means   []float64
	unknown []bool
}

// NewPlot takes series that are not empty.
func NewPlot(series []Series, axis TimeAxis) (p Plot) {
	for _, s := range series {
		means, counts := make([]float64, axis.Columns), make([]float64, axis.Columns)
		for _, at := range s.Times {
			counts[axis.Column(at)]++
		}
		for i, at := range s.Times {
			means[axis.Column(at)] += s.Values[i] / counts[axis.Column(at)]
		}
		for column, count := range counts {
			if count == 0 {
				means[column] = math.NaN()
			}
		}
		p = append(p, plotted{means, s.unknown(axis)})
	}
	return p
}

// Draw marks the values, with # where series meet, and leads from each to the next with dots, but not over a gap.
func (p Plot) Draw(height int, label func(float64) string) []string {
	bottom, top := math.Inf(1), math.Inf(-1)
	for _, s := range p {
		for _, mean := range s.means {
			if !math.IsNaN(mean) {
				bottom, top = min(bottom, mean), max(top, mean)
			}
		}
	}
	scale := newScale(bottom, top, height)
	type cell struct{ row, column int }
	dots, marked := map[cell]string{}, map[cell]string{}
	for series, s := range p {
		last, lastLevel := -1, 0.0
		for column, mean := range s.means {
			if math.IsNaN(mean) {
				continue
			}
			level := min(max(scale.level(mean), 0), float64(height-1))
			if last >= 0 && slices.Contains(s.unknown[last:column], true) {
				last = -1
			}
			for between := last + 1; last >= 0 && between < column; between++ {
				row := math.Round(lastLevel + (level-lastLevel)*float64(between-last)/float64(column-last))
				dots[cell{int(row), between}] = markStyles[series].Render("·")
			}
			if at := (cell{int(math.Round(level)), column}); marked[at] == "" {
				marked[at] = Mark(series)
			} else {
				marked[at] = "#"
			}
			last, lastLevel = column, level
		}
	}
	lines := make([]string, height)
	for i := range lines {
		var drawn strings.Builder
		for column := range p[0].means {
			at := cell{height - 1 - i, column}
			drawn.WriteString(cmp.Or(marked[at], dots[at], " "))
		}
		lines[i] = scaled(scale.label(height-1-i, label), drawn.String())
	}
	return lines
}

// share is how far up a range a value is. It goes by halves, so that the widest range of floats does not overflow.
func share(value, bottom, top float64) float64 {
	return (value/2 - bottom/2) / max(top/2-bottom/2, 1e-300)
}

// Bar draws a value from zero, on a scale from least to most that includes zero.
func Bar(value, least, most float64, width int) string {
	cells := func(value float64) float64 { return share(value, least, most) * float64(max(width-1, 0)) }
	zero := int(math.Round(cells(0)))
	length := math.Abs(cells(value) - cells(0))
	if value < 0 {
		full := min(max(int(math.Round(length)), 1), zero)
		return Spaces(zero-full) + Warning.Render(strings.Repeat("█", full)) + Faint.Render("│")
	}
	eighths := int(math.Ceil(min(length, float64(max(width-1-zero, 0))) * 8))
	return Spaces(zero) + Faint.Render("│") + Busy.Render(strings.Repeat("█", eighths/8)+[]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8])
}
