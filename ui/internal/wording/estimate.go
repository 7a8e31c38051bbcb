package wording

import (
	"errors"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sync"
)

// Estimate puts an estimate in one line without its full stop, such as "about 14 exports (900 MB) and 70 calls; ends in about 25m".
func Estimate(e sync.Estimate, now time.Time) string {
	switch {
	case e.Err != nil:
		return "no estimate can be made: " + causeOf(e.Err)
	case e.Opaque:
		return "unknown: a tap makes its own calls"
	case e.Exports == 0 && e.Calls == 0:
		return "nothing to fetch"
	}
	text := show.Plural(int64(e.Calls), "call")
	if e.Exports == 0 {
		text = bound(e.MoreCalls) + text
	} else {
		if e.MoreCalls && !e.MoreExports {
			text = bound(true) + text
		}
		size := "size unknown"
		if e.Bytes != nil {
			size = show.Bytes(*e.Bytes)
		}
		text = bound(e.MoreExports) + show.Plural(int64(e.Exports), "export") + " (" + size + ") and " + text
	}
	if e.Rows != nil {
		text += ", for about " + show.Plural(*e.Rows, "row")
	}
	return text + ending(e, now)
}

func bound(floor bool) string {
	if floor {
		return "at least "
	}
	return "about "
}

// ending leaves out a time too short to plan around.
func ending(e sync.Estimate, now time.Time) string {
	floor := e.MoreExports || (e.Exports > 0 && e.Bytes == nil) || (e.Exports == 0 && e.MoreCalls)
	switch left := e.Ends.Sub(now).Round(time.Minute); {
	case e.Resets > 0 && floor:
		return "; ends no sooner than " + show.Moment(e.Ends, now) + ", after " + show.Plural(int64(e.Resets), "quota reset")
	case e.Resets > 0:
		return "; ends about " + show.Moment(e.Ends, now) + ", after " + show.Plural(int64(e.Resets), "quota reset")
	case left >= time.Minute:
		return "; ends in " + bound(floor) + strings.TrimSuffix(show.Duration(left), " 0s")
	default:
		return ""
	}
}

func causeOf(err error) string {
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		return known.What + "; " + known.Next
	}
	return err.Error()
}
