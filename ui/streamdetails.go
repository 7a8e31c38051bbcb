package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sync"
)

const sharedText = "One process serves this source: pause, retry and restart apply to all of it."

// summarize says what the stream is doing and, above all, why it is not.
func summarize(s sync.StreamStatus, f frame, width int) []string {
	const lead = "   "
	var lines []string
	switch {
	case s.State == sync.Failed:
		const mostForCause = 2
		lines = append(styled(alarm, wrapWithin(causeText(s), lead, width, mostForCause)), wrap(nextStep(s), lead, width)...)
	case s.State == sync.Off:
		lines = append(wrap("Off: space switches it on.", lead, width), styled(faint, wrap(s.Doc, lead, width))...)
	case s.State == sync.Paused:
		lines = wrap("Paused: it makes no requests, even after a restart. Press p to resume.", lead, width)
	case s.State == sync.Done:
		lines = caveatLines(s, lead, width)
		lines = append(lines, wrap(restingText(s, f.Now), lead, width)...)
	case s.Wait.Reason != "" && s.Wait.Cause != sources.Vendor:
		lines = styled(warning, wrap(waitText(s.Wait, f.Now), lead, width))
	case len(s.Flights) == 0:
		lines = wrap("Planning what to read.", lead, width)
	}
	for _, flight := range s.Flights {
		if flight.Wait == s.Wait && s.Wait.Cause != sources.Vendor {
			flight.Wait = sources.Wait{}
		}
		lines = append(lines, lead+show.Clean(flightText(flight, f.Now)))
	}
	if s.State != sync.Done && !otherAccount(s) {
		lines = append(lines, caveatLines(s, lead, width)...)
	}
	if s.Shared {
		lines = append(lines, styled(faint, wrap(sharedText, lead, width))...)
	}
	if s.Note != "" {
		lines = append(lines, styled(warning, wrap(sentence(s.Note), lead, width))...)
	}
	if s.State == sync.Done {
		lines = append(lines, styled(faint, wrap(s.Doc, lead, width))...)
	}
	return lines
}

// caveatLines say what the state holds for. Each is kept short, so that the next one shows too; the details have them whole.
func caveatLines(s sync.StreamStatus, lead string, width int) (lines []string) {
	add := func(text string, most int) {
		lines = append(lines, styled(warning, wrapWithin(text, lead, width, most))...)
	}
	if s.Withheld.Rows > 0 {
		add(withheldText(s.Withheld), 2)
	}
	if s.Edited != "" {
		add("Edited by hand: "+s.Edited+".", 1)
	}
	if s.Selection != "" {
		add("Only for "+s.Selection+".", 1)
	}
	if len(s.Timeline.PartlyExpired) > 0 {
		add(partlyExpiredText(s.Timeline), 1)
	}
	return lines
}

// causeText keeps the spelling of a source's name.
func causeText(s sync.StreamStatus) string {
	if strings.HasPrefix(s.Failure.What, s.Source+" ") {
		return s.Failure.What + "."
	}
	return sentence(s.Failure.What)
}

// sentence leaves alone a first word that may be a name, such as lead_fields.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); first != "" && first[0] < 'z' && !strings.ContainsAny(first, "_./:") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

func restingText(s sync.StreamStatus, now time.Time) string {
	text := "Up to date as of "
	if s.Withheld.Rows > 0 || s.Edited != "" {
		text = "Last read at "
	}
	text += show.Moment(s.LastPass, now) + "."
	if !s.NextPass.IsZero() {
		text += " Next pass in " + show.Until(s.NextPass, now) + "; s starts it now."
	}
	return text
}

func waitText(w sources.Wait, now time.Time) string {
	switch {
	case w.Until.IsZero():
		return w.Reason + "."
	case w.Until.Sub(now) > 5*time.Minute:
		return fmt.Sprintf("%s. Resumes in %s, at %s.", w.Reason, show.Until(w.Until, now), show.Moment(w.Until, now))
	default:
		return fmt.Sprintf("%s. Resumes in %s.", w.Reason, show.Until(w.Until, now))
	}
}

