package explore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/ui/internal/kit"
)

// mostPoints bounds the memory of a chart, and mostGroups is as many as are worth stepping through.
const mostPoints, mostGroups = 500_000, 200

// windows are the sizes that the keys step through.
var windows = []int{1, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000}

// resultChart is one column of a result over time.
type resultChart struct {
	subject string
	points  []point
	leftOut int64
	// groups are the values of groupedBy, if they tell apart rows of one time. group counts them from 1, and is 0 for all.
	groups    []string
	groupedBy string
	group     int
	// series is what is drawn, and sharing the most of its rows that have one time.
	series  kit.Series
	sharing int
	// window indexes windows.
	window int
	// band is kept for bandOf, a window and a width, because a long series takes a while.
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
	page := v.grid.page
	holds := func(column int, is func(storage.Value) bool) bool {
		return slices.ContainsFunc(page.Rows, func(row []storage.Value) bool { return is(row[column]) })
	}
	when, what := -1, -1
	for i := range page.Columns {
		if when < 0 && holds(i, func(value storage.Value) bool { _, isTime := value.Time(); return isTime }) {
			when = i
		}
		if what != v.grid.column && holds(i, storage.Value.IsNumber) {
			what = i
		}
	}
	if when < 0 || what < 0 {
		v.host.Say("A chart needs a column of times and a column of numbers")
		return
	}
	of := chartColumns{when: when, what: what}
	var others []int
	for i := range page.Columns {
		if i != when && i != what {
			others = append(others, i)
		}
	}
	// Other numbers are more measures, unless nothing else tells rows apart.
	of.groups = slices.DeleteFunc(slices.Clone(others), func(i int) bool { return holds(i, storage.Value.IsNumber) })
	if len(of.groups) == 0 {
		of.groups = others[:min(len(others), 1)]
	}
	onResult(v, &v.asking, "charting", of.read, func(c *resultChart) { v.chart = c })
}

// chartColumns are the columns of a result that give a point its time, its value and its group.
type chartColumns struct {
	when, what int
	groups     []int
}

func (of chartColumns) label(text func(column int) string) string {
	parts := make([]string, len(of.groups))
	for i, column := range of.groups {
		parts[i] = text(column)
	}
	return strings.Join(parts, " / ")
}

func (of chartColumns) read(ctx context.Context, path, query string) (*resultChart, error) {
	c := &resultChart{window: slices.Index(windows, 7)}
	numbers := map[string]int{}
	err := storage.Read(ctx, path, query, func(result *storage.Result) error {
		name := func(column int) string { return result.Columns()[column].Name }
		c.subject, c.groupedBy = name(of.what)+" by "+name(of.when), of.label(name)
		return storage.EachRow(result, func(row []storage.Value) error {
			at, isTime := row[of.when].Time()
			if !isTime || !row[of.what].IsNumber() || math.IsInf(row[of.what].Float(), 0) {
				c.leftOut++
				return nil
			}
			if len(c.points) == mostPoints {
				return fmt.Errorf("a chart takes up to %s rows; group them by hour or day", humanize.Comma(mostPoints))
			}
			group := of.label(func(column int) string { return cellText(row[column]) })
			if numbers[group] == 0 && len(c.groups) <= mostGroups {
				c.groups = append(c.groups, group)
				numbers[group] = len(c.groups)
			}
			c.points = append(c.points, point{at, row[of.what].Float(), numbers[group]})
			return nil
		})
	})
	if err == nil && len(c.points) == 0 {
		err = errors.New("no row has both a time and a number")
	}
	slices.SortStableFunc(c.points, func(a, b point) int { return a.at.Compare(b.at) })
	c.pick(0)
	if c.sharing == 1 || len(c.groups) == 1 || len(c.groups) > mostGroups {
		c.groups = nil
	}
	return c, err
}

// pick draws one group, or all for 0.
func (c *resultChart) pick(group int) {
	c.group, c.series, c.sharing, c.bandOf = group, kit.Series{}, 0, [2]int{}
	run := 0
	for _, p := range c.points {
		if group != 0 && p.group != group {
			continue
		}
		if run > 0 && !p.at.Equal(c.series.Times[len(c.series.Times)-1]) {
			run = 0
		}
		run++
		c.sharing = max(c.sharing, run)
		c.series.Add(p.at, p.value)
	}
}

func (c *resultChart) title() string {
	if c.group == 0 {
		return c.subject
	}
	return c.groups[c.group-1] + ": " + c.subject
}

func (c *resultChart) note() string {
	return "line: mean · ░ min and max of " + show.Plural(int64(windows[c.window]), "row")
}

// caveat says what the line blends or leaves out.
func (c *resultChart) caveat() string {
	var sentences []string
	if c.sharing > 1 {
		sentences = append(sentences, fmt.Sprintf("Up to %s share a time: the line is their mean, not their sum.", show.Plural(int64(c.sharing), "row")))
	}
	if c.group == 0 && c.groups != nil {
		sentences = append(sentences, fmt.Sprintf("It blends %d values of %s; s shows each alone.", len(c.groups), c.groupedBy))
	}
	if c.leftOut > 0 {
		sentences = append(sentences, fmt.Sprintf("Left out for lack of a time or a number: %s.", show.Plural(c.leftOut, "row")))
	}
	return strings.Join(sentences, " ")
}

func (c *resultChart) draw(width, height int) (lines []string) {
	const layout = "2006-01-02 15:04"
	if text := c.caveat(); text != "" {
		lines = kit.Styled(kit.Warning, kit.Wrap(text, "   ", width))
		lines = lines[:min(len(lines), max(height/3, 1))]
	}
	times := c.series.Times
	axis := kit.TimeAxis{From: times[0], To: times[len(times)-1], Columns: width - kit.AxisWidth - 1}
	if of := [2]int{c.window, width}; of != c.bandOf {
		c.band, c.bandOf = kit.NewBand(c.series, windows[c.window], axis), of
	}
	lines = append(lines, c.band.Draw(max(height-1-len(lines), 2), scaleText)...)
	return append(lines, axis.Labels(axis.From.Format(layout), axis.To.Format(layout)+" UTC"))
}

// scaleText gives as many digits as fit beside the axis.
func scaleText(value float64) (text string) {
	const room = kit.AxisWidth - 2
	if size := math.Abs(value); size >= 1000 && size < 1e5 {
		return humanize.Comma(int64(math.Round(value)))
	}
	digits := room
	if math.Abs(value) < 1000 {
		digits = 4
	}
	for ; digits > 0 && (text == "" || len(text) > room); digits-- {
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'g', digits, 64))
	}
	return text
}

func (c *resultChart) actions() []kit.Action {
	return []kit.Action{kit.On("+", "-", "=", "_").Shown("+/-").Does("widen or narrow the rolling window").Hint("window").WithKey(func(key string) {
		c.window = min(max(c.window+map[string]int{"+": 1, "=": 1, "-": -1, "_": -1}[key], 0), len(windows)-1)
	}), kit.On("s").Does("show each series alone in turn, then all").Hint("series").When(c.groups != nil).Run(func() {
		c.pick((c.group + 1) % (len(c.groups) + 1))
	})}
}
