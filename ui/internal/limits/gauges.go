package limits

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

const gaugeLabelWidth = 16

// verdict answers "is it stuck, and why?" for a whole source.
func verdict(s sync.SourceStatus, f kit.Frame, width int) []string {
	wait, active := s.Pace.Hold, false
	waiting := wait.Reason != ""
	for _, stream := range f.Streams {
		if stream.Source == s.Name {
			active = active || kit.UnderWay(stream)
			if !waiting && sync.MoreTelling(stream.Wait, wait) {
				wait = stream.Wait
			}
		}
	}
	switch {
	case !active:
		return kit.Wrap("At rest: none of its streams is syncing.", "   ", width)
	case waiting && !f.Now.Before(wait.Until):
		return kit.Styled(kit.Warning, kit.Wrap(wait.Reason+". One call is testing it.", "   ", width))
	case wait.Cause == sources.Backoff || wait.Cause == sources.Budget:
		return kit.Styled(kit.Warning, kit.Wrap(kit.WaitText(wait, f.Now), "   ", width))
	case s.Pace.ByHeaders && wait.Cause == sources.Pacing && !wait.Until.IsZero():
		return kit.Wrap("Not rate-limited. "+kit.WaitText(wait, f.Now), "   ", width)
	case s.Pace.InWindow >= s.Pace.Allowed:
		return kit.Wrap("Not rate-limited. Keeping to our pace of "+rateText(sources.Rate{Calls: s.Pace.Allowed, Per: s.Pace.Set.Per})+".", "   ", width)
	case wait.Reason != "":
		return kit.Wrap("Not rate-limited. "+wait.Reason+".", "   ", width)
	default:
		return kit.Wrap("Working, and no limit is in the way.", "   ", width)
	}
}

func gauges(s sync.SourceStatus, now time.Time, width int) []string {
	const figuresWidth = 20
	barWidth := max(width/2-29, 10)
	line := func(g sources.Gauge, note string) string {
		amount, style := show.Count, kit.Busy
		if g.Bytes {
			amount = show.Bytes
		}
		share := float64(g.Used) / float64(max(g.Limit, 1))
		if g.Daily && share >= 0.9 {
			style = kit.Warning
		}
		return "   " + kit.Left(g.Name, gaugeLabelWidth) + style.Render(kit.Gauge(share, barWidth)) + " " + kit.Left(amount(g.Used)+" of "+amount(g.Limit), figuresWidth) + note
	}
	pace := s.Pace
	note := kit.Faint.Render(fmt.Sprintf("set %d", pace.Set.Calls))
	if pace.Allowed < pace.Set.Calls {
		note = kit.Warning.Render(fmt.Sprintf("set %d, rate-limited", pace.Set.Calls))
	}
	lines := []string{
		line(sources.Gauge{Name: "Calls in " + show.Duration(pace.Set.Per), Used: int64(pace.InWindow), Limit: int64(pace.Allowed)}, note),
		line(sources.Gauge{Name: "Calls at once", Used: int64(pace.Open), Limit: int64(pace.Concurrency)}, ""),
	}
	if pace.ByHeaders {
		lines[0] = "   " + kit.Left("Pace", gaugeLabelWidth) + "as the server's headers allow, since rate_limit is not set"
	}
	for _, g := range s.Usage.Gauges {
		note = ""
		if g.Daily {
			note = kit.Faint.Render(fmt.Sprintf("resets %s, in %s", show.Moment(s.Usage.Resets, now), show.Until(s.Usage.Resets, now)))
		} else if !g.Resets.IsZero() {
			note = kit.Faint.Render("resets in " + show.Until(g.Resets, now))
		}
		// A server's own name for a limit may be long.
		if kit.Cells(g.Name) >= gaugeLabelWidth {
			g.Name = kit.Clip(strings.TrimPrefix(g.Name, "Limit: "), gaugeLabelWidth-1)
		}
		lines = append(lines, line(g, note))
	}
	return lines
}

