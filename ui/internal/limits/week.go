package limits

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

// weekHeight is a heading, the days and a legend.
const weekHeight = sources.UsageDays + 2

// mark tells the users in a bar apart, with or without colour.
type mark struct {
	glyph string
	style lipgloss.Style
}

func (m mark) draw(cells int) string { return m.style.Render(strings.Repeat(m.glyph, cells)) }

var (
	ourMark, restMark = mark{"█", kit.Busy}, mark{"░", kit.Faint}
	busiestMarks      = []mark{{"▓", kit.Warning}, {"▒", kit.Special}}
)

// weekChart draws a bar for each day's calls, divided among us, the busiest other users and the rest.
func weekChart(all []sources.DayUsage, now time.Time, width, height int) []string {
	days, errors := sources.OfKind(all, sources.CallsByUser), map[string]sources.DayUsage{}
	if len(days) == 0 {
		return []string{kit.Rule("Calls by day", "", width, false), kit.Faint.Render("   The vendor's own counts are not known yet.")}
	}
	days = days[max(len(days)-max(height-2, 1), 0):]
	for _, d := range sources.OfKind(all, sources.ErrorsByCode) {
		errors[d.Day] = d
	}
	busiest, most := busiestOthers(days), int64(1)
	for _, d := range days {
		most = max(most, d.Total())
	}
	const dayWidth, totalWidth, errorsWidth, asOfWidth = 11, 8, 16, 17
	barWidth := width - len("   ") - dayWidth - totalWidth - errorsWidth - asOfWidth - 1
	marks := slices.Concat([]mark{ourMark}, busiestMarks[:len(busiest)], []mark{restMark})
	lines, hasRest := []string{kit.Rule("Calls by day", "all integrations, in the vendor's days", width, false)}, false
	for _, d := range days {
		parts := make([]int64, len(marks))
		for _, c := range d.Counts {
			at := slices.Index(busiest, c.Name) + 1
			if at == 0 && !isUs(d, c) {
				at, hasRest = len(marks)-1, true
			}
			parts[at] += c.Count
		}
		failed, asOf := "", d.AsOf
		if e, known := errors[d.Day]; known {
			failed = show.Count(e.Total()) + " errors"
			if e.Total() == 1 {
				failed = "1 error"
			}
			if e.AsOf.Before(asOf) {
				asOf = e.AsOf
			}
		}
		date, _ := time.Parse(time.DateOnly, d.Day)
		lines = append(lines, "   "+kit.Left(date.Format("Mon Jan _2"), dayWidth)+kit.Left(stacked(parts, marks, most, barWidth), barWidth)+
			kit.Bold.Render(kit.Right(show.Count(d.Total()), totalWidth))+kit.Right(failed, errorsWidth)+kit.Faint.Render(asOfText(asOf, now)))
	}
	legend := "   " + ourMark.draw(1) + " us"
	for i, name := range busiest {
		legend += "  " + busiestMarks[i].draw(1) + " " + kit.Clip(show.Clean(name), (width-28)/len(busiest))
	}
	if hasRest {
		legend += "  " + restMark.draw(1) + " others"
	}
	return append(lines, legend)
}

func asOfText(at, now time.Time) string { return "  as of " + show.Moment(at, now) }

func isUs(d sources.DayUsage, c sources.Count) bool { return c.Name != "" && c.Name == d.Us }

func busiestOthers(days []sources.DayUsage) []string {
	totals := map[string]int64{}
	for _, d := range days {
		for _, c := range d.Counts {
			if c.Name != "" && !isUs(d, c) {
				totals[c.Name] += c.Count
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
	return names[:min(len(names), len(busiestMarks))]
}

// stacked rounds the parts' ends up, so that the first one shows however small it is.
func stacked(parts []int64, marks []mark, most int64, width int) (bar string) {
	var sum int64
	drawn := 0
	for i, part := range parts {
		sum += part
		if end := min(int(math.Ceil(float64(sum)/float64(most)*float64(width))), width); end > drawn {
			bar, drawn = bar+marks[i].draw(end-drawn), end
		}
	}
	return bar
}
