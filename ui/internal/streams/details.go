package streams

import (
	"fmt"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

const sharedText = "One process serves this source: pause, retry and restart apply to all of it."

// summarize says what the stream is doing and, above all, why it is not.
func summarize(s sync.StreamStatus, f kit.Frame, width int) []string {
	const lead = "   "
	var lines []string
	switch {
	case s.State == sync.Failed:
		const mostForCause = 2
		lines = append(kit.Styled(kit.Alarm, kit.WrapWithin(causeText(s), lead, width, mostForCause)), kit.Wrap(nextStep(s), lead, width)...)
	case s.State == sync.Off:
		lines = append(kit.Wrap("Off: space switches it on.", lead, width), kit.Styled(kit.Faint, kit.Wrap(s.Doc, lead, width))...)
	case s.State == sync.Paused:
		lines = kit.Wrap("Paused: it makes no requests, even after a restart. Press p to resume.", lead, width)
	case s.State == sync.Done:
		lines = caveatLines(s, f.Now, lead, width)
		lines = append(lines, kit.Wrap(restingText(s, f.Now), lead, width)...)
	case hasOffer(s):
		// The whole reason would leave no room for the cost; the details have it.
		brief := sources.Wait{Reason: "The export budget is spent", Until: s.Wait.Until}
		lines = append(kit.Styled(kit.Warning, kit.Wrap(kit.WaitText(brief, f.Now), lead, width)), kit.Wrap(offerText(s), lead, width)...)
	case s.Wait.Reason != "" && s.Wait.Cause != sources.Vendor:
		lines = kit.Styled(kit.Warning, kit.Wrap(kit.WaitText(s.Wait, f.Now), lead, width))
	case len(s.Reads) == 0:
		lines = kit.Wrap("Planning what to read.", lead, width)
	}
	for _, read := range s.Reads {
		if read.Wait == s.Wait && s.Wait.Cause != sources.Vendor {
			read.Wait = sources.Wait{}
		}
		lines = append(lines, lead+show.Clean(readText(read, f.Now)))
	}
	if s.State != sync.Done && !otherAccount(s) {
		lines = append(lines, caveatLines(s, f.Now, lead, width)...)
	}
	if s.Shared {
		lines = append(lines, kit.Styled(kit.Faint, kit.Wrap(sharedText, lead, width))...)
	}
	if s.Note != "" {
		lines = append(lines, kit.Styled(kit.Warning, kit.Wrap(kit.Sentence(s.Note), lead, width))...)
	}
	if s.State == sync.Done {
		lines = append(lines, kit.Styled(kit.Faint, kit.Wrap(s.Doc, lead, width))...)
	}
	return lines
}

// caveatLines say what the state holds for. Each is kept short, so that the next one shows too; the details have them whole.
func caveatLines(s sync.StreamStatus, now time.Time, lead string, width int) (lines []string) {
	add := func(text string, most int) {
		lines = append(lines, kit.Styled(kit.Warning, kit.WrapWithin(text, lead, width, most))...)
	}
	if s.PendingDeletions.Rows > 0 {
		add(pendingDeletionText(s.PendingDeletions), 2)
	}
	if s.Edited != "" {
		add("Edited by hand: "+s.Edited+".", 1)
	}
	lines = append(lines, verdictLines(s, now, lead, width)...)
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
	return kit.Sentence(s.Failure.What)
}

func restingText(s sync.StreamStatus, now time.Time) string {
	text := "Up to date as of "
	if s.PendingDeletions.Rows > 0 || s.Edited != "" || differs(s) {
		text = "Last read at "
	}
	text += show.Moment(s.LastPass, now) + "."
	if !s.NextPass.IsZero() {
		text += " Next sync in " + show.Until(s.NextPass, now) + "; s starts it now."
	}
	return text
}

func readText(read sync.ReadStatus, now time.Time) string {
	var parts []string
	if read.Lane != "" {
		parts = append(parts, string(read.Lane)+" "+clock{now}.shortRange(read.Window))
	}
	phase := read.Phase
	if read.Progress >= 0 {
		phase += fmt.Sprintf(" %d%%", int(read.Progress*100))
	}
	if read.Rows > 0 {
		phase += ", " + show.Plural(read.Rows, "row")
	}
	if w := read.Wait; w.Reason != "" {
		next := "; resumes in "
		if w.Cause == sources.Vendor {
			next = "; next look in "
		}
		phase = w.Reason
		if !w.Until.IsZero() {
			phase += next + show.Until(w.Until, now)
		}
	}
	return strings.Join(append(parts, phase), "  ")
}

func (v *view) openDetails(opened sync.StreamStatus) {
	// The selection may move meanwhile, as when a pause takes the stream out of a filter.
	current := func() sync.StreamStatus {
		if s, found := v.host.Frame().Stream(opened.Name); found {
			return s
		}
		return opened
	}
	pager := v.host.Page(opened.Name, func(f kit.Frame, width int) []string { return details(current(), f.Now, width) })
	pager.More = func() []kit.Action {
		return v.steering(current(), func(do func(sync.StreamStatus)) func() { return func() { do(current()) } })
	}
}

func details(s sync.StreamStatus, now time.Time, width int) (lines []string) {
	add := func(label, text string) { lines = append(lines, kit.Labelled(label, text, width)...) }
	addRanges := func(label string, ranges span.Ranges) {
		for _, r := range ranges {
			add(label, clock{now}.longRange(r))
			label = ""
		}
	}
	add("Complete?", completeness(s, now))
	add("About", s.Doc)
	add("State", fmt.Sprintf("%s, %s (%s read in this sync)", s.State, show.Plural(s.Rows, "row"), show.Count(s.Loaded)))
	add("Time zone", now.Location().String())
	if s.Selection != "" {
		add("Only for", s.Selection+". The state, rows and ranges hold for that alone.")
	}
	if s.PendingDeletions.Rows > 0 {
		add("Pending", pendingDeletionText(s.PendingDeletions))
	}
	if s.Edited != "" {
		add("Edited", kit.Sentence(s.Edited))
	}
	verdictDetails(s, now, add)
	if s.Wait.Reason != "" {
		add("Waiting", kit.WaitText(s.Wait, now))
	}
	if hasOffer(s) {
		add("Or", offerText(s))
	}
	if s.Failure != nil {
		add("Last error", show.Moment(s.Failure.At, now)+"  "+causeText(s))
		add("Next step", nextStep(s))
	}
	if s.Shared {
		add("Note", sharedText)
	}
	if s.Note != "" {
		add("Note", kit.Sentence(s.Note))
	}
	if t := s.Timeline; !t.Cutoff.IsZero() {
		lines = append(lines, "")
		missing := t.Gaps.With(t.Again...)
		for label, lane := range [...]span.Range{t.Wanted.Since(t.Cutoff), t.Wanted.Until(t.Cutoff)} {
			left := "complete"
			if length := missing.Within(lane).Length(); length > 0 {
				left = show.Duration(length) + " to read"
			}
			if !lane.Empty() {
				add([...]string{"Incremental", "Backfill"}[label], clock{now}.bounds(lane)+": "+left)
			}
		}
	}
	for _, read := range s.Reads {
		add("Reading", readText(read, now))
	}
	addRanges("Fetched", s.Timeline.Fetched)
	for _, c := range wording.Stretches(s.Timeline.Confirmed) {
		add("Confirmed", clock{now}.longRange(c.Range)+", "+c.When(func(t time.Time) string { return show.Moment(t, now) }))
	}
	addRanges("May change", s.Timeline.Provisional)
	addRanges("To refetch", s.Timeline.Again)
	addRanges("Gaps", s.Timeline.Gaps)
	addRanges("Expired", s.Timeline.Expired)
	if len(s.Timeline.PartlyExpired) > 0 {
		addRanges("Part expired", s.Timeline.PartlyExpired)
		add("", "Fetched, except for "+s.Timeline.ShortLived+".")
	}
	if len(s.Columns) > 0 {
		lines = append(lines, "")
		add(show.Plural(int64(len(s.Columns)), "column"), strings.Join(s.Columns, ", "))
	}
	return lines
}
