package sources

import (
	"cmp"
	"slices"
	"time"
)

// Counted is what a DayUsage counts.
type Counted string

// The things that a vendor counts.
const (
	CallsByUser  Counted = "calls"
	ErrorsByCode Counted = "errors"
)

// UsageDays is how many days are on show: today, and the seven before it.
const UsageDays = 8

// DayUsage is the vendor's own count for one of its days, over all integrations.
type DayUsage struct {
	// Day is written like 2026-03-20.
	Day  string
	Kind Counted
	// AsOf is when it was read, on the local clock.
	AsOf time.Time
	// Counts are largest first. One without a name is what the vendor's total has beyond the others.
	Counts []Count
	// Us is the name of our own API user.
	Us string
}

// Total adds up the counts.
func (d DayUsage) Total() (total int64) {
	for _, c := range d.Counts {
		total += c.Count
	}
	return total
}

// Ours is the part of the total that our own API user has.
func (d DayUsage) Ours() int64 {
	for _, c := range d.Counts {
		if c.Name == d.Us && d.Us != "" {
			return c.Count
		}
	}
	return 0
}

// WithDay returns a copy of days in which news replaces what was known of its day, oldest first and at most UsageDays of each kind.
func WithDay(days []DayUsage, news DayUsage) []DayUsage {
	days = append(slices.DeleteFunc(slices.Clone(days), func(d DayUsage) bool { return d.Day == news.Day && d.Kind == news.Kind }), news)
	slices.SortFunc(days, func(a, b DayUsage) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Kind, b.Kind)) })
	if same := OfKind(days, news.Kind); len(same) > UsageDays {
		days = slices.DeleteFunc(days, func(d DayUsage) bool { return d.Kind == news.Kind && d.Day < same[len(same)-UsageDays].Day })
	}
	return days
}

// OfKind picks the days that count one thing.
func OfKind(days []DayUsage, kind Counted) []DayUsage {
	return slices.DeleteFunc(slices.Clone(days), func(d DayUsage) bool { return d.Kind != kind })
}

// SharedRate is a rate limit that all of an account's integrations share.
type SharedRate struct {
	// Limit is zero until a rate-limited reply has named it.
	Limit Rate
	// Others is the calls a second that other users made between the last two readings, or 0 before there are two.
	Others float64
}
