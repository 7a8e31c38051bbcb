package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/currency"
)

// cellFormat is what Excel's way of showing a number says about its meaning.
type cellFormat struct {
	date, clock bool
	// elapsed is for durations, as in [h]:mm, and minutes for a clock without hours, as in mm:ss.
	elapsed, minutes bool
	currency         string
	// mask is for codes such as 00000 or 000-00-0000, whose zeros are part of the value.
	mask string
}

var (
	decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm`)
	elapsed    = regexp.MustCompile(`\[(h+|m+|s+)]`)
	// currencyMark captures what is in [$€-407], in quotes, or bare. Other brackets and padding show nothing.
	currencyMark = regexp.MustCompile(`\[\$([^]-]*)[^]]*]|\[[^]]*]|[_*].|"([^"]*)"|(\p{Sc}|[A-Z]{3})`)
	// currencySigns make one currency of a code and its sign.
	currencySigns = map[string]string{"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
	codeMask      = regexp.MustCompile(`^0[-0 ]*0$`)
)

// formatOf takes a format's id and, unless it is built in, its code.
func formatOf(id, code string) cellFormat {
	if code == "" {
		n, _ := strconv.Atoi(id)
		if (n >= 5 && n <= 8) || n == 42 || n == 44 {
			return cellFormat{currency: "$"}
		}
		clock := (n >= 18 && n <= 21) || slices.Contains([]int{32, 33, 45, 46, 47}, n)
		return cellFormat{clock: clock || n == 22, elapsed: n == 46, minutes: n == 45 || n == 47, date: !clock && ((n >= 14 && n <= 22) || (n >= 27 && n <= 36) || (n >= 50 && n <= 58))}
	}
	code, _, _ = strings.Cut(code, ";")
	sign := currencyOf(code)
	code = strings.ToLower(code)
	if mask := strings.NewReplacer(`\`, "", `"`, "").Replace(code); codeMask.MatchString(mask) {
		return cellFormat{mask: mask}
	}
	letters := decoration.ReplaceAllString(code, "")
	clock := strings.ContainsAny(letters, "hs") || elapsed.MatchString(code)
	date := strings.ContainsAny(letters, "yd") || (!clock && strings.Contains(letters, "m"))
	if !date && !clock {
		return cellFormat{currency: sign}
	}
	return cellFormat{date: date, clock: clock, elapsed: elapsed.MatchString(code), minutes: !date && !strings.Contains(letters, "h")}
}

func currencyOf(code string) string {
	for _, found := range currencyMark.FindAllStringSubmatch(strings.ReplaceAll(code, `\`, ""), -1) {
		mark := strings.TrimSpace(found[1] + found[2] + found[3])
		_, err := currency.ParseISO(mark)
		isCode := err == nil && mark == strings.ToUpper(mark)
		if found[1] != "" || isCode || strings.ContainsFunc(mark, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) {
			return cmp.Or(currencySigns[mark], mark)
		}
	}
	return ""
}

const dayMillis, lastDay = 24 * 60 * 60 * 1000, 2957003

func (f cellFormat) cellOf(stored string, from1904 bool) (cell, error) {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return cell{}, fmt.Errorf("a cell has %s for a number", quote(stored))
	}
	if days := math.Abs(number); (f.elapsed && days <= lastDay) || (f.minutes && days <= 366) {
		millis := int64(math.Round(days * dayMillis))
		text := strconv.FormatInt(millis/time.Hour.Milliseconds(), 10) + time.UnixMilli(millis).UTC().Format(":04:05.999")
		if number < 0 && millis > 0 {
			text = "-" + text
		}
		return cell{Text: text, Typed: true, Duration: true}, nil
	}
	return cell{Text: f.spell(stored, number, from1904), Typed: true, Currency: f.currency}, nil
}

// unixDay is Excel's number for 1 January 1970.
const unixDay = 25569

// spellDate goes through RFC 3339, which package time writes several times faster than other layouts.
func spellDate(at time.Time, withClock bool) string {
	var room [len(time.RFC3339Nano)]byte
	text := at.AppendFormat(room[:0], time.RFC3339Nano)
	gap := bytes.IndexByte(text, 'T')
	if !withClock {
		return string(text[:gap])
	}
	text[gap] = ' '
	return string(text[:len(text)-len("Z")])
}

// spell gives a stored number in full, however the format rounds it.
func (f cellFormat) spell(stored string, number float64, from1904 bool) string {
	if (f.date || f.clock) && number >= 0 && number <= lastDay+1462 {
		millis := int64(math.Round(number * dayMillis))
		days, clock := int(millis/dayMillis), time.UnixMilli(millis%dayMillis).UTC()
		// More than a year under a format for the time of day is a date that it does not show.
		if isDate := f.date || days > 366; !isDate || (days == 0 && !from1904) {
			return fmt.Sprintf("%02d%s", days*24+clock.Hour(), clock.Format(":04:05.999"))
		}
		if from1904 {
			days += 1462
		} else if days < 60 {
			days++ // Excel counts a 29 February 1900.
		}
		return spellDate(time.UnixMilli(int64(days-unixDay)*dayMillis+millis%dayMillis).UTC(), f.clock || millis%dayMillis != 0)
	}
	text := stored
	if strings.ContainsAny(stored, ".eE+") {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if places := strings.Count(f.mask, "0"); len(text) <= places && strings.Map(keepDigit, text) == text {
		digits, masked := strings.Repeat("0", places-len(text))+text, []byte(f.mask)
		for i := range masked {
			if masked[i] == '0' {
				masked[i], digits = digits[0], digits[1:]
			}
		}
		return string(masked)
	}
	return text
}
