package streams

import (
	"time"

	"tapdeck/internal/show"
	"tapdeck/sync"
)

// completeness answers "is my data complete?", worst news first.
func completeness(s sync.StreamStatus, now time.Time) string {
	t := s.Timeline
	no := "Not yet: "
	if s.State == sync.Failed || s.State == sync.Off || s.State == sync.Paused {
		no = "No: "
	}
	switch {
	case s.Edited != "":
		return no + "the table was edited by hand, and has to be filled again."
	case differs(s):
		return "No: it differs from the source's own counts. R repairs it."
	case len(t.Gaps) > 0:
		return no + show.Duration(t.Gaps.Length()) + " of " + show.Duration(t.Wanted.Length()) + " is still to be fetched."
	case s.LastPass.IsZero():
		return no + "no sync of it has finished."
	case s.State == sync.Stopped:
		return "No: its last sync stopped halfway, so some rows are as of " + show.Moment(s.LastPass, now) + "."
	}
	text := "Yes, "
	if len(t.Expired) > 0 || len(t.PartlyExpired) > 0 {
		text = "Partly: it has all that the vendor still kept, "
	}
	if t.Wanted.Empty() {
		text += "as of " + show.Moment(s.LastPass, now)
	} else {
		text += "from " + clock{now}.bounds(t.Wanted)
	}
	if s.Selection != "" {
		text += ", but only for " + s.Selection
	}
	return text + "." + exceptions(s, now)
}

// exceptions are what a complete stream may still lack.
func exceptions(s sync.StreamStatus, now time.Time) (text string) {
	t := s.Timeline
	if s.Failure != nil {
		text += " The sync since then has failed."
	}
	if len(t.Expired) > 0 {
		text += " The vendor had already deleted " + show.Duration(t.Expired.Length()) + " of it."
	}
	if len(t.PartlyExpired) > 0 {
		text += " For " + show.Duration(t.PartlyExpired.Length()) + " it lacks " + t.ShortLived + "."
	}
	if len(t.Provisional) > 0 {
		text += " Rows since " + show.Moment(t.Provisional[0].From, now) + " may still arrive or change."
	}
	if s.PendingDeletions.Rows > 0 {
		text += " It keeps " + show.Plural(s.PendingDeletions.Rows, "row") + " that the source no longer shows."
	}
	return text
}
