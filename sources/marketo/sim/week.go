package sim

import (
	"maps"
	"slices"
	"time"
)

// dayCounts are the calls by user and the errors by code of one day.
type dayCounts struct{ calls, errors map[string]int }

func callsOf(d dayCounts) map[string]int  { return d.calls }
func errorsOf(d dayCounts) map[string]int { return d.errors }

func dateAgo(now time.Time, days int) string {
	return now.In(chicago).AddDate(0, 0, -days).Format(time.DateOnly)
}

// inventPastDays gives a neighbour that was at work earlier today a week of the same, with one bad day.
func (l *limits) inventPastDays() {
	earlier := l.options.Neighbour.Earlier
	for i, percent := range []int{130, 115, 290, 120, 45, 40, 125} {
		if earlier > 0 {
			calls := min(earlier*percent/100, l.options.DailyCalls)
			l.past[dateAgo(l.started, i+1)] = dayCounts{map[string]int{NeighbourUser: calls}, map[string]int{"606": max(calls-2*earlier, 0) / 20}}
		}
	}
}

// weekReport answers a last7days.json. The documents give no order, and do not say whether today is one of the days.
func (l *limits) weekReport(now time.Time, of func(dayCounts) map[string]int, list, key string) reply {
	days, first := []object{}, 0
	if l.options.WeekEndsYesterday {
		first = 1
	}
	for ago := first; ago < first+7; ago++ {
		if counts := of(l.past[dateAgo(now, ago)]); len(counts) > 0 {
			days = append(days, dayReport(dateAgo(now, ago), counts, list, key))
		}
	}
	return success(days, nil)
}

func dayReport(date string, counts map[string]int, list, key string) object {
	total, entries := 0, []object{}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			total, entries = total+counts[name], append(entries, object{key: name, "count": counts[name]})
		}
	}
	return object{"date": date, "total": total, list: entries}
}
