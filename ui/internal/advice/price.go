package advice

import (
	"errors"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sync"
)

// Estimate words a quote in one line without its full stop, such as "about 14 exports (900 MB) and 70 calls; ends in about 25m".
func Estimate(q sync.Estimate, now time.Time) string {
	switch {
	case q.Err != nil:
		return "no price can be had: " + causeOf(q.Err)
	case q.Opaque:
		return "unknown: a tap makes its own calls"
	case q.Exports == 0 && q.Calls == 0:
		return "nothing to fetch"
	}
	text := show.Plural(int64(q.Calls), "call")
	if q.Exports == 0 {
		text = bound(q.MoreCalls) + text
	} else {
		if q.MoreCalls && !q.MoreExports {
			text = bound(true) + text
		}
		size := "size unknown"
		if q.Bytes != nil {
			size = show.Bytes(*q.Bytes)
		}
		text = bound(q.MoreExports) + show.Plural(int64(q.Exports), "export") + " (" + size + ") and " + text
	}
	if q.Rows != nil {
		text += ", for about " + show.Plural(*q.Rows, "row")
	}
	return text + ending(q, now)
}

func bound(floor bool) string {
	if floor {
		return "at least "
	}
	return "about "
}

// ending leaves out a time too short to plan around.
func ending(q sync.Estimate, now time.Time) string {
	floor := q.MoreExports || (q.Exports > 0 && q.Bytes == nil) || (q.Exports == 0 && q.MoreCalls)
	switch left := q.Ends.Sub(now).Round(time.Minute); {
	case q.Resets > 0 && floor:
		return "; ends no sooner than " + show.Moment(q.Ends, now) + ", after " + show.Plural(int64(q.Resets), "quota reset")
	case q.Resets > 0:
		return "; ends about " + show.Moment(q.Ends, now) + ", after " + show.Plural(int64(q.Resets), "quota reset")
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
