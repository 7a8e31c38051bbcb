package limits

import (
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

var chartSpans = []time.Duration{2 * time.Minute, 10 * time.Minute, 30 * time.Second}

// latencyWindow is how many calls the rolling min and max look back on.
const latencyWindow = 20

// callCharts draws a source's recent calls, with the refused ones marked, and their latency.
func callCharts(requests []sources.Request, source string, now time.Time, span time.Duration, width, height int) []string {
	axis := kit.TimeAxis{Columns: width - kit.AxisWidth - 1}
	// Columns are whole steps of time, so that the chart slides instead of flickering.
	step := span / time.Duration(axis.Columns)
	axis.To = now.Truncate(step).Add(step)
	axis.From = axis.To.Add(-step * time.Duration(axis.Columns))

	counts, marks, limited := make([]int, axis.Columns), []rune(kit.Spaces(axis.Columns)), 0
	var latency kit.Series
	for i := range requests {
		r := &requests[i]
		if r.Source != source || r.At.Before(axis.From) {
			continue
		}
		counts[axis.Column(r.At)]++
		if r.Refused {
			marks[axis.Column(r.At)] = '×'
			limited++
		}
		if r.Status != 0 {
			// Requests are listed as they end, so by their end they are in order.
			latency.Add(r.At.Add(r.Duration), r.Latency.Seconds())
		}
	}

	const otherLines = 4
	barsHeight := max((height-otherLines)/3, 1)
	lines := slices.Concat(
		[]string{kit.Rule("Calls", fmt.Sprintf("per %s · %d rate-limited", show.Latency(step), limited), width, false)},
		kit.Bars(counts, barsHeight),
		[]string{kit.Faint.Render(kit.Right("refused ", kit.AxisWidth-1)) + " " + kit.Alarm.Render(string(marks))},
		[]string{kit.Rule("Latency", fmt.Sprintf("░ min and max of %d calls", latencyWindow), width, false)})
	drawn, room := []string{kit.Faint.Render("   No call was answered in this time.")}, max(height-otherLines-barsHeight, 2)
	if len(latency.Values) > 0 {
		drawn = kit.NewBand(latency, latencyWindow, axis).Draw(room, func(seconds float64) string { return show.Latency(time.Duration(seconds * float64(time.Second))) })
	}
	return append(append(lines, kit.Exactly(drawn, room)...), axis.Labels(show.Duration(span)+" ago", "now"))
}
