package kit

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/guptarohit/asciigraph"

	"tapdeck/internal/show"
	"tapdeck/storage/rolling"
)

// AxisWidth is the room left of a chart for its scale.
const AxisWidth = 10

// Series is values in order of time.
type Series struct {
	Times  []time.Time
	Values []float64
	// Gaps are the times, in order, from which nothing is known until the next value.
	Gaps []time.Time
}

// Add appends a value.
func (s *Series) Add(at time.Time, value float64) {
	s.Times, s.Values = append(s.Times, at), append(s.Values, value)
}

// unknown says for each column whether it ends in a gap.
func (s *Series) unknown(axis TimeAxis) []bool {
	unknown := make([]bool, axis.Columns)
	values, gaps := 0, 0
	for column := range unknown {
		for values < len(s.Times) && axis.Column(s.Times[values]) <= column {
			values++
		}
		for gaps < len(s.Gaps) && axis.Column(s.Gaps[gaps]) <= column {
			gaps++
		}
		unknown[column] = gaps > 0 && (values == 0 || s.Gaps[gaps-1].After(s.Times[values-1]))
	}
	return unknown
}

// TimeAxis spreads a span of time over a chart's columns.
type TimeAxis struct {
	From, To time.Time
	Columns  int
}

// Column is where a time falls.
func (a TimeAxis) Column(t time.Time) int {
	share := t.Sub(a.From).Seconds() / max(a.To.Sub(a.From).Seconds(), 1e-9)
	return min(max(int(share*float64(a.Columns)), 0), a.Columns-1)
}

// Labels puts words under the chart's two ends.
func (a TimeAxis) Labels(from, to string) string {
	return Faint.Render(Spaces(AxisWidth) + Left(from, a.Columns-Cells(to)) + to)
}

// Band is a series by column: the mean of its values, and the extremes of their rolling windows.
type Band struct {
	mean, low, high []float64
	shaded          bool
}

// NewBand repeats a column through those after it that have no values. Those before the first, and in a gap, are NaN.
// A window of 0 gives the line alone.
func NewBand(s Series, window int, axis TimeAxis) Band {
	lows, highs := make([]float64, len(s.Values)), make([]float64, len(s.Values))
	rolling.NewFixed[float64](max(window, 1)).Push(s.Values, nil, lows, highs)
	b, unknown := Band{shaded: window > 0}, s.unknown(axis)
	next, mean, low, high := 0, math.NaN(), math.NaN(), math.NaN()
	for column := range axis.Columns {
		first := next
		for next < len(s.Times) && axis.Column(s.Times[next]) <= column {
			next++
		}
		if first < next {
			mean, low, high = 0, slices.Min(lows[first:next]), slices.Max(highs[first:next])
			for _, value := range s.Values[first:next] {
				mean += value / float64(next-first)
			}
			if !b.shaded {
				low, high = mean, mean
			}
		} else if unknown[column] {
			mean, low, high = math.NaN(), math.NaN(), math.NaN()
		}
		b.mean, b.low, b.high = append(b.mean, mean), append(b.low, low), append(b.high, high)
	}
	return b
}

// Draw gives the line on its shaded band. The series must not be empty.
func (b Band) Draw(height int, label func(float64) string) []string {
	bottom, top := math.Inf(1), math.Inf(-1)
	for i := range b.low {
		if !math.IsNaN(b.low[i]) {
			bottom, top = min(bottom, b.low[i]), max(top, b.high[i])
		}
	}
	steps, scale := float64(height-1), newScale(bottom, top, height)
	level := func(value float64) float64 { return math.Round(scale.level(value)) }
	levels := make([]float64, len(b.mean), len(b.mean)+1)
	for i, mean := range b.mean {
		levels[i] = min(max(level(mean), 0), steps)
	}
	plot := asciigraph.Plot(append(levels, levels[len(levels)-1]), asciigraph.Height(height-1), asciigraph.LowerBound(0), asciigraph.UpperBound(steps))
	lines := strings.Split(plot, "\n")
	for i, line := range lines {
		drawn := []rune(line[strings.IndexAny(line, "┤┼")+len("┤"):] + Spaces(len(levels)))[:len(levels)]
		row := steps - float64(i)
		for column := range drawn {
			if b.shaded && drawn[column] == ' ' && level(b.low[column]) <= row && row <= level(b.high[column]) {
				drawn[column] = '░'
			}
		}
		lines[i] = scaled(scale.label(len(lines)-1-i, label), Busy.Render(string(drawn)))
	}
	return lines
}

func scaled(scale, drawn string) string {
	return Faint.Render(Right(scale, AxisWidth-2)+" ┤") + drawn
}

// Bars draws a column for each count.
func Bars(counts []int, height int) []string {
	eighths, most := []rune(" ▁▂▃▄▅▆▇█"), max(slices.Max(counts), 1)
	lines := make([]string, height)
	for i := range lines {
		drawn, scale := make([]rune, len(counts)), ""
		for column, count := range counts {
			filled := (count*height*8 + most - 1) / most
			drawn[column] = eighths[min(max(filled-(height-1-i)*8, 0), 8)]
		}
		if i == 0 {
			scale = show.Count(int64(most))
		}
		lines[i] = scaled(scale, Busy.Render(string(drawn)))
	}
	return lines
}

// Gauge draws a fraction as a bar.
func Gauge(fraction float64, width int) string {
	full := int(min(max(fraction, 0), 1) * float64(width))
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}
