package streams

import (
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

func differs(s sync.StreamStatus) bool { return s.Verdict != nil && len(s.Verdict.Differences) > 0 }

func repairHint(s sync.StreamStatus) string {
	if differs(s) {
		return "repair"
	}
	return ""
}

// askToVerify puts the question, and on a yes gives the order and says what is being done.
func (v *view) askToVerify(question, doing string, order sync.Verification, streams ...sync.StreamStatus) {
	v.host.Confirm(question, func() {
		for _, s := range streams {
			v.engine.Verify(s.Name, order)
		}
		v.host.Say("%s", doing)
	})
}

func (v *view) verify(s sync.StreamStatus) {
	v.askToVerify("Verify "+kit.Clip(s.Name, 22)+"? Costs "+wording.VerifyCost(s)+".", "Verifying "+s.Name, sync.Verification{}, s)
}

func (v *view) verifyAll() {
	streams := slices.DeleteFunc(slices.Clone(v.host.Frame().Streams), func(s sync.StreamStatus) bool { return s.State == sync.Off || s.State == sync.Paused })
	if len(streams) == 0 {
		v.host.Say("Every stream is paused or off; P resumes them")
		return
	}
	all := show.Plural(int64(len(streams)), "stream")
	v.askToVerify("Verify "+all+"? Costs "+wording.VerifyCost(streams...)+".", "Verifying "+all, sync.Verification{}, streams...)
}

// repair counts again only from the first difference on.
func (v *view) repair(s sync.StreamStatus) {
	if !differs(s) {
		v.host.Say("%s has nothing to repair; v verifies it", s.Name)
		return
	}
	first := slices.MinFunc(s.Verdict.Differences, func(a, b sync.Difference) int { return a.Window.From.Compare(b.Window.From) })
	var windows span.Ranges
	for _, d := range s.Verdict.Differences {
		windows = windows.With(d.Window)
	}
	amount := "all"
	if !first.Window.Empty() {
		amount = show.Duration(windows.Length())
	}
	v.askToVerify("Count again, and read "+amount+" of "+kit.Clip(s.Name, 22)+" again?", "Repairing "+s.Name, sync.Verification{Since: first.Window.From, Repair: true}, s)
}

// verdictText names the key before the ranges, which may not fit.
func verdictText(s sync.StreamStatus, now time.Time) string {
	found, at := s.Verdict, show.Moment(s.Verdict.At, now)
	switch result, reason := wording.Verdict(s); result {
	case wording.Differs:
		return fmt.Sprintf("Differed at %s in %s; R repairs it.", at, show.Plural(int64(len(found.Differences)), "place"))
	case wording.Unchecked:
		return "Unchecked. " + kit.Sentence(reason)
	case wording.Repaired:
		return fmt.Sprintf("Repaired in %s, and agreed with the source at %s.", show.Plural(int64(len(found.Repaired)), "place"), at)
	default:
		return fmt.Sprintf("Agreed with the source's count of %s at %s.", show.Plural(found.Rows, "row"), at)
	}
}

func verdictLines(s sync.StreamStatus, now time.Time, lead string, width int) []string {
	if s.Verdict == nil {
		return nil
	}
	lines := kit.WrapWithin(verdictText(s, now), lead, width, 2)
	switch result, _ := wording.Verdict(s); result {
	case wording.Differs:
		first := kit.WrapWithin(kit.Sentence(wording.Difference(s.Verdict.Differences[0], clock{now}.shortRange)), lead, width, 1)
		return kit.Styled(kit.Warning, append(lines, first...))
	case wording.Unchecked:
		return lines
	default:
		return kit.Styled(kit.Good, lines)
	}
}

func verdictDetails(s sync.StreamStatus, now time.Time, add func(label, text string)) {
	if s.Verdict == nil {
		return
	}
	add("Verify", verdictText(s, now))
	for _, d := range s.Verdict.Differences {
		add("Differs", wording.Difference(d, clock{now}.longRange))
	}
	for _, d := range s.Verdict.Repaired {
		add("Repaired", wording.Difference(d, clock{now}.longRange))
	}
	for _, r := range s.Verdict.Compared {
		add("Compared", clock{now}.longRange(r))
	}
}
