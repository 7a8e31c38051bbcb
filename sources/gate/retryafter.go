package gate

import (
	"net/http"
	"net/mail"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestWait bounds what a server can ask for: no allowance lasts longer than a month.
const longestWait = 31 * 24 * time.Hour

var (
	leadingNumber = regexp.MustCompile(`^\s*(\d{1,19}(?:\.\d+)?)\s*(?:[,;]|$)`)
	spelledUnit   = regexp.MustCompile(`(?i)\s*(?:(m)illi(s)econd|(s)ec(?:ond)?|(m)in(?:ute)?|(h)our)s?\s*`)
	// A header's or a member's name may end in its unit.
	retryHeader = regexp.MustCompile(`(?i)(?:^|-)retry-?(?:after|in)(?:-(ms|millis\w*)|-sec\w*)?$`)
	retryMember = regexp.MustCompile(`(?i)"retry[_-]?(?:after|in|delay)(?:[_-]?(ms|millis\w*)|[_-]?sec\w*)?"\s*:\s*(?:"([^"]+)"|([\d.]+))`)
)

func numberIn(text string) (n float64, found bool) {
	if parts := leadingNumber.FindStringSubmatch(text); parts != nil {
		n, _ = strconv.ParseFloat(parts[1], 64)
		return n, true
	}
	return 0, false
}

// waitIn reads a number of units from now, an epoch time, a duration or a date. now is the server's time.
func waitIn(text string, unit time.Duration, now time.Time) (wait time.Duration, understood bool) {
	const firstEpochSecond = 1e9
	text = strings.Trim(text, `" `)
	seconds, understood := numberIn(text)
	if understood && seconds >= firstEpochSecond {
		for seconds >= 1000*firstEpochSecond {
			seconds /= 1000
		}
		seconds -= float64(now.UnixMilli()) / 1000
	} else if understood {
		seconds *= unit.Seconds()
	} else if at, isDate := dateIn(text); isDate {
		seconds, understood = at.Sub(now).Seconds(), true
	} else if length, err := time.ParseDuration(strings.TrimPrefix(strings.ToLower(spelledUnit.ReplaceAllString(text, "$1$2$3$4$5")), "pt")); err == nil {
		seconds, understood = length.Seconds(), true
	}
	return time.Duration(min(max(seconds, 0), longestWait.Seconds()) * float64(time.Second)).Round(time.Millisecond), understood
}

// dateIn takes a time without a zone for UTC.
func dateIn(text string) (time.Time, bool) {
	if at, err := http.ParseTime(text); err == nil {
		return at, true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC"} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", strings.Count(text[:min(len(text), len(time.DateOnly)+1)], " "))); err == nil {
			return at, true
		}
	}
	at, err := mail.ParseDate(text)
	return at, err == nil
}

// retryAfter is the longest wait that the headers ask for or, if they are silent, that the body does.
func retryAfter(h http.Header, body []byte, now time.Time) (longest time.Duration, told bool) {
	note := func(text, milliseconds string) {
		unit := time.Second
		if milliseconds != "" {
			unit = time.Millisecond
		}
		if wait, understood := waitIn(text, unit, now); understood {
			longest, told = max(longest, wait), true
		}
	}
	for name, values := range h {
		if found := retryHeader.FindStringSubmatch(name); found != nil {
			for _, value := range values {
				note(value, found[1])
			}
		}
	}
	if found := retryMember.FindStringSubmatch(string(body)); found != nil && !told {
		note(found[2]+found[3], found[1])
	}
	return longest, told
}
