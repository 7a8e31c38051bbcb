package gate

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

var serverNow = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

func headerOf(lines string) http.Header {
	h := http.Header{}
	for line := range strings.SplitSeq(lines, "|") {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func TestEverySpellingOfRetryAfter(t *testing.T) {
	at := serverNow.Add(90 * time.Second)
	spellings := []string{"Retry-After-Ms: 90000", "X-Retry-After: 90", "X-Ms-Retry-After-Ms: 90000", "X-RateLimit-Retry-After: 90", "Retry-After: 5|Retry-After: 90",
		`{"retry_after": 90.0}`, `{"parameters":{"retryAfter":"90"}}`, `{"retry_after_ms":90000}`, `{"details":[{"retryDelay": "90s"}]}`}
	for _, value := range []any{90, "90.0", `"90"`, "90, 90", "1m30s", "90 seconds", "1.5 min", "90000ms", "PT1M30S", at.Unix(), at.UnixMilli(), at.UnixMicro(),
		at.Format(http.TimeFormat), at.Format(time.RFC850), at.Format(time.ANSIC), at.Format(time.RFC1123), at.Format(time.RFC3339), at.Format(time.DateTime),
		"2026-03-20T13:01:30.000+01:00", "Fri, 20 Mar 2026 07:01:30 -0500", "2026-03-20 12:01:30 UTC"} {
		spellings = append(spellings, fmt.Sprint("Retry-After: ", value))
	}
	for _, spelling := range spellings {
		if wait, told := retryAfter(headerOf(spelling), []byte(spelling), serverNow); wait != 90*time.Second || !told {
			t.Errorf("%s is read as %s", spelling, wait)
		}
	}
	for value, want := range map[string]time.Duration{"0.25": 250 * time.Millisecond, "soon": 0, "-5": 0, "Thu, 01 Jan 1970 00:00:00 GMT": 0, "999999999": longestWait} {
		if wait, _ := retryAfter(http.Header{"Retry-After": {value}}, nil, serverNow); wait != want {
			t.Errorf("%s is read as %s", value, wait)
		}
	}
}

func TestTheUsualLimitHeaders(t *testing.T) {
	for lines, want := range map[string]string{
		"X-RateLimit-Limit: 30|X-RateLimit-Remaining: 7|X-RateLimit-Used: 23|X-RateLimit-Resource: search|X-RateLimit-Reset: 1774008060": "search 7/30 1m1s;",
		"X-Rate-Limit: 700|X-Rate-Limit-Remaining: 7|RateLimit-Reset: 9":                                                                 " 7/700 10s;",
		"RateLimit: limit=10, remaining=7, reset=9|RateLimit-Policy: 10;w=60":                                                            " 7/10 10s;",
		`RateLimit: "day";r=40;t=99, "burst";r=2;t=9|RateLimit-Policy: "burst";q=3;w=10, "day";q=50;w=86400`:                             "burst 2/3 10s;day 40/50 1m40s;",
		"X-HubSpot-RateLimit-Max: 100|X-HubSpot-RateLimit-Remaining: 7|X-HubSpot-RateLimit-Interval-Milliseconds: 10000|" +
			"X-HubSpot-RateLimit-Daily: 250|X-HubSpot-RateLimit-Daily-Remaining: 9": "hubspot 7/100 10s;hubspot daily 9/250 1h0m0s;",
		"X-RateLimit-Limit-Minute: 5|X-RateLimit-Remaining-Minute: 4|RateLimit-Limit: 5|RateLimit-Remaining: 4|RateLimit-Reset: 9": " 4/5 10s;",
		"X-RateLimit-Limit-Requests: 5|X-RateLimit-Remaining-Requests: 4|X-RateLimit-Reset-Requests: 1.5s":                         "requests 4/5 1.5s;",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 1|X-RateLimit-Reset-After: 2.5":                                               " 0/0 2.5s;",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 3000|Retry-After: 2":                                                          " 0/0 2s;",
		"X-Shopify-Shop-Api-Call-Limit: 32/40":                                                                                     " 8/40 1s;",
		"X-RateLimit-Limit: 0|X-RateLimit-Remaining: 0":                                                                            "",
		"X-RateLimit-Remaining: -1": "",
	} {
		got := ""
		for _, a := range advertisedIn(headerOf(lines), serverNow) {
			got += fmt.Sprintf("%s %d/%d %s;", a.label(), a.remaining, a.stated, a.wait)
		}
		if got != want {
			t.Errorf("%s is read as %q", lines, got)
		}
	}
}

func TestRepliesAreSorted(t *testing.T) {
	if ruleFor(evidence{status: 200, conventional: true, spent: true, complaint: []byte("RATE_LIMITED")}).kind != RateLimit {
		t.Error("a 200 that speaks of a rate limit, with no calls left, is not waited out")
	}
	for reply, want := range map[string]Kind{
		`403 {"message":"You have exceeded a secondary rate limit."}`:                          RateLimit,
		`403 {"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}`:                        RateLimit,
		`403 {"error":{"errors":[{"reason":"dailyLimitExceeded"}]}}`:                           RateLimit,
		`400 {"__type":"ThrottlingException"}`:                                                 RateLimit,
		`200 {"errors":[{"type":"RATE_LIMITED"}]}`:                                             PassingError,
		`200 {"items":[{"title":"rate limit exceeded"}]}`:                                      Data,
		`403 {"message":"Resource not accessible","documentation_url":"/docs/rate-limiting/"}`: ParentOnly,
		`409 empty`: ParentOnly, `451 `: ParentOnly, `401 rate limited`: Fatal, `302 `: Fatal, `502 `: PassingError,
	} {
		var status int
		_, _ = fmt.Sscan(reply, &status)
		if got := ruleFor(evidence{status: status, conventional: true, complaint: complaintIn(status, []byte(reply[4:]))}).kind; got != want {
			t.Errorf("%s is of kind %d", reply, got)
		}
	}
}
