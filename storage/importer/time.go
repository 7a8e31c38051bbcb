package importer

import (
	"math"
	"strings"
	"time"
)

const hourSeconds, daySeconds = 60 * 60, 24 * 60 * 60

// calendarDay is a date as it is written. Where it is open, its day and month may be the other way round.
type calendarDay struct {
	year, month, day int
	open             bool
	marks            marks
}

// clock is h:mm:ss.fraction as it is written.
type clock struct {
	hour, minute, second, nanos int
	marks                       marks
}

func (c clock) seconds() int { return c.hour*hourSeconds + c.minute*60 + c.second }

// scanISOTime is a short cut through scanTime for 2024-01-02, alone or with 15:04:05 and perhaps Z.
func (r *reading) scanISOTime(text string) bool {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return false
	}
	valid := true
	pair := func(at int) int {
		valid = valid && isDigit(text[at]) && isDigit(text[at+1])
		return int(text[at]-'0')*10 + int(text[at+1]-'0')
	}
	var c clock
	fineness := whole
	if len(text) > len(time.DateOnly) {
		if len(strings.TrimSuffix(text, "Z")) != len(time.DateTime) || (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':' {
			return false
		}
		c, fineness = clock{hour: pair(11), minute: pair(14), second: pair(17)}, fractional
	}
	m := instant(pair(0)*100+pair(2), pair(5), pair(8), c, fineness)
	if !valid || !m.fits || c.hour > 23 || c.minute > 59 || c.second > 59 {
		return false
	}
	r.is(moment, m)
	r.marks = when(len(text) == len(time.DateTime), local)
	return true
}

// scanNumericTime is a short cut through scanTime for 1/2/2024 and 1.2.2024, alone or with a clock and no zone.
func (r *reading) scanNumericTime(text string) bool {
	if len(text) < len("1/2/2006") {
		return false
	}
	separator := text[1+oneIf(isDigit(text[1]))]
	if separator != '/' && separator != '.' {
		return false
	}
	s := scanner{text}
	first, _ := s.digits()
	ok := s.takeByte(separator)
	second, width := s.digits()
	ok = ok && width <= 2 && s.takeByte(separator)
	year, width := s.digits()
	if !ok || width != 4 {
		return false
	}
	var c clock
	fineness := whole
	if s.take(" ") {
		c, ok = s.clock()
		fineness = fractional
	}
	if !ok || !s.done() || c.hour > 23 || c.nanos != 0 {
		return false
	}
	byDay, byMonth := instant(year, second, first, c, fineness), instant(year, first, second, c, fineness)
	if !byDay.fits && !byMonth.fits {
		return false
	}
	r.category, r.marks, r.ways[0], r.ways[1] = moment, when(separator == '/', slashed)|when(fineness > whole, local), byDay, byMonth
	return true
}

// scanTime reads a date, and perhaps a time of day and a zone.
func (r *reading) scanTime(text string) bool {
	if len(text) < len("1/2/06") {
		return false
	}
	s, t := scanner{text}, reading{category: moment}
	d, ok := s.date()
	if !ok {
		return false
	}
	var c clock
	var fineness precision
	if !s.done() {
		if !s.take("T") && !s.take(":") {
			s.gap()
			s.takeWord("at", "um", "à")
			s.spaces()
		}
		if c, ok = s.clock(); !ok || c.hour > 23 {
			return false
		}
		s.spaces()
		s.takeWord("Uhr")
		if d.year == 0 {
			d.year = s.lateYear()
		}
		if !t.scanZone(&s) {
			return false
		}
		if d.year == 0 {
			d.year = s.lateYear()
		}
		d.marks &^= codeLike
		fineness = fractional + precision(oneIf(c.nanos != 0)+oneIf(c.nanos%1e6 != 0))
	}
	t.ways[0] = instant(d.year, d.month, d.day, c, fineness)
	if t.ways[1] = t.ways[0]; d.open {
		t.ways[1] = instant(d.year, d.day, d.month, c, fineness)
	}
	if !s.done() || (!t.ways[0].fits && !t.ways[1].fits) {
		return false
	}
	t.marks, t.nanos = t.marks|d.marks, c.nanos
	*r = t
	return true
}

func instant(year, month, day int, c clock, p precision) meaning {
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return meaning{}
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return meaning{fits: day <= 28 || date.Day() == day, precision: p, number: float64(date.Unix() + int64(c.seconds()))}
}

// gap takes what stands between the parts of a date in words.
func (s *scanner) gap() {
	s.take(".")
	s.take(",")
	s.spaces()
	if s.take("-") || s.take("/") || (!s.atDigit() && s.takeWord("de", "of")) {
		s.spaces()
	}
}

// lateYear is that of "Mon Jan 2 15:04:05 UTC 2006".
func (s *scanner) lateYear() int {
	s.spaces()
	ahead := *s
	year, n := ahead.digits()
	if n != 4 {
		return 0
	}
	*s = ahead
	return year
}

var weekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (s *scanner) date() (d calendarDay, ok bool) {
	if !s.atDigit() && s.takeWord(weekdays...) {
		s.gap()
	}
	first, width := s.digits()
	if width == 0 {
		if d.month = monthOf(s.word()); d.month == 0 {
			return d, false
		}
		s.gap()
		d.day, width = s.digits()
		s.takeWord("st", "nd", "rd", "th")
		s.gap()
		yearIsLate := len(s.rest) > 2 && s.rest[2] == ':'
		return d, width <= 2 && (yearIsLate || d.scanYear(s))
	}
	if width == 3 || width > 4 {
		return d, false
	}
	if len(s.rest) > 1 && isDigit(s.rest[1]) && (s.rest[0] == '-' || s.rest[0] == '/' || s.rest[0] == '.') {
		return s.numericDate(first, width)
	}
	s.takeWord("st", "nd", "rd", "th", "er")
	s.gap()
	d.day, d.month = first, monthOf(s.word())
	s.gap()
	if width == 4 {
		d.year = first
		d.day, width = s.digits()
		return d, d.month > 0 && width <= 2
	}
	return d, d.month > 0 && d.scanYear(s)
}

