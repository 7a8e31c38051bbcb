package export

import "time"

const microsPerDay = 24 * 60 * 60 * 1_000_000

// micros reads a date, or a time as we or SQLite's datetime() write one, as microseconds since 1970.
// It is strict, so that an id stays text.
func (t valueType) micros(text []byte) (int64, bool) {
	if len(text) < len(time.DateOnly) || text[len("2006")] != '-' {
		return 0, false
	}
	if at, ok := t.storedMicros(text); ok {
		return at, true
	}
	layout := time.RFC3339
	switch {
	case t == asDate:
		layout = time.DateOnly
	case t == asLocal:
		layout = "2006-01-02T15:04:05"
	case len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ':
		layout = time.DateTime
	}
	at, err := time.Parse(layout, string(text))
	return at.UnixMicro(), err == nil && at.Nanosecond()%int(time.Microsecond) == 0
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// storedMicros is a shortcut, several times as fast as time.Parse, for the forms that we store.
// It takes only the years in which every fourth is a leap year, and no leap day.
func (t valueType) storedMicros(text []byte) (int64, bool) {
	year, month, day := twoDigits(text, 0)*100+twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if year < 1901 || year > 2099 || month < 1 || month > 12 || text[7] != '-' || day < 1 || day > daysBeforeMonth[month]-daysBeforeMonth[month-1] {
		return 0, false
	}
	const daysFrom1901To1970 = 25202
	days := (year-1901)*1461/4 + daysBeforeMonth[month-1] + day - 1 - daysFrom1901To1970
	if year%4 == 0 && month > 2 {
		days++
	}
	at, clock := int64(days)*microsPerDay, text[len(time.DateOnly):]
	if t != asTime || len(clock) < len("T15:04:05Z") {
		return at, t == asDate && len(clock) == 0
	}
	hour, minute, second, fraction := twoDigits(clock, 1), twoDigits(clock, 4), twoDigits(clock, 7), 0
	for i := len("T15:04:05."); i < len("T15:04:05.000000"); i++ {
		fraction *= 10
		if i >= len(clock)-1 {
			continue
		}
		if clock[i]-'0' > 9 {
			return 0, false
		}
		fraction += int(clock[i] - '0')
	}
	plain := len(clock) == len("T15:04:05Z") || (clock[9] == '.' && len(clock) > len("T15:04:05.Z") && len(clock) <= len("T15:04:05.000000Z"))
	return at + int64(hour*3600+minute*60+second)*1_000_000 + int64(fraction), hour < 24 && minute < 60 && second < 60 &&
		plain && clock[0] == 'T' && clock[3] == ':' && clock[6] == ':' && clock[len(clock)-1] == 'Z'
}

// twoDigits is too large for any part of a time if they are not digits.
func twoDigits(text []byte, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 10_000
	}
	return int(tens)*10 + int(ones)
}
