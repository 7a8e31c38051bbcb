package dashboard

import (
	"github.com/dustin/go-humanize/english"

	"tapdeck/storage/answers"
)

// Problem says why a section has no answer, in words that follow its name. It is empty if there is one.
func Problem(s answers.Section) string {
	switch {
	case s.Err != nil:
		return "could not be worked out: " + s.Err.Error()
	case len(s.Lacking) > 0:
		return "needs " + english.WordSeries(s.Lacking, "and") + " to be synced"
	default:
		return ""
	}
}

// nothingFetched reports a section whose figures would pass for zeros.
func nothingFetched(s answers.Section) bool {
	return !s.Coverage.Whole() && s.Coverage.Missing.Length() >= s.Period.Until(s.Coverage.Until).Length()
}
