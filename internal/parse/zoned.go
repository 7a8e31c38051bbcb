package parse

import (
	"strings"
	"time"
)

// LocalRange is Range with dates read in now's time zone, unless they name an offset.
func LocalRange(text string, now time.Time) (from, to time.Time, err error) {
	ends := rangeJoint.Split(strings.TrimSpace(text), 2)
	first, last := ends[0], ends[len(ends)-1]
	from, _, fromErr := Date(first)
	to, toErr := End(last)
	if fromErr != nil || toErr != nil {
		return Range(text, now) // An age, or a mistake.
	}
	spell := func(t time.Time, typed string) string {
		if !namesOffset(typed) {
			t = onClocksOf(now.Location(), t)
		}
		return t.UTC().Format(time.RFC3339)
	}
	return Range(spell(from, first)+".."+spell(to, last), now)
}

// namesOffset rests on a time of day taking one offset, and never two.
func namesOffset(date string) bool {
	_, wholeDay, _ := Date(date)
	_, _, err := Date(date + "Z")
	return !wholeDay && err != nil
}

// onClocksOf is when the zone's clocks read as those of UTC do at t. If they skip that, it is when they jump.
func onClocksOf(zone *time.Location, t time.Time) time.Time {
	local := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
	_, offset := local.Zone()
	switch start, end := local.ZoneBounds(); {
	case local.Unix()+int64(offset) < t.Unix():
		return end
	case local.Unix()+int64(offset) > t.Unix():
		return start
	default:
		return local
	}
}
