package gate

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestGuess bounds the wait for a window whose end is not given, since it may be nearly over.
const longestGuess = time.Hour

// allowanceID tells allowances apart. Limits that differ are different allowances, even without a name.
type allowanceID struct {
	// resource is set where the server has an allowance for each part of its API.
	resource string
	// window is such as "daily", where a call counts against several.
	window string
	// stated is 0 if the headers give no limit.
	stated int64
}

// advertised is what a reply's headers say of one allowance.
type advertised struct {
	allowanceID
	remaining int64
	// wait is the time until the reset. Unless timed, it is a guess. If told, it is that of Retry-After.
	wait        time.Duration
	timed, told bool
}

// limitFields are the texts of one allowance's headers, by role.
type limitFields map[string]string

var (
	limitHeader = regexp.MustCompile(`^(?:x-)?(.*?)-?rate-?limit(?:-(.+))?$`)
	// roles are the words of a header's name that say what it holds. The others name its window.
	roles = map[string]string{
		"limit": "limit", "max": "limit", "total": "limit", "remaining": "remaining", "reset": "reset", "after": "after",
		"interval": "length", "window": "length", "period": "length", "used": "other", "policy": "other", "retry": "other",
		"resource": "resource", "bucket": "resource",
	}
	// The drafts of the standard put all into two headers, under long names or letters.
	itemRoles = map[string]string{"limit": "limit", "q": "limit", "remaining": "remaining", "r": "remaining", "reset": "reset", "t": "reset", "w": "length"}
	item      = regexp.MustCompile(`\b([a-z]+)=([\d.]+)`)
	// namedLengths are those of the windows that a header's name implies.
	namedLengths = map[string]string{"minute": "1m", "hour": "1h", "hourly": "1h", "day": "24h", "daily": "24h", "month": "720h"}
)

// limitsIn groups the headers by the allowance that they speak of.
func limitsIn(h http.Header) (byWindow map[string]limitFields, resource string) {
	byWindow = map[string]limitFields{}
	set := func(window, role, text string) {
		if byWindow[window] == nil {
			byWindow[window] = limitFields{}
		}
		byWindow[window][role] = cmp.Or(byWindow[window][role], text)
	}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		lower, text := strings.ToLower(name), strings.Join(h[name], ",")
		if !strings.Contains(lower, "limit") {
			continue
		}
		if used, limit, found := strings.Cut(text, "/"); found && strings.HasSuffix(lower, "call-limit") {
			spent, _ := numberIn(used)
			all, _ := numberIn(limit)
			set("", "limit", limit)
			set("", "remaining", strconv.Itoa(int(max(all-spent, 0))))
		} else if lower == "ratelimit" || lower == "ratelimit-policy" {
			for policy := range strings.SplitSeq(text, ",") {
				window, _, _ := strings.Cut(strings.TrimSpace(policy), ";")
				if _, isNumber := numberIn(window); isNumber || strings.Contains(window, "=") {
					window = ""
				}
				for _, found := range item.FindAllStringSubmatch(policy, -1) {
					set(strings.Trim(window, `"`), itemRoles[found[1]], found[2])
				}
			}
		} else if parts := limitHeader.FindStringSubmatch(lower); parts != nil {
			role, window, unit := "limit", []string{parts[1]}, ""
			for word := range strings.SplitSeq(parts[2], "-") {
				switch {
				case word == "ms" || word == "milliseconds":
					unit = "ms"
				case roles[word] == "" && word != "seconds":
					window = append(window, word)
				case role != "other":
					role = cmp.Or(roles[word], role)
				}
			}
			if role == "resource" {
				resource = text
			}
			key := strings.TrimSpace(strings.Join(window, " "))
			set(key, role, text)
			set(key, role+" unit", unit)
			set(key, "named length", namedLengths[window[len(window)-1]])
		}
	}
	return byWindow, resource
}

// wait reads the first of the roles that holds a time.
func (f limitFields) wait(now time.Time, roles ...string) (wait time.Duration, found bool) {
	for _, role := range roles {
		unit := time.Second
		if f[role+" unit"] != "" {
			unit = time.Millisecond
		}
		if wait, found = waitIn(f[role], unit, now); found {
			// Whole seconds may have been rounded down.
			if n, _ := numberIn(f[role]); unit == time.Second && n < 1e12 && !strings.Contains(f[role], ".") {
				wait += time.Second
			}
			return wait, true
		}
	}
	return 0, false
}

// advertisedIn lists the allowances that a call has drawn on. now is the server's time.
func advertisedIn(h http.Header, now time.Time) (all []advertised) {
	byWindow, resource := limitsIn(h)
	for window, fields := range byWindow {
		remaining, known := numberIn(fields["remaining"])
		limit, stated := numberIn(fields["limit"])
		if !known || (stated && limit == 0) {
			continue
		}
		const most = 1e15
		said := advertised{allowanceID: allowanceID{resource, window, int64(min(limit, most))}, remaining: int64(min(remaining, most))}
		said.wait, said.timed = fields.wait(now, "after", "reset")
		if !said.timed {
			length, _ := fields.wait(now, "length", "named length")
			said.wait = min(cmp.Or(length, time.Second), longestGuess)
		}
		if said.remaining == 0 {
			// The standard gives Retry-After precedence.
			if wait, _ := retryAfter(h, nil, now); wait > 0 {
				said.wait, said.timed, said.told = wait, true, true
			}
		}
		all = append(all, said)
	}
	// Some servers give one allowance in two spellings, of which the one with a reset is kept.
	slices.SortFunc(all, func(a, b advertised) int {
		rank := map[bool]int{false: 1}
		return cmp.Or(cmp.Compare(a.stated, b.stated), cmp.Compare(a.remaining, b.remaining), rank[a.timed]-rank[b.timed], strings.Compare(a.window, b.window))
	})
	return slices.CompactFunc(all, func(a, b advertised) bool { return a.stated == b.stated && a.remaining == b.remaining })
}

// loneReset is the reset of a reply that does not count the calls left.
func loneReset(h http.Header, now time.Time) (longest time.Duration) {
	byWindow, _ := limitsIn(h)
	for _, fields := range byWindow {
		if wait, _ := fields.wait(now, "after", "reset"); fields["remaining"] == "" {
			longest = max(longest, wait)
		}
	}
	return longest
}
