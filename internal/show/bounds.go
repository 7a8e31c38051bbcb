package show

import "time"

// From spells the start of a range in a zone: as a day if one begins then, and otherwise as a time.
func From(t time.Time, zone *time.Location) string { return bound(t.In(zone), t.In(zone)) }

// Through spells the first moment after a range in a zone: as the day that ends then, and otherwise as a time.
func Through(t time.Time, zone *time.Location) string {
	return bound(t.In(zone), t.Add(-1).In(zone))
}

func bound(t, day time.Time) string {
	if t.Add(-1).Day() != t.Day() {
		return day.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05 MST")
}