func flightText(flight sync.FlightStatus, now time.Time) string {
	var parts []string
	if flight.Lane != "" {
		parts = append(parts, string(flight.Lane)+" "+shortRange(flight.Window))
	}
	phase := flight.Phase
	if flight.Progress >= 0 {
		phase += fmt.Sprintf(" %d%%", int(flight.Progress*100))
	}
	if flight.Rows > 0 {
		phase += ", " + show.Plural(flight.Rows, "row")
	}
	if w := flight.Wait; w.Reason != "" {
		if phase = w.Reason; !w.Until.IsZero() {
			phase += map[bool]string{true: "; next look in ", false: "; resumes in "}[w.Cause == sources.Vendor] + show.Until(w.Until, now)
		}
	}
	return strings.Join(append(parts, phase), "  ")
}

func shortRange(r sources.Range) string {
	if r.Length() < 23*time.Hour {
		return r.From.UTC().Format("01-02 15:04") + ".." + r.To.UTC().Format("15:04")
	}
	return r.From.UTC().Format("01-02") + ".." + r.To.UTC().Format("01-02")
}

func longRange(r sources.Range) string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%s to %s UTC (%s)", r.From.UTC().Format(layout), r.To.UTC().Format(layout), show.Duration(r.Length()))
}

func (v *streamsView) openDetails(opened sync.StreamStatus) {
	// The selection may move meanwhile, as when a pause takes the stream out of a filter.
	current := func() sync.StreamStatus {
		streams := v.app.frame.Streams
		if at := slices.IndexFunc(streams, func(s sync.StreamStatus) bool { return s.Name == opened.Name }); at >= 0 {
			return streams[at]
		}
		return opened
	}
	v.app.page(opened.Name, func(f frame, width int) []string { return details(current(), f.Now, width) })
	v.app.pager.more = func() []action {
		return v.steering(current(), func(do func(sync.StreamStatus)) func() { return func() { do(current()) } })
	}
}

func details(s sync.StreamStatus, now time.Time, width int) (lines []string) {
	add := func(label, text string) { lines = append(lines, labelled(label, text, width)...) }
	addRanges := func(label string, ranges sources.Ranges) {
		for _, r := range ranges {
			add(label, longRange(r))
			label = ""
		}
	}
	add("About", s.Doc)
	add("State", fmt.Sprintf("%s, %s (%s read in this pass)", s.State, show.Plural(s.Rows, "row"), show.Count(s.Loaded)))
	if s.Selection != "" {
		add("Only for", s.Selection+". The state, rows and ranges hold for that alone.")
	}
	if s.Withheld.Rows > 0 {
		add("Withheld", withheldText(s.Withheld))
	}
	if s.Edited != "" {
		add("Edited", sentence(s.Edited))
	}
	if s.Wait.Reason != "" {
		add("Waiting", waitText(s.Wait, now))
	}
	if s.Failure != nil {
		add("Last error", show.Moment(s.Failure.At, now)+"  "+causeText(s))
		add("Next step", nextStep(s))
	}
	if s.Shared {
		add("Note", sharedText)
	}
	if s.Note != "" {
		add("Note", sentence(s.Note))
	}
	if t := s.Timeline; !t.Cutoff.IsZero() {
		lines = append(lines, "")
		missing := t.Gaps.With(t.Again...)
		for label, lane := range [...]sources.Range{t.Wanted.Since(t.Cutoff), t.Wanted.Until(t.Cutoff)} {
			left := "complete"
			if length := missing.Within(lane).Length(); length > 0 {
				left = show.Duration(length) + " to read"
			}
			if !lane.Empty() {
				add([...]string{"Incremental", "Backfill"}[label], strings.Split(longRange(lane), " (")[0]+": "+left)
			}
		}
	}
	for _, flight := range s.Flights {
		add("In flight", flightText(flight, now))
	}
	addRanges("Held", s.Timeline.Held)
	addRanges("Provisional", s.Timeline.Provisional)
	addRanges("To refetch", s.Timeline.Again)
	addRanges("Gaps", s.Timeline.Gaps)
	addRanges("Expired", s.Timeline.Expired)
	if len(s.Timeline.PartlyExpired) > 0 {
		addRanges("Part expired", s.Timeline.PartlyExpired)
		add("", "Held, except for "+s.Timeline.ShortLived+".")
	}
	if len(s.Columns) > 0 {
		lines = append(lines, "")
		add(show.Plural(int64(len(s.Columns)), "column"), strings.Join(s.Columns, ", "))
	}
	return lines
}
