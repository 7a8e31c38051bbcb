package importer

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources/row"
)

// These are what --type takes for a duration of two parts, such as 3:45.
const minutesSeconds, hoursMinutes row.Type = "m:ss", "h:mm"

// headerSays looks for words, or runs of them, in the column's name.
func (y typing) headerSays(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains("_"+y.name+"_", "_"+word+"_") })
}

// headerNames tries the surer words first, so that "Time to start" is a duration and "Opening hours" is none.
func (y typing) headerNames() (duration, timeOfDay bool) {
	switch {
	case y.headerSays("duration", "dauer", "durée", "duree", "duración", "duracion", "elapsed", "spent", "worked",
		"time_on", "time_in_session", "time_to", "response_time", "resolution_time", "m_ss"):
		return true, false
	case y.headerSays("start", "starts", "started", "end", "ends", "ended", "begin", "beginn", "ende", "from", "until", "at", "of_day", "uhrzeit", "heure", "hora",
		"opening", "opens", "closing", "closes", "office_hours", "store_hours", "arrival", "departure", "clock", "check_in", "check_out", "time_in", "time_out",
		"sent", "send", "created", "updated", "scheduled", "slot", "timestamp", "utc", "local"):
		return false, true
	}
	return y.headerSays("length", "avg", "average", "total", "talk", "hold", "wait", "handle", "watch", "runtime", "hours", "hrs", "stunden", "minutes", "mins") ||
		y.headerSays("mm_ss") && !y.headerSays("h_mm", "hh_mm"), false
}

// chooseSpan tells durations from times of day by their values and the header.
func (y typing) chooseSpan(t *tally) error {
	inMinutes, inHours := y.headerSays("m_ss", "mm_ss", "min", "mins", "minutes"), y.headerSays("h_mm", "hh_mm", "hours", "hrs", "stunden")
	if y.spelling != "" {
		inMinutes, inHours = y.spelling == minutesSeconds, y.spelling == hoursMinutes
	}
	duration, timeOfDay := y.headerNames()
	// Clocks write 09:05:00, and some of their times are by day. Under a header such as Time, both signs must say otherwise.
	isUnpadded, isShort, saysTime := t.some&unpadded != 0, t.some&daytime == 0, y.headerSays("time", "zeit")
	looksLikeDuration := t.some&threeParts != 0 && !timeOfDay && (isUnpadded && isShort || !saysTime && (isUnpadded || isShort))
	flags := fmt.Sprintf("--type %s=%s or --type %[1]s=%[3]s", y.name, minutesSeconds, hoursMinutes)
	isDuration := t.some&halfDay == 0 && (t.some&notOfDay != 0 || duration || looksLikeDuration)
	switch open := t.twoWays.count > 0 && inMinutes == inHours && t.some&threeParts == 0; {
	case isDuration && open && duration:
		e := t.twoWays.first[0]
		return refuse(fmt.Sprintf("give %s, or keep it as written with --text %s", flags, y.name),
			"%s in column %s (%s) is ambiguous: it can be hours or minutes", quote(e.text), y.name, y.job.at(e.line)).
			settledBy(asType(y.name, minutesSeconds), asType(y.name, hoursMinutes), asType(y.name, row.Text))
	case isDuration && open:
		y.keepAsText("%s could be hours or minutes; for durations in seconds, give %s", y.cite(t.twoWays.first[0]), flags)
	case isDuration:
		y.category, y.way, y.kind, y.unit = span, oneIf(inHours && !inMinutes), []row.Type{row.Integer, row.Number}[t.ways[0].precision], "seconds"
		if t.twoWays.count > 0 {
			y.job.note("read %s in %s as %s", y.cite(t.twoWays.first[0]), y.name, []string{"minutes and seconds", "hours and minutes"}[y.way])
		}
		y.job.note("read %s as durations, in seconds; --text %[1]s keeps them as written", y.name)
	case t.some&notOfDay != 0:
	case t.some&halfDay != 0, isUnpadded && (timeOfDay || saysTime && !isShort):
		y.category = span
		y.job.note("wrote the times of day in %s as 13:05:00, so that they sort; --text %[1]s keeps them as written", y.name)
	case timeOfDay:
	case t.some&threeParts != 0:
		y.keepAsText("%s may be a time of day; for durations in seconds, give --type %s=number", y.cite(t.first[0]), y.name)
	default:
		y.keepAsText("%s may be a time of day; for durations in seconds, give %s", y.cite(t.first[0]), flags)
	}
	return nil
}
