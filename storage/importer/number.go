package importer

import (
	"bytes"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// exactDigits is how many digits any floating-point number keeps. A longer whole number is an id.
const exactDigits = 15

// ornaments are what stands around a number's digits.
type ornaments struct {
	symbol, code           string
	minus, plus            int
	open, closed           bool
	percent, credit, debit bool
}

// scanUsualNumber is a short cut through scanNumber for 12, -12.5%, $1,234.50 and 1.234,50 €.
func (r *reading) scanUsualNumber(text string, typed bool) bool {
	body, minus := strings.CutPrefix(text, "-")
	body, unit := cutUsualUnit(body)
	// first and last are where separators are. All but the last are alike, and stand between thousands.
	n, first, last, separators := int64(0), 0, 0, 0
	for i := range len(body) {
		switch b := body[i]; {
		case isDigit(b):
			n = n*10 + int64(b-'0')
		case (b != '.' && b != ',') || i == 0 || i == len(body)-1:
			return false
		case separators == 0:
			first, last, separators = i, i, 1
		case i != last+4 || body[last] != body[first] || first > 3 || body[0] == '0':
			return false
		default:
			last, separators = i, separators+1
		}
	}
	places, shift := len(body)-1-last, 2*oneIf(unit == "%")
	// The last separator can be the decimal mark, or stand between thousands too, or both.
	divides := separators == 1 || (separators > 1 && body[last] != body[first])
	groups := separators == 0 || (places == 3 && first <= 3 && body[0] != '0' && body[last] == body[first])
	if body == "" || len(body)-separators > exactDigits || (body[0] == '0' && len(body) > 1 && first != 1) ||
		(!divides && !groups) || (separators > 1 && isPhoneOrHost(body, separators)) || (typed && body[last] == ',') || (typed && separators > 1) {
		return false
	}
	if n != 0 {
		r.marks, n = when(unit == "", bare)|unbooked|when(minus, negative), n*int64(1-2*oneIf(minus))
	}
	r.category, r.unit = numeric, unit
	for way := range r.ways {
		switch w, isMark := &r.ways[way], body[last] == ".,"[way*oneIf(!typed)]; {
		case isMark && divides:
			w.fits, w.precision, w.number = true, fractional, float64(n)/math.Pow10(places+shift)
		case !isMark && groups && shift > 0:
			w.fits, w.precision, w.number = true, fractional, float64(n)/100
		case !isMark && groups:
			w.fits, w.number = true, float64(n)
		}
	}
	return true
}

func cutUsualUnit(text string) (body, unit string) {
	switch {
	case text == "" || (isDigit(text[0]) && isDigit(text[len(text)-1])):
	case text[0] == '$':
		return text[1:], "$"
	case text[len(text)-1] == '%':
		return text[:len(text)-1], "%"
	case strings.HasPrefix(text, "£"):
		return text[len("£"):], "GBP"
	case strings.HasPrefix(text, "€"):
		return text[len("€"):], "EUR"
	case strings.HasSuffix(text, " €"):
		return text[:len(text)-len(" €")], "EUR"
	}
	return text, ""
}

// scanNumber takes no leading zero, and a plus only where it cannot start a phone number.
func (r *reading) scanNumber(text string, typed bool) bool {
	s, o := scanner{text}, ornaments{}
	o.scan(&s, true)
	touching := len(s.rest) < len(text) && text[len(text)-len(s.rest)-1]-'A' < 26
	body, separators := s.figures()
	if body == "" {
		// The accounting format shows 0 as a dash.
		if s.done() && o.minus == 1 && o.symbol+o.code != "" && !o.percent && !o.open && !touching {
			r.is(numeric, meaning{})
			r.unit = o.unit()
		}
		return r.category == numeric
	}
	exponent := s.exponent()
	o.scan(&s, false)
	signs := o.minus + o.plus + oneIf(o.open) + oneIf(o.credit) + oneIf(o.debit)
	unit := o.unit()
	switch {
	case !s.done():
		if o.symbol != "" && s.takeWord("k", "m", "b", "bn", "mm") {
			r.marks |= shortened
		}
		return false
	case signs > 1, o.open != o.closed, o.percent && o.symbol+o.code != "":
		return false
	case o.code != "" && o.symbol == "" && separators == 0 && (touching || text[0] != '-' && o.minus > 0):
		return false // CAD101 and AUD-12 are names.
	case o.code == "PHP" && len(body) < len("1.00"), unit == "" && isPhoneOrHost(body, separators):
		return false
	}
	shift := 2 * oneIf(o.percent)
	ways := [2]meaning{decimal(body, '.', exponent, shift)}
	if ways[1] = ways[0]; separators > 0 && !typed {
		ways[1] = decimal(body, ',', exponent, shift)
	}
	if !ways[0].fits && !ways[1].fits {
		if exponent != "" {
			r.marks |= shortened
		}
		return false
	}
	var seen marks
	if o.plus > 0 && unit == "" && !strings.ContainsAny(body[max(len(body)-len(".00"), 0):], ".,") {
		if len(body) > len("999999") && !strings.Contains(body, ",") {
			return false
		}
		seen |= plusWhole
	}
	if ways[0].number != 0 || ways[1].number != 0 {
		seen |= when(unit == "", bare) | when(!o.credit && !o.debit, unbooked)
		if o.minus > 0 || o.open || o.debit {
			seen |= negative
			ways[0].negate()
			ways[1].negate()
		}
	}
	seen |= when(o.open, bracketed) | when(o.open && len(text) == len("(415)") && separators == 0 && unit == "", codeLike)
	// (1), 2- and 4 Dr are footnotes, grades and cars.
	seen |= when(len(body) == 1 && unit == "" && !isDigit(text[len(text)-1]), codeLike)
	r.category, r.ways, r.unit, r.marks = numeric, ways, unit, seen|when(o.credit, credit)|when(o.debit, debit)
	return true
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func when(b bool, m marks) marks { return marks(oneIf(b)) * m }

func (m *meaning) negate() {
	m.number = -m.number
	if m.digits != "" {
		m.digits = "-" + m.digits
	}
}

func isPhoneOrHost(body string, separators int) bool {
	if separators < 2 {
		return false
	}
	if strings.Count(body, ".") == 3 && strings.Count(body, ",") == 0 {
		_, err := netip.ParseAddr(body)
		return err == nil
	}
	return strings.Count(body, " ") == separators && len(body)-separators > 8
}

// scan takes the ornaments before the digits, or those after them.
func (o *ornaments) scan(s *scanner, before bool) {
	for s.spaces(); !s.done() && !s.atDigit(); s.spaces() {
		switch {
		case s.takeMinus():
			o.minus++
		case s.take("+"):
			o.plus++
		case before && !o.open && s.take("("):
			o.open = true
		case !before && !o.closed && s.take(")"):
			o.closed = true
		case !o.percent && (s.take("%") || s.take("％")):
			o.percent = true
		case !o.scanCurrency(s, before):
			return
		}
	}
}

func (o *ornaments) scanCurrency(s *scanner, before bool) bool {
	ahead := *s
	word := ahead.word()
	switch next, size := utf8.DecodeRuneInString(ahead.rest); {
	case o.symbol == "" && unicode.Is(unicode.Sc, next) && (word == "" || isCountry(word)):
		o.symbol, ahead.rest = s.rest[:len(word)+size], ahead.rest[size:]
	case o.code == "" && isCurrencyCode(word):
		o.code = word
	case o.symbol == "" && isCurrencyWord(word):
		o.symbol = word
		ahead.take(".")
	case !before && !o.credit && strings.EqualFold(word, "cr"):
		o.credit = true
	case !before && !o.debit && strings.EqualFold(word, "dr"):
		o.debit = true
	default:
		return false
	}
	*s = ahead
	return true
}

// unit has one name for the spellings that can only be the same currency.
func (o *ornaments) unit() string {
	switch {
	case o.percent:
		return "%"
	case o.code != "":
		return o.code
	}
	switch o.symbol {
	case "€":
		return "EUR"
	case "£":
		return "GBP"
	case "US$":
		return "USD"
	case "R$":
		return "BRL"
	case "₹":
		return "INR"
	case "￥":
		return "¥"
	}
	return o.symbol
}

func isCountry(word string) bool {
	switch word {
	case "US", "R", "A", "AU", "C", "CA", "NZ", "HK", "S", "SG", "MX", "Mex", "NT", "AR", "CL", "CO", "COL", "RD", "CN", "JP", "E":
		return true
	}
	return isCurrencyCode(word)
}

// isCurrencyCode leaves out the codes that are more often words, as in TOP 10.
func isCurrencyCode(word string) bool {
	switch word {
	case "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "RMB", "HKD", "SGD", "INR", "KRW", "TWD", "THB", "IDR", "MYR", "PHP", "VND",
		"SEK", "NOK", "DKK", "ISK", "PLN", "CZK", "HUF", "RON", "BGN", "RSD", "UAH", "RUB", "TRY", "ILS", "AED", "SAR", "QAR", "KWD", "BHD", "OMR", "JOD",
		"BRL", "MXN", "ARS", "CLP", "COP", "PEN", "UYU", "CRC", "ZAR", "NGN", "KES", "GHS", "EGP", "MAD", "TND", "PKR", "BDT", "LKR", "KZT":
		return true
	}
	return false
}

func isCurrencyWord(word string) bool {
	switch word {
	case "kr", "Kr", "zł", "Kč", "Ft", "Fr", "SFr", "Rs", "Rp", "lei", "TL", "руб", "грн", "円", "元", "원":
		return true
	}
	return false
}

// figures takes digits and the separators between them.
func (s *scanner) figures() (body string, separators int) {
	end := 0
	for end < len(s.rest) {
		if isDigit(s.rest[end]) {
			end++
			continue
		}
		r, size := utf8.DecodeRuneInString(s.rest[end:])
		separates := r == '.' || r == ',' || (end > 0 && (r == '\'' || r == '’' || r == ' ' || r == '\u00a0' || r == '\u2009' || r == '\u202f'))
		if !separates || end+size == len(s.rest) || !isDigit(s.rest[end+size]) {
			break
		}
		end, separators = end+size, separators+1
	}
	body, s.rest = s.rest[:end], s.rest[end:]
	return body, separators
}

// exponent needs its sign, since 12E3 is a code.
func (s *scanner) exponent() string {
	ahead := *s
	if (ahead.take("e") || ahead.take("E")) && (ahead.take("-") || ahead.take("+")) {
		if _, n := ahead.digits(); n > 0 && n <= 3 {
			exponent := s.rest[1 : 2+n]
			*s = ahead
			return exponent
		}
	}
	return ""
}

// wellGrouped is true of 1234567, 1,234,567 and India's 12,34,567.
func wellGrouped(integer string) bool {
	s := scanner{integer}
	_, first := s.digits()
	if len(integer) > 1 && integer[0] == '0' {
		return false
	} else if s.done() {
		return true
	}
	_, size := utf8.DecodeRuneInString(s.rest)
	separator, western, indian := s.rest[:size], first <= 3, first <= 2 && s.rest[0] == ','
	for s.take(separator) {
		_, n := s.digits()
		western, indian = western && n == 3, indian && n == 2+oneIf(s.done())
	}
	return first > 0 && s.done() && (western || indian)
}

// decimal reads figures with the given decimal mark, and moves that mark to the left by shift.
func decimal(body string, mark byte, exponent string, shift int) meaning {
	integer, fraction := body, ""
	if at := strings.IndexByte(body, mark); at >= 0 {
		integer, fraction = body[:at], body[at+1:]
	}
	s := scanner{fraction}
	if s.digits(); !s.done() || !wellGrouped(integer) {
		return meaning{}
	}
	var room [48]byte
	digits, n := room[:0], int64(0)
	for i := range len(body) {
		if isDigit(body[i]) {
			digits, n = append(digits, body[i]), n*10+int64(body[i]-'0')
		}
	}
	m, places := meaning{fits: true}, len(fraction)+shift
	if places > 0 || exponent != "" {
		m.precision = fractional
	}
	if len(digits) <= exactDigits && exponent == "" {
		// Both are exact as floats, so one division rounds right.
		m.number = float64(n) / math.Pow10(places)
		return m
	}
	power := 0
	if exponent != "" {
		power, _ = strconv.Atoi(exponent)
	}
	number, err := strconv.ParseFloat(string(strconv.AppendInt(append(digits, 'e'), int64(power-places), 10)), 64)
	significant := bytes.Trim(digits, "0")
	m.number = number
	switch {
	case err != nil:
		return meaning{}
	case number < 1e15 && (number != 0 || len(significant) == 0) && holds(number, significant):
		return m
	case exponent != "" || strings.Trim(fraction, "0") == "":
		return meaning{}
	}
	padded := strings.Repeat("0", max(0, places+1-len(digits))) + string(digits)
	m.digits = padded[:len(padded)-places] + "." + padded[len(padded)-places:]
	return m
}

// holds is true of more than exactDigits only where they are the floating-point number's own.
func holds(number float64, digits []byte) bool {
	if len(digits) <= exactDigits {
		return true
	}
	var room [48]byte
	own := strconv.AppendFloat(room[:0], number, 'e', len(digits)-1, 64)
	return own[0] == digits[0] && bytes.HasPrefix(own[2:], digits[1:])
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
