package wording

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync"
)

// Result is a verdict in one word.
type Result string

// The results, which `verify --json` makes public.
const (
	Agrees    Result = "agrees"
	Repaired  Result = "repaired"
	Differs   Result = "differs"
	Unchecked Result = "unchecked"
)

// Verdict is a stream's result, with a sentence that says why if all or part of it was not compared. Only what was compared can agree.
func Verdict(s sync.StreamStatus) (result Result, reason string) {
	switch v := s.Verdict; {
	case v == nil && s.State == sync.Failed:
		return Unchecked, "It failed: " + s.Failure.What
	case v == nil && s.Wait.Reason != "":
		return Unchecked, s.Wait.Reason
	case v == nil:
		return Unchecked, "The run ended before it was counted"
	case len(v.Differences) > 0:
		return Differs, v.Unchecked
	case v.Unchecked != "":
		return Unchecked, v.Unchecked
	case len(v.Repaired) > 0:
		return Repaired, ""
	case s.Kind == sources.Windowed && len(v.Compared) == 0:
		return Unchecked, "The file holds no range of it that can be compared"
	default:
		return Agrees, ""
	}
}

// MostVerifyBytes is the most that verifying the streams takes from the export budget.
func MostVerifyBytes(streams ...sync.StreamStatus) (bytes int64) {
	const share = 5
	for _, s := range streams {
		bytes += (s.ReadBytes + share - 1) / share
	}
	return bytes
}

// VerifyCost completes "it costs".
func VerifyCost(streams ...sync.StreamStatus) string {
	if bytes := MostVerifyBytes(streams...); bytes > 0 {
		return "at most " + show.Bytes(bytes) + " of exports"
	}
	return "only calls"
}

// Difference gives a difference's place, as span writes it, and both counts.
func Difference(d sync.Difference, stretch func(span.Range) string) string {
	place := "the whole table"
	if !d.Window.Empty() {
		place = stretch(d.Window)
	}
	text := fmt.Sprintf("%s: source %s, file %s", place, humanize.Comma(d.Source), humanize.Comma(d.File))
	if d.Note != "" {
		text += "; " + d.Note
	}
	return text
}

// Stretch is confirmed ranges that touch, with the earliest and the latest time at which one agreed.
type Stretch struct {
	span.Range
	First, Last time.Time
}

// Stretches keeps the list short, where each pass may have confirmed a sliver.
func Stretches(confirmed []sync.Confirmation) (stretches []Stretch) {
	for _, c := range slices.SortedFunc(slices.Values(confirmed), func(a, b sync.Confirmation) int { return a.From.Compare(b.From) }) {
		if len(stretches) == 0 || !stretches[len(stretches)-1].To.Equal(c.From) {
			stretches = append(stretches, Stretch{c.Range, c.At, c.At})
		}
		s := &stretches[len(stretches)-1]
		s.To = c.To
		if c.At.Before(s.First) {
			s.First = c.At
		}
		if c.At.After(s.Last) {
			s.Last = c.At
		}
	}
	return stretches
}

// When says at what time the stretch agreed.
func (s Stretch) When(moment func(time.Time) string) string {
	first, last := moment(s.First), moment(s.Last)
	if first == last {
		return "at " + first
	}
	return "between " + first + " and " + last
}
