package importer

import (
	"cmp"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources/row"
)

const (
	point, comma         = "point", "comma"
	dayFirst, monthFirst = "dmy", "mdy"
	// exactDigits is how many digits any floating-point number keeps. A longer whole number is an id.
	exactDigits = 15
)

// assumptions are what a value does not say, and a reading fills in.
type assumptions uint8

const (
	assumedZone assumptions = 1 << iota
	assumedCentury
)

type value struct {
	kind   row.Type
	number float64
	// digits spells a fraction to which number is only near.
	digits  string
	time    time.Time
	assumed assumptions
}

// reading is one way to understand text. Its rival gives some of the same texts another meaning.
type reading struct {
	name, rival, flag, manner string
	read                      func(cell, *time.Location) (value, bool)
}

var readings = []reading{
	{read: readBoolean},
	{point, comma, "--decimal point", "with a decimal point", pointNumbers.read},
	{comma, point, "--decimal comma", "with a decimal comma", commaNumbers.read},
	{dayFirst, monthFirst, "--dates dmy", "day first", func(c cell, zone *time.Location) (value, bool) { return readTime(c, zone, true) }},
	{monthFirst, dayFirst, "--dates mdy", "month first", func(c cell, zone *time.Location) (value, bool) { return readTime(c, zone, false) }},
}

func (r reading) fits(c cell) bool {
	_, ok := r.read(c, time.UTC)
	return ok
}

func readBoolean(c cell, _ *time.Location) (value, bool) {
	text := strings.TrimSpace(c.Text)
	if strings.EqualFold(text, "true") {
		return value{kind: row.Boolean, number: 1}, true
	}
	return value{kind: row.Boolean}, strings.EqualFold(text, "false")
}

// numberStyle captures a number's sign, whole part, fraction and exponent. It takes no leading zero or plus, which mark codes and phones.
type numberStyle struct{ *regexp.Regexp }

func newNumberStyle(decimal, thousands string) numberStyle {
	whole := `0|[1-9]\d*|[1-9]\d{0,2}(?:[` + thousands + `'’\x{a0}\x{202f}]\d{3})+|[1-9]\d{0,2}(?: \d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}`
	return numberStyle{regexp.MustCompile(`^([-−]?)(` + whole + `)?(?:[` + decimal + `](\d+))?([eE][-+]\d{1,3})?$`)}
}

var (
	pointNumbers, commaNumbers = newNumberStyle(".", ","), newNumberStyle(",", ".")

	withUnit = regexp.MustCompile(`^\s*(-?\p{Sc}\s?-?[\d.,]+|-?[\d.,]+[\s\x{a0}]?[%\p{Sc}]|\(\p{Sc}?[\d.,]+\)|\d[.,]\d+E\+\d\d)\s*$`)
)

func hasUnit(text string) bool { return withUnit.MatchString(text) }

func (s numberStyle) read(c cell, _ *time.Location) (value, bool) {
	if c.Typed {
		s = pointNumbers
	}
	parts := s.FindStringSubmatch(strings.TrimSpace(c.Text))
	if parts == nil || parts[2]+parts[3] == "" {
		return value{}, false
	}
	whole, fraction, exponent := strings.Map(keepDigit, parts[2]), parts[3], parts[4]
	// Three groups with spaces and no fraction are as likely a phone number.
	if fraction == "" && strings.Count(parts[2], " ") > 1 && len(whole) > 8 {
		return value{}, false
	}
	if _, err := netip.ParseAddr(parts[0]); err == nil {
		return value{}, false
	}
	number, err := strconv.ParseFloat("0"+whole+"."+fraction+exponent, 64)
	digits := strings.Trim(whole+fraction, "0")
	if err != nil {
		return value{}, false
	}
	// More digits are exact only where they are a floating-point number's own.
	exact := len(whole) <= exactDigits && number < 1e15 && (number != 0 || digits == "") &&
		(len(digits) <= exactDigits || strings.HasPrefix(strings.Map(keepDigit, strconv.FormatFloat(number, 'e', len(digits)-1, 64)), digits))
	v, sign := value{kind: row.Number, number: number}, ""
	if parts[1] != "" {
		v.number, sign = -number, "-"
	}
	switch {
	case !exact && (exponent != "" || strings.Trim(fraction, "0") == ""):
		return value{}, false
	case !exact:
		v.digits = sign + cmp.Or(whole, "0") + "." + fraction
	case fraction+exponent == "":
		v.kind = row.Integer
	}
	return v, true
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

// dateAndClock captures a date, a time of day, its fraction, AM or PM, and a zone.
var dateAndClock = regexp.MustCompile(`(?i)^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})` +
	`(?:(?:T|,? +)(\d\d?:\d\d(?::\d\d)?)(?:[.,](\d{1,9}))?[ \x{202f}]?([AP]M)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?$`)

var (
	plainDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2-Jan-2006", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "2-Jan-06"}
	// dottedDate is day first unless the column or --dates says otherwise.
	dottedDate = regexp.MustCompile(`^\s*\d\d?\.\d\d?\.`)
	// orderedDates are by whether the day is first.
	orderedDates = map[bool][]string{true: {"2/1/2006", "2-1-2006", "2.1.2006", "2/1/06"}, false: {"1/2/2006", "1-2-2006", "1.2.2006", "1/2/06"}}
)

func parseFirst(text string, zone *time.Location, layouts ...string) (t time.Time, layout string) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, layout
		}
	}
	return t, ""
}

func readTime(c cell, zone *time.Location, dayIsFirst bool) (v value, ok bool) {
	parts := dateAndClock.FindStringSubmatch(strings.TrimSpace(c.Text))
	if parts == nil {
		return v, false
	}
	clock, fraction, half, offset := parts[2], strings.TrimRight(parts[3], "0"), strings.ToUpper(parts[4]), strings.ToUpper(parts[5])
	day, layout := parseFirst(parts[1], time.UTC, plainDates...)
	if layout == "" {
		day, layout = parseFirst(parts[1], time.UTC, orderedDates[dayIsFirst]...)
	}
	if layout == "" || len(fraction) > 6 || (parts[3] != "" && strings.Count(clock, ":") < 2) {
		return v, false
	}
	if !strings.Contains(layout, "2006") {
		v.assumed = assumedCentury
	}
	if clock == "" {
		v.kind, v.time = row.Date, parse.FromWall(day, zone)
		return v, true
	}
	of, layout := parseFirst(clock+half, time.UTC, "15:04:05", "15:04", "3:04:05PM", "3:04PM")
	if layout == "" {
		return v, false
	}
	switch offset {
	case "":
		v.assumed |= assumedZone
	case "Z", "UTC", "GMT":
		zone = time.UTC
	default:
		shifted, layout := parseFirst(offset, time.UTC, "-07:00", "-0700", "-07")
		zone = shifted.Location()
		if layout == "" {
			return v, false
		}
	}
	nanos, _ := strconv.Atoi((fraction + "000000000")[:9])
	v.time = parse.FromWall(time.Date(day.Year(), day.Month(), day.Day(), of.Hour(), of.Minute(), of.Second(), nanos, time.UTC), zone)
	v.kind = []row.Type{row.Time, row.TimeMillis, row.TimeMicros}[(len(fraction)+2)/3]
	return v, true
}
