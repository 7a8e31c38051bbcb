package streams

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

const leastStateWidth, percentWidth, countWidth, etaWidth = 9, 5, 8, 10

// streamTable lays out one line for each stream. The bar takes the room that is left.
type streamTable struct{ nameWidth, stateWidth, barWidth int }

func newStreamTable(streams []*sync.StreamStatus, width int) streamTable {
	t := streamTable{nameWidth: len("STREAM"), stateWidth: leastStateWidth}
	for _, s := range streams {
		t.nameWidth = max(t.nameWidth, min(len(s.Name), width/3))
		mark, _ := caveat(*s)
		t.stateWidth = max(t.stateWidth, leastStateWidth+len(mark))
	}
	t.barWidth = width - len("   ") - t.nameWidth - 1 - t.stateWidth - percentWidth - 2*countWidth - etaWidth - 1
	return t
}

// header dates the bars by the selected stream's range.
func (t streamTable) header(selected sync.StreamStatus, f kit.Frame) string {
	axis := "PROGRESS"
	if wanted := selected.Timeline.Wanted; !wanted.Empty() {
		date := func(t time.Time) string {
			if f.Now.Sub(t) > 330*24*time.Hour {
				return clock{f.Now}.format(t, "Jan 2006")
			}
			return clock{f.Now}.format(t, "Jan 2")
		}
		from, to := strings.ToUpper(date(wanted.From)), "NOW"
		if f.Now.Sub(wanted.To) > 24*time.Hour {
			to = strings.ToUpper(date(wanted.To.Add(-1)))
		}
		axis = from + " " + strings.Repeat("─", max(t.barWidth-len(from)-len(to)-2, 1)) + " " + to
	}
	return kit.Faint.Render("   " + kit.Left("STREAM", t.nameWidth+1) + kit.Left("STATE", t.stateWidth) + kit.Left(axis, t.barWidth+percentWidth) +
		kit.Right("ROWS", countWidth) + kit.Right("ROWS/S", countWidth) + kit.Right("ETA", etaWidth))
}

func (t streamTable) row(s sync.StreamStatus, f kit.Frame, selected bool) string {
	name, percent, rate := kit.Left(show.Clean(s.Name), t.nameWidth), "", "-"
	if selected {
		name = kit.Bold.Render(name)
	}
	if s.Progress >= 0 {
		percent = fmt.Sprintf("%d%%", int(s.Progress*100))
	}
	if s.RowsPerSecond >= 1 {
		rate = show.Count(int64(s.RowsPerSecond))
	}
	style, pace := stateStyle(s.State), kit.Right(rate, countWidth)+kit.Right(eta(s, f.Now), etaWidth)
	mark, words := caveat(s)
	if s.State == sync.Done && strings.Contains(mark, "!") {
		style = kit.Warning
	}
	if words != "" && !kit.UnderWay(s) {
		pace = style.Render(kit.Right(words, countWidth+etaWidth))
	}
	return kit.Marker(selected) + name + " " + style.Render(kit.Left(string(s.State)+mark, t.stateWidth)+timelineBar(s, t.barWidth)) +
		kit.Right(percent, percentWidth) + kit.Right(show.Count(s.Rows), countWidth) + pace
}

func stateStyle(state sync.State) lipgloss.Style {
	switch state {
	case sync.Done:
		return kit.Good
	case sync.Failed:
		return kit.Alarm
	case sync.Waiting:
		return kit.Warning
	case sync.Syncing, sync.Backfilling, sync.Starting:
		return kit.Busy
	default:
		return kit.Faint
	}
}

func eta(s sync.StreamStatus, now time.Time) string {
	switch left := s.ETA.Sub(now); {
	case !kit.UnderWay(s):
		return "-"
	case s.ETA.IsZero():
		return "unknown"
	case left < time.Hour:
		return show.Until(s.ETA, now)
	default:
		return show.Moment(s.ETA, now)
	}
}

// timelineBar draws a cell as fetched only if nothing in it is missing, so no gap is too small to see, and likewise as confirmed.
func timelineBar(s sync.StreamStatus, width int) string {
	wanted := s.Timeline.Wanted
	if wanted.Empty() {
		if s.Progress < 0 && len(s.Reads) > 0 {
			return strings.Repeat("▒", width)
		}
		return kit.Gauge(s.Progress, width)
	}
	var reading span.Ranges
	for _, read := range s.Reads {
		reading = append(reading, read.Window)
	}
	bar := []rune(strings.Repeat("✓", width))
	cellOf := func(t time.Time) int {
		return min(int(t.Sub(wanted.From).Seconds()/wanted.Length().Seconds()*float64(width)), width-1)
	}
	paint := func(ranges span.Ranges, r rune) {
		for _, painted := range ranges {
			painted = painted.Intersect(wanted)
			if painted.Empty() {
				continue
			}
			for cell := cellOf(painted.From); cell <= cellOf(painted.To.Add(-time.Millisecond)); cell++ {
				bar[cell] = r
			}
		}
	}
	confirmed := make(span.Ranges, len(s.Timeline.Confirmed))
	for i, c := range s.Timeline.Confirmed {
		confirmed[i] = c.Range
	}
	paint(span.Ranges{wanted}.Without(confirmed...), '█')
	paint(s.Timeline.PartlyExpired, '▄')
	paint(s.Timeline.Expired, '×')
	paint(s.Timeline.Gaps, '░')
	paint(s.Timeline.Again, '░')
	paint(reading, '▒')
	return string(bar)
}
