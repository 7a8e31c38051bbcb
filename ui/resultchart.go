package ui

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
)

// mostPoints bounds the memory of a chart.
const mostPoints = 500_000

// windows are the sizes that the keys step through.
var windows = []int{1, 2, 3, 5, 7, 10, 14, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000}

// resultChart is one column of a result over time.
type resultChart struct {
	title  string
	series series
	// window indexes windows.
	window int
	// band is kept for bandOf, a window and a width, because a long series takes a while.
	band   band
	bandOf [2]int
}

func (v *exploreView) toggleChart() {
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
		v.app.say("A chart needs a column of times and a column of numbers")
		return
	}
	ask(v, &v.asking, "charting", func(ctx context.Context, path, query string) (series, error) {
		return readSeries(ctx, path, query, when, what)
	}, func(s series) {
		v.chart = &resultChart{title: page.Columns[what].Name + " by " + page.Columns[when].Name, series: s, window: slices.Index(windows, 7)}
	})
}

func readSeries(ctx context.Context, path, query string, when, what int) (s series, err error) {
	type point struct {
		at    time.Time
		value float64
	}
	var points []point
	err = storage.Read(ctx, path, query, func(result *storage.Result) error {
		return storage.EachRow(result, func(row []storage.Value) error {
			if at, isTime := row[when].Time(); isTime && row[what].IsNumber() && !math.IsInf(row[what].Float(), 0) {
				points = append(points, point{at, row[what].Float()})
			}
			if len(points) > mostPoints {
				return fmt.Errorf("a chart takes up to %s rows; group them by hour or day", humanize.Comma(mostPoints))
			}
			return nil
		})
	})
	if err == nil && len(points) == 0 {
		err = errors.New("no row has both a time and a number")
	}
	slices.SortStableFunc(points, func(a, b point) int { return a.at.Compare(b.at) })
	for _, p := range points {
		s.add(p.at, p.value)
	}
	return s, err
}

func (c *resultChart) note() string {
	return "░ min and max of " + show.Plural(int64(windows[c.window]), "row")
}

func (c *resultChart) draw(width, height int) []string {
	const layout = "2006-01-02 15:04"
	times := c.series.times
	axis := timeAxis{from: times[0], to: times[len(times)-1], columns: width - axisWidth - 1}
	if of := [2]int{c.window, width}; of != c.bandOf {
		c.band, c.bandOf = newBand(c.series, windows[c.window], axis), of
	}
	return append(c.band.draw(height-1, scaleText), axis.labels(axis.from.Format(layout), axis.to.Format(layout)+" UTC"))
}

// scaleText gives as many digits as fit beside the axis.
func scaleText(value float64) (text string) {
	const room = axisWidth - 2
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

func (c *resultChart) actions() []action {
	return []action{on("+", "-", "=", "_").shown("+/-").does("widen or narrow the rolling window").hint("window").withKey(func(key string) {
		c.window = min(max(c.window+map[string]int{"+": 1, "=": 1, "-": -1, "_": -1}[key], 0), len(windows)-1)
	})}
}