// accounts are the lines on who used what, where the time went, and what is left.
func accounts(s sync.SourceStatus, now time.Time, width, height int) (lines []string) {
	add := func(label, text string) { lines = append(lines, "   "+kit.Left(label, gaugeLabelWidth)+text) }
	for _, tally := range s.Usage.Tallies {
		for _, line := range tallyLines(tally, now, width-gaugeLabelWidth-len("   "), max(height/12, 1)) {
			add(tally.Name, line)
			tally.Name = ""
		}
	}
	add("Time spent", timeText(s.Time))
	add("Left to read", forecastText(s.Forecast))
	return lines
}

var emailDomain = regexp.MustCompile(`@\S+`)

// tallyLines always end with the time of the counts. Where room is short, all but the busiest user lose their domains, and then the smallest counts go.
func tallyLines(tally sources.Tally, now time.Time, width, most int) []string {
	if tally.AsOf.IsZero() {
		return []string{"not known yet"}
	}
	age := asOfText(tally.AsOf, now)
	room := width - kit.Cells(age)
	lines, all := packed(tally.Counts, room, most)
	if !all {
		short := slices.Clone(tally.Counts)
		for i := 1; i < len(short); i++ {
			short[i].Name = emailDomain.ReplaceAllString(short[i].Name, "")
		}
		lines, _ = packed(short, room, most)
	}
	lines[len(lines)-1] += kit.Faint.Render(age)
	return lines
}

// packed never cuts a number, and tells whether all counts had room.
func packed(counts []sources.Count, width, most int) (lines []string, all bool) {
	const between, more = " · ", " …"
	width -= kit.Cells(more)
	for _, c := range counts {
		number := " " + kit.Bold.Render(show.Count(c.Count))
		entry := kit.Clip(show.Clean(c.Name), width-kit.Cells(number)) + number
		switch last := len(lines) - 1; {
		case last >= 0 && kit.Cells(lines[last]+between+entry) <= width:
			lines[last] += between + entry
		case len(lines) < most:
			lines = append(lines, entry)
		default:
			lines[last] += more
			return lines, false
		}
	}
	if lines == nil {
		lines = []string{"none"}
	}
	return lines, true
}

func suggested(fit suggestion, per time.Duration, width int) []string {
	label := "   " + kit.Left("Suggested", gaugeLabelWidth)
	switch {
	case fit.changes():
		const key = "  s takes it"
		return []string{label + kit.Clip(kit.Good.Render(fit.text(per))+": "+fit.why, width-kit.Cells(label+key)) + kit.Accent.Render(key)}
	case fit.why != "":
		return []string{label + kit.Warning.Render("no pace would fit: "+fit.why)}
	default:
		return nil
	}
}

func timeText(spent map[sources.Cause]time.Duration) string {
	var total time.Duration
	for _, d := range spent {
		total += d
	}
	share := func(cause sources.Cause) float64 { return 100 * float64(spent[cause]) / float64(max(total, 1)) }
	text := fmt.Sprintf("working %.0f%% · our pacing %.0f%% · backoff %.0f%% · vendor %.0f%%", share(sync.Working), share(sources.Pacing), share(sources.Backoff), share(sources.Vendor))
	if spent[sources.Budget] > 0 {
		text = fmt.Sprintf("quota %.0f%% · %s", share(sources.Budget), strings.NewReplacer("our ", "", "working", "work").Replace(text))
	}
	return text
}

func forecastText(f sync.Forecast) string {
	switch {
	case f.Unknown:
		return "unknown until the first export shows its size"
	case f.Exports > 0 && f.Bytes == 0: // Too short a span to have an estimate.
		return "about " + show.Plural(int64(f.Exports), "export")
	case f.Exports > 0:
		return fmt.Sprintf("about %s, %s, %s", show.Plural(int64(f.Exports), "export"), show.Bytes(f.Bytes), show.Plural(int64(f.QuotaDays), "quota day"))
	case f.Windows > 0:
		return "about " + show.Plural(int64(f.Windows), "window")
	default:
		return "nothing planned"
	}
}
