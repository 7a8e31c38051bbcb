package row

import (
	"bytes"
	"time"
)

// These are the fast paths of conversion. Each takes only the commonest
// spelling, and tests hold it to the standard library's answer.

// shortDigits reads an integer that is too short to overflow.
func shortDigits(text []byte) (n int64, plain bool) {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > 18 {
		return 0, false
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	if len(digits) < len(text) {
		n = -n
	}
	return n, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// shortDecimal reads up to 15 digits. They and their power of ten are exact as floats, so one division rounds right.
func shortDecimal(text []byte) (f float64, plain bool) {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) >= len(powersOfTen) {
		return 0, false
	}
	var n int64
	decimals := 0
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == '.' && decimals == 0 && i < len(digits)-1:
			decimals = len(digits) - 1 - i
		default:
			return 0, false
		}
	}
	f = float64(n) / powersOfTen[decimals]
	if len(digits) < len(text) {
		f = -f
	}
	return f, true
}

// pair reads two digits, or gives a number too large for any part of a time.
func pair(text []byte, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}

var monthLengths = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// startsWithDate needs ten bytes.
func startsWithDate(text []byte) bool {
	century, year, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	if century > 99 || year > 99 || month > 12 || day < 1 || day > monthLengths[month] || text[4] != '-' || text[7] != '-' {
		return false
	}
	return month != 2 || day < 29 || (year%4 == 0 && (year != 0 || century%4 == 0))
}

func isStoredTime(text []byte) bool {
	return len(text) == len(SecondsLayout) && startsWithDate(text) && text[10] == 'T' && text[13] == ':' && text[16] == ':' && text[19] == 'Z' &&
		pair(text, 11) < 24 && pair(text, 14) < 60 && pair(text, 17) < 60
}

// appendTime writes t in the stored layout of the given width.
func appendTime(buf []byte, t time.Time, width int) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	micros, start := t.Nanosecond()/1000, len(buf)
	buf = append(buf, MicrosLayout...)
	text := (*[len(MicrosLayout)]byte)(buf[start:])
	put := func(at, n int) { text[at], text[at+1] = byte('0'+uint(n)/10), byte('0'+uint(n)%10) }
	put(0, year/100)
	put(2, year%100)
	put(5, int(month))
	put(8, day)
	put(11, hour)
	put(14, minute)
	put(17, second)
	put(20, micros/10_000)
	put(22, micros/100%100)
	put(24, micros%100)
	return append(buf[:start+max(width, len(SecondsLayout))-1], 'Z')
}