func (s *scanner) numericDate(first, firstWidth int) (d calendarDay, ok bool) {
	separator := s.rest[:1]
	s.take(separator)
	second, width := s.digits()
	if width > 2 || !s.take(separator) {
		return d, false
	}
	if firstWidth == 4 {
		day, width := s.digits()
		return calendarDay{year: first, month: second, day: day}, width <= 2
	}
	d = calendarDay{day: first, month: second, open: true, marks: when(separator != ".", slashed)}
	ok = d.scanYear(s)
	if d.marks&shortYear == 0 || separator == "/" {
		return d, ok
	}
	// 1.2.10 is a version, and 20-11-12 a bank's code.
	d.marks |= when(first > 9 && second > 9, codeLike)
	return d, ok && separator == "." && firstWidth == 2 && width == 2
}

func (d *calendarDay) scanYear(s *scanner) bool {
	var width int
	if d.year, width = s.digits(); width == 2 {
		d.year, d.marks = d.year+1900+100*oneIf(d.year < 69), d.marks|shortYear
	}
	return width == 2 || (width == 4 && d.year > 0)
}

// monthOf knows English, German, French, Spanish, Portuguese, Italian and Dutch. It gives 0 for any other word.
func monthOf(word string) int {
	var lower [len("septiembre")]byte
	if len(word) > len(lower) {
		return 0
	}
	for i := range len(word) {
		lower[i] = word[i] | byte(oneIf(word[i]-'A' < 26))*0x20
	}
	switch string(lower[:len(word)]) {
	case "jan", "january", "januar", "janv", "janvier", "ene", "enero", "janeiro", "gen", "gennaio", "januari":
		return 1
	case "feb", "february", "februar", "févr", "février", "febrero", "fev", "fevereiro", "febbraio", "februari":
		return 2
	case "mar", "march", "mär", "mrz", "märz", "mars", "marzo", "março", "mrt", "maart":
		return 3
	case "apr", "april", "avr", "avril", "abr", "abril", "aprile":
		return 4
	case "may", "mai", "mayo", "maio", "mag", "maggio", "mei":
		return 5
	case "jun", "june", "juni", "juin", "junio", "junho", "giu", "giugno":
		return 6
	case "jul", "july", "juli", "juil", "juillet", "julio", "julho", "lug", "luglio":
		return 7
	case "aug", "august", "août", "ago", "agosto", "augustus":
		return 8
	case "sep", "sept", "september", "septembre", "septiembre", "set", "setembro", "settembre":
		return 9
	case "oct", "october", "okt", "oktober", "octobre", "octubre", "out", "outubro", "ott", "ottobre":
		return 10
	case "nov", "november", "novembre", "noviembre", "novembro":
		return 11
	case "dec", "december", "dez", "dezember", "déc", "décembre", "dic", "diciembre", "dezembro", "dicembre":
		return 12
	}
	return 0
}

// clock takes any number of hours.
func (s *scanner) clock() (c clock, ok bool) {
	var width int
	if c.hour, width = s.digits(); width == 0 || width > 7 {
		return c, false
	}
	c.marks = when(width == 1, unpadded)
	if s.take(":") {
		if c.minute, width = s.digits(); width != 2 || c.minute > 59 {
			return c, false
		}
		if !s.take(":") {
			c.marks |= twoParts
		} else if c.second, width = s.digits(); width != 2 || c.second > 59 {
			return c, false
		} else {
			c.marks |= threeParts
		}
	}
	if c.marks&threeParts != 0 && (s.take(".") || s.take(",")) {
		if c.nanos, width = s.digits(); width == 0 || width > 9 {
			return c, false
		}
		c.nanos *= int(math.Pow10(9 - width))
	}
	ahead := *s
	ahead.spaces()
	if rest := ahead.rest; len(rest) > 1 && (rest[0]|0x20 == 'a' || rest[0]|0x20 == 'p') {
		if len(rest) > 3 && strings.EqualFold(rest[1:4], ".m.") {
			ahead.rest = rest[4:]
		} else if !ahead.takeWord("am", "pm") {
			return c, c.marks&(twoParts|threeParts) != 0
		}
		*s, ok = ahead, c.hour <= 12
		c.hour, c.marks = c.hour%12+12*oneIf(rest[0]|0x20 == 'p'), c.marks|halfDay
		return c, ok
	}
	return c, c.marks&(twoParts|threeParts) != 0
}

// scanSpan reads a duration or a time of day, in seconds.
func (r *reading) scanSpan(text string) bool {
	s := scanner{text}
	minus := s.takeMinus()
	c, ok := s.clock()
	if !ok || !s.done() || c.marks&(twoParts|threeParts) == 0 || (minus && c.marks&halfDay != 0) {
		return false
	}
	m := meaning{number: float64(c.seconds()), precision: precision(oneIf(c.nanos != 0))}
	if c.nanos != 0 {
		m.number = (m.number*1e9 + float64(c.nanos)) / 1e9
	}
	if minus {
		m.negate()
	}
	r.is(span, m)
	r.marks, r.nanos = c.marks|when(minus || c.seconds() > daySeconds, notOfDay)|when(c.hour >= 6, daytime), c.nanos
	if c.marks&(twoParts|halfDay) == twoParts {
		r.ways[0].number /= 60
	}
	return true
}
