package wording

import (
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/storage"
	"tapdeck/sync"
)

// ExtractSummary says what an answer of so many rows was of, and where they came from. Its days are in now's zone.
func ExtractSummary(a sync.Answer, rows int64, now time.Time) string {
	text := show.Plural(rows, "row") + " of " + a.Status.Name
	if a.Status.Selection != "" {
		text += " (" + a.Status.Selection + ")"
	}
	if from := a.Window.From; !from.IsZero() {
		text += " from " + show.From(from, now.Location())
	}
	if to := a.Window.To; !to.IsZero() && to != storage.EndOfTime {
		text += " through " + show.Through(to, now.Location())
	}
	switch {
	case !a.AsOf.IsZero():
		return text + "; the file had them, as of " + show.Moment(a.AsOf, now)
	case a.Loaded == 0:
		return text + "; no row had to be fetched"
	default:
		return text + "; fetched " + show.Plural(a.Loaded, "row")
	}
}

// ExtractCaveats are the reasons not to take an answer for all that there ever was.
func ExtractCaveats(a sync.Answer, zone *time.Location) (sentences []string) {
	s, t := a.Status, a.Status.Timeline
	add := func(ranges span.Ranges, format string, args ...any) {
		ranges = ranges.Within(t.Wanted)
		if len(ranges) > 0 {
			first, last := ranges[0], ranges[len(ranges)-1]
			sentences = append(sentences, fmt.Sprintf(format, args...)+" from "+show.From(first.From, zone)+" through "+show.Through(last.To, zone))
		}
	}
	add(t.Expired, "the source no longer keeps %s", s.Name)
	add(t.PartlyExpired, "the source no longer keeps %s", t.ShortLived)
	if !a.Begun.IsZero() {
		sentences = append(sentences, "this carried on a read from "+show.From(a.Begun, zone)+", so some rows are as they were then; --fresh reads them all again")
	}
	if a.Lacks != "" {
		sentences = append(sentences, a.Lacks)
	}
	return sentences
}
