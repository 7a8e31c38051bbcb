package question

import (
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync"
)

// Summary says what an answer of so many rows was of, and where they came from.
func Summary(a sync.Answer, rows int64, now time.Time) string {
	text := show.Plural(rows, "row") + " of " + a.Status.Name
	if a.Status.Selection != "" {
		text += " (" + a.Status.Selection + ")"
	}
	if from := a.Window.From; !from.IsZero() {
		text += " from " + moment(from, 0)
	}
	if to := a.Window.To; !to.IsZero() && to != storage.EndOfTime {
		text += " through " + moment(to, -1)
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

// moment gives a midnight as a day, which an exclusive end shifts back.
func moment(t time.Time, shift int) string {
	if t = t.UTC(); t.Equal(t.Truncate(24 * time.Hour)) {
		return t.AddDate(0, 0, shift).Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05 MST")
}

// Caveats are the reasons not to take an answer for all that there ever was.
func Caveats(a sync.Answer) (sentences []string) {
	s, t := a.Status, a.Status.Timeline
	add := func(ranges sources.Ranges, format string, args ...any) {
		if ranges = ranges.Within(t.Wanted); len(ranges) > 0 {
			first, last := ranges[0], ranges[len(ranges)-1]
			sentences = append(sentences, fmt.Sprintf(format, args...)+" from "+moment(first.From, 0)+" through "+moment(last.To, -1))
		}
	}
	add(t.Expired, "the source no longer keeps %s", s.Name)
	add(t.PartlyExpired, "the source no longer keeps %s", t.ShortLived)
	if !a.Begun.IsZero() {
		sentences = append(sentences, "this carried on a read from "+moment(a.Begun, 0)+", so some rows are as they were then; --fresh reads them all again")
	}
	if s.Withheld.Rows > 0 {
		sentences = append(sentences, fmt.Sprintf("%s keeps %s that the source no longer shows; if they are really gone, sync it with --accept-deletions", s.Name, show.Plural(s.Withheld.Rows, "row")))
	}
	return sentences
}
