package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// mostPoints bounds the memory of a chart, and mostGroups is as many as are worth stepping through.
const mostPoints, mostGroups = 500_000, 200

// windows are the sizes that the keys step through. The first is no band.
var windows = []int{0, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000}

// firstWindow is a week of days.
const firstWindow = 7

// resultChart is some numbers of a result over time.
type resultChart struct {
	subject string
	points  []point
	leftOut int64
	// instants is false for days and local times, which no zone may shift.
	instants bool
	// groups are the columns charted, or the values that tell apart rows of one time.
	// group counts them from 1, and is 0 for all.
	groups []string
	group  int
	// series are what is drawn: one, or those of the groups in shown. sharing is the most rows of one of them that have one time.
	series  []kit.Series
	shown   []int
	sharing int
	// calendar is set if the times are dates. sums says for each group, and at 0 for all, whether a date without a row is 0, and zeros counts those drawn.
	calendar calendar
	sums     map[int]bool
	zeros    int
	// rates are read as percentages.
	rates bool
	// window indexes windows.
	window int
	// band or plot is kept for bandOf, a window and a width, because a long series takes a while.
	plot   kit.Plot
	band   kit.Band
	bandOf [2]int
}

type point struct {
	at    time.Time
	value float64
	group int
}

func (v *view) toggleChart() {
	if v.chart != nil {
		v.chart = nil
		return
	}
	of, possible := v.grid.chartColumns()
	if !possible || v.bars != nil {
		v.toggleBars()
		return
	}
	zone := v.host.Frame().Now.Location()
	onResult(v, "charting", func(ctx context.Context, path string, request query.Request) (*resultChart, error) {
		return of.read(ctx, path, request, zone)
	}, func(c *resultChart) { v.chart = c })
}

// pick draws one group, or for 0 the largest together.
func (c *resultChart) pick(group int) {
	c.group, c.shown, c.series, c.sharing, c.zeros, c.bandOf = group, []int{group}, nil, 0, 0, [2]int{}
	if group == 0 && c.groups != nil {
		c.shown = c.largestGroups()
	}
	for _, group := range c.shown {
		series, sharing := c.seriesOf(group)
		if sharing == 1 && c.calendar.starts != nil {
			var zeros int
			series, zeros = c.calendar.filled(series, c.sums[group])
			c.zeros += zeros
		}
		c.series, c.sharing = append(c.series, series), max(c.sharing, sharing)
	}
}

func (c *resultChart) largestGroups() (groups []int) {
	sizes := map[int]float64{}
	for _, p := range c.points {
		sizes[p.group] += math.Abs(p.value)
	}
	groups = slices.SortedFunc(maps.Keys(sizes), func(a, b int) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), a-b) })
	return groups[:min(len(groups), kit.MostSeries)]
}

// seriesOf takes 0 for all points.
func (c *resultChart) seriesOf(group int) (series kit.Series, sharing int) {
	run := 0
	for _, p := range c.points {
		if group != 0 && p.group != group {
			continue
		}
		if run > 0 && !p.at.Equal(series.Times[len(series.Times)-1]) {
			run = 0
		}
		run++
		sharing = max(sharing, run)
		series.Add(p.at, p.value)
	}
	return series, sharing
}

func (c *resultChart) several() bool { return len(c.series) > 1 }

func (c *resultChart) title() string {
	if c.group == 0 {
		return c.subject
	}
	return c.groups[c.group-1] + ": " + c.subject
}

func (c *resultChart) note() string {
	note := "line: mean"
	if c.several() {
		note = "mark: mean · # where series meet"
	} else if c.window > 0 {
		note += " · ░ min and max of " + show.Plural(int64(windows[c.window]), "value")
	}
	if c.zeros > 0 {
		note += " · no rows: 0"
	}
	return note
}

func (c *resultChart) legend(width int) []string {
	lines := []string{" "}
	for i, group := range c.shown {
		item := "  " + kit.Mark(i) + " " + kit.Clip(c.groups[group-1], width/2-6)
		if kit.Cells(lines[len(lines)-1]+item) >= width {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += item
	}
	return lines
}

// caveat says what the chart blends or leaves out.
func (c *resultChart) caveat() string {
	var sentences []string
	if c.sharing > 1 {
		sentences = append(sentences, fmt.Sprintf("Up to %s share a time: this is their mean, not their sum.", show.Plural(int64(c.sharing), "row")))
	}
	if c.several() && len(c.shown) < len(c.groups) {
		sentences = append(sentences, fmt.Sprintf("These are the largest %d of %d series; s shows each alone.", len(c.shown), len(c.groups)))
	}
	if slices.ContainsFunc(c.series, c.calendar.unfetchedIn) {
		sentences = append(sentences, "Dates that were not fetched are left blank.")
	}
	if c.leftOut > 0 {
		sentences = append(sentences, fmt.Sprintf("Left out for lack of a time or a number: %s.", show.Plural(c.leftOut, "row")))
	}
	return strings.Join(sentences, " ")
}

func (c *resultChart) draw(zone *time.Location, width, height int) (lines []string) {
	const layout = "2006-01-02 15:04"
	if text := c.caveat(); text != "" {
		lines = kit.Styled(kit.Warning, kit.Wrap(text, "   ", width))
		lines = lines[:min(len(lines), max(height/3, 1))]
	}
	axis := kit.TimeAxis{From: c.points[0].at, To: c.points[len(c.points)-1].at, Columns: width - kit.AxisWidth - 1}
	stale := c.bandOf != [2]int{c.window, width}
	c.bandOf = [2]int{c.window, width}
	if c.several() {
		lines = append(lines, c.legend(width)...)
		if stale {
			c.plot = kit.NewPlot(c.series, axis)
		}
		lines = append(lines, c.plot.Draw(max(height-1-len(lines), 2), c.label)...)
	} else {
		times := c.series[0].Times
		axis.From, axis.To = times[0], times[len(times)-1]
		if stale {
			c.band = kit.NewBand(c.series[0], windows[c.window], axis)
		}
		lines = append(lines, c.band.Draw(max(height-1-len(lines), 2), c.label)...)
	}
	if !c.instants {
		return append(lines, axis.Labels(strings.TrimSuffix(axis.From.Format(layout), " 00:00"), strings.TrimSuffix(axis.To.Format(layout), " 00:00")))
	}
	return append(lines, axis.Labels(axis.From.In(zone).Format(layout), axis.To.In(zone).Format(layout+" MST")))
}

func (c *resultChart) label(value float64) string {
	if c.rates {
		return scaleText(100*value, kit.AxisWidth-3) + "%"
	}
	return scaleText(value, kit.AxisWidth-2)
}

// scaleText gives as many digits as there is room for.
func scaleText(value float64, room int) (text string) {
	if grouped := humanize.Commaf(value); len(grouped) <= room {
		return grouped
	}
	for digits := room; digits > 0 && (text == "" || len(text) > room); digits-- {
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'g', digits, 64))
	}
	return text
}

func (c *resultChart) actions() []kit.Action {
	return []kit.Action{kit.On("+", "-", "=", "_").Shown("+/-").Does("show the rolling min and max, and widen or narrow their window").Hint("band").When(!c.several()).WithKey(func(key string) {
		step := map[string]int{"+": 1, "=": 1, "-": -1, "_": -1}[key]
		if c.window == 0 {
			step *= slices.Index(windows, firstWindow)
		}
		c.window = min(max(c.window+step, 0), len(windows)-1)
	}), kit.On("s").Does("show each series alone in turn, then all").Hint("series").When(c.groups != nil).Run(func() {
		c.pick((c.group + 1) % (len(c.groups) + 1))
	})}
}
