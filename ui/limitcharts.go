package ui

import (
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
)

var chartSpans = []time.Duration{2 * time.Minute, 10 * time.Minute, 30 * time.Second}

// latencyWindow is how many calls the rolling min and max look back on.
const latencyWindow = 20

// callCharts draws a source's recent calls, with the refused ones marked, and their latency.
func callCharts(requests []sources.Request, source string, now time.Time, span time.Duration, width, height int) []string {
	axis := timeAxis{columns: width - axisWidth - 1}
	// Columns are whole steps of time, so that the chart slides instead of flickering.
	step := span / time.Duration(axis.columns)
	axis.to = now.Truncate(step).Add(step)
	axis.from = axis.to.Add(-step * time.Duration(axis.columns))

	counts, marks, refusals := make([]int, axis.columns), []rune(spaces(axis.columns)), 0
	var latency series
	for i := range requests {
		r := &requests[i]
		if r.Source != source || r.At.Before(axis.from) {
			continue
		}
		if counts[axis.column(r.At)]++; r.Refused {
			marks[axis.column(r.At)] = '×'
			refusals++
		}
		if r.Status != 0 {
			// Requests are listed as they end, so by their end they are in order.
			latency.add(r.At.Add(r.Duration), r.Latency.Seconds())
		}
	}

	const otherLines = 4
	barsHeight := max((height-otherLines)/3, 1)
	lines := slices.Concat(
		[]string{rule("Calls", fmt.Sprintf("per %s · %d refused", show.Latency(step), refusals), width, false)},
		bars(counts, barsHeight),
		[]string{faint.Render(right("refused ", axisWidth-1)) + " " + alarm.Render(string(marks))},
		[]string{rule("Latency", fmt.Sprintf("░ min and max of %d calls", latencyWindow), width, false)})
	drawn, room := []string{faint.Render("   No call was answered in this time.")}, max(height-otherLines-barsHeight, 2)
	if len(latency.values) > 0 {
		drawn = newBand(latency, latencyWindow, axis).draw(room, func(seconds float64) string { return show.Latency(time.Duration(seconds * float64(time.Second))) })
	}
	return append(append(lines, exactly(drawn, room)...), axis.labels(show.Duration(span)+" ago", "now"))
}
