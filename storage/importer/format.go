package importer

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cellFormat is what Excel's way of showing a number says about its meaning.
type cellFormat struct {
	date, clock bool
	// elapsed is for durations, as in [h]:mm.
	elapsed bool
	// mask is for codes such as 00000 or 000-00-0000, whose zeros are part of the value.
	mask string
}

var (
	decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm`)
	elapsed    = regexp.MustCompile(`\[(h+|m+|s+)]`)
	codeMask   = regexp.MustCompile(`^0[-0 ]*0$`)
)

// formatOf takes a format's id and, unless it is built in, its code.
func formatOf(id, code string) cellFormat {
	if code == "" {
		n, _ := strconv.Atoi(id)
		clock := (n >= 18 && n <= 21) || slices.Contains([]int{32, 33, 45, 46, 47}, n)
		return cellFormat{clock: clock || n == 22, elapsed: n == 46, date: !clock && ((n >= 14 && n <= 22) || (n >= 27 && n <= 36) || (n >= 50 && n <= 58))}
	}
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	if mask := strings.NewReplacer(`\`, "", `"`, "").Replace(code); codeMask.MatchString(mask) {
		return cellFormat{mask: mask}
	}
	letters := decoration.ReplaceAllString(code, "")
	clock := strings.ContainsAny(letters, "hs") || elapsed.MatchString(code)
	return cellFormat{clock: clock, elapsed: elapsed.MatchString(code), date: strings.ContainsAny(letters, "yd") || (!clock && strings.Contains(letters, "m"))}
}

// spell gives a stored number in full, however the format rounds it.
func (f cellFormat) spell(stored string, from1904 bool) (string, error) {
	const dayMillis, lastDay = 24 * 60 * 60 * 1000, 2957003
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return "", fmt.Errorf("a cell has %s for a number", quote(stored))
	}
	if (f.date || f.clock) && number >= 0 && number <= lastDay+1462 {
		millis := int64(math.Round(number * dayMillis))
		days, clock := int(millis/dayMillis), time.UnixMilli(millis%dayMillis).UTC()
		// More than a year under a format for the time of day is a date that it does not show.
		if isDate := f.date || (!f.elapsed && days > 366); !isDate || (days == 0 && !from1904) {
			return fmt.Sprintf("%02d%s", days*24+clock.Hour(), clock.Format(":04:05.999")), nil
		}
		if from1904 {
			days += 1462
		} else if days < 60 {
			days++ // Excel counts a 29 February 1900.
		}
		date := time.Date(1899, time.December, 30+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		if !f.clock && millis%dayMillis == 0 {
			return date, nil
		}
		return date + clock.Format(" 15:04:05.999"), nil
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
		return string(masked), nil
	}
	return text, nil
}
