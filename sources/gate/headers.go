package gate

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// advertised is what a reply's headers say of the server's limit. resets is on the local clock, and limit is 0 if unsaid.
type advertised struct {
	known            bool
	limit, remaining int64
	resets           time.Time
}

var (
	leadingNumber = regexp.MustCompile(`^\s*(\d{1,18}(?:\.\d+)?)\s*(?:[,;]|$)`)
	// The drafts of the standard put all into one header, under long names or letters.
	limitItem     = regexp.MustCompile(`\b(?:limit|q)=(\d{1,18})`)
	remainingItem = regexp.MustCompile(`\b(?:remaining|r)=(\d{1,18})`)
	resetItem     = regexp.MustCompile(`\b(?:reset|t)=(\d{1,18})`)
)

// tightestPolicy is what the RateLimit and RateLimit-Policy headers say, of only the one with the fewest calls left if they name several.
func tightestPolicy(h http.Header) string {
	states, policies := strings.Join(h.Values("RateLimit"), ","), strings.Join(h.Values("RateLimit-Policy"), ",")
	tightest, least := "", math.Inf(1)
	for state := range strings.SplitSeq(states, ",") {
		if found := remainingItem.FindStringSubmatch(state); found != nil && strings.Contains(state, ";") {
			if left, _ := numberIn(found[1]); left < least {
				tightest, least = strings.TrimSpace(state), left
			}
		}
	}
	if tightest == "" {
		return states + " " + policies
	}
	name, _, _ := strings.Cut(tightest, ";")
	return tightest + " " + policies[max(strings.Index(policies, name+";"), 0):]
}

func limitHeader(h http.Header, name string, item *regexp.Regexp) string {
	if found := item.FindStringSubmatch(tightestPolicy(h)); found != nil {
		return found[1]
	}
	return cmp.Or(h.Get("RateLimit-"+name), h.Get("X-RateLimit-"+name), h.Get("X-Rate-Limit-"+name))
}

func numberIn(text string) (n float64, found bool) {
	if parts := leadingNumber.FindStringSubmatch(text); parts != nil {
		n, _ = strconv.ParseFloat(parts[1], 64)
		return n, true
	}
	return 0, false
}

func (g *Gate) advertisedIn(h http.Header) (said advertised) {
	if g.allowance == nil {
		return said
	}
	remaining, known := numberIn(limitHeader(h, "Remaining", remainingItem))
	if !known {
		return said
	}
	limit, _ := numberIn(limitHeader(h, "Limit", limitItem))
	now := g.clock.Now()
	// Whole seconds may have been rounded down, and no allowance lasts longer than a month.
	const rounding, longest = time.Second, 31 * 24 * time.Hour
	wait := min(max(g.resetIn(limitHeader(h, "Reset", resetItem)), 0), longest) + rounding
	return advertised{known: true, limit: int64(limit), remaining: int64(remaining), resets: now.Add(wait)}
}

// resetIn reads seconds from now, epoch seconds or milliseconds, a duration or a date.
func (g *Gate) resetIn(text string) time.Duration {
	const firstEpochSecond, firstEpochMilli = 1e9, 1e12
	n, isNumber := numberIn(text)
	switch {
	case isNumber && n >= firstEpochMilli:
		return time.UnixMilli(int64(n)).Sub(g.Now())
	case isNumber && n >= firstEpochSecond:
		return time.UnixMilli(int64(n * 1000)).Sub(g.Now())
	case isNumber:
		return time.Duration(n * float64(time.Second))
	}
	if at, err := http.ParseTime(text); err == nil {
		return at.Sub(g.Now())
	} else if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at.Sub(g.Now())
	}
	wait, _ := time.ParseDuration(text)
	return wait
}

// conventionalRefusal is nil unless the gate follows conventions. The allowance waits for a reset that the headers name.
func (g *Gate) conventionalRefusal(r *Reply) *Refusal {
	if g.allowance == nil {
		return nil
	}
	said, hold := g.advertisedIn(r.Header), g.retryAfter(r.Header)
	refusal := &Refusal{Reason: fmt.Sprintf("%s refused a call (HTTP %d)", g.vendor, r.StatusCode), Hold: hold, unsure: r.StatusCode == http.StatusServiceUnavailable && hold == 0}
	if r.StatusCode == http.StatusServiceUnavailable || (r.StatusCode == http.StatusForbidden && (hold > 0 || (said.known && said.remaining == 0))) {
		return refusal
	}
	return nil
}
