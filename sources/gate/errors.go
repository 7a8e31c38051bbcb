package gate

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/sources"
)

// ErrTimeout is silence for longer than `request_timeout`, or HTTP 408 or 504.
var ErrTimeout = errors.New("timed out")

// Passing marks an error as worth another attempt.
func Passing(err error) error { return passing{error: err} }

type passing struct {
	error
	// wait is the least that the server has asked for.
	wait time.Duration
}

func (p passing) Unwrap() error { return p.error }

// Refusal is a short-term limit. It holds every call of the source, and does
// not count against `max_retries`.
type Refusal struct {
	// Reason is a sentence without its full stop.
	Reason string
	// Hold is how long to send nothing. Zero backs off exponentially.
	Hold time.Duration
	// Crowded means that too many calls were under way, whatever their rate.
	Crowded bool
	// unsure means that the server may just be down, or mean something else.
	unsure bool
	// foretold means that the headers leave no call. resource is set if only one part of the API is spent.
	foretold bool
	resource string
}

func (r *Refusal) patience() time.Duration {
	if r.unsure {
		return longestOutage
	}
	return longestRefusal
}

func (r *Refusal) Error() string { return r.Reason }

// generalError is nil for a reply that is the caller's to judge. body is the start of one that has failed.
func (g *Gate) generalError(r *Reply, body []byte) error {
	e := evidence{status: r.StatusCode, conventional: g.allowances != nil, complaint: complaintIn(r.StatusCode, body)}
	var wait time.Duration
	wait, e.told = retryAfter(r.Header, body, g.Now())
	wait = min(wait, longestRefusal)
	spent := slices.IndexFunc(r.advertised, func(a advertised) bool { return a.remaining == 0 })
	e.spent = spent >= 0
	switch rule, status := ruleFor(e), r.StatusCode; {
	case rule.daily:
		return &sources.BudgetSpent{Reason: fmt.Sprintf("%s says that its quota is used up (HTTP %d)", g.vendor, status), Until: g.clock.Now().Add(longestGuess)}
	case rule.kind == RateLimit:
		refusal := &Refusal{Reason: fmt.Sprintf("%s refused a call because of its rate limit (HTTP %d)", g.vendor, status), Hold: wait, unsure: rule.unsure, foretold: e.spent}
		if status == http.StatusServiceUnavailable {
			refusal.Reason, refusal.unsure = fmt.Sprintf("%s refused a call (HTTP %d)", g.vendor, status), wait == 0
		} else if !e.told {
			refusal.Hold = min(loneReset(r.Header, g.Now()), longestPause)
		}
		// Without a reset still to come, only a hold keeps the calls from being repeated at once.
		if e.spent && r.advertised[spent].resource != "" && r.advertised[spent].wait > time.Second && r.advertised[spent].wait >= wait {
			refusal.resource = r.advertised[spent].label()
		}
		return refusal
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		return passing{fmt.Errorf("%s %w (HTTP %d)", g.vendor, ErrTimeout, status), wait}
	case rule.kind == PassingError && status == http.StatusOK:
		return passing{fmt.Errorf("%s reports a rate limit in a reply with HTTP 200", g.vendor), wait}
	case rule.kind == PassingError:
		return passing{fmt.Errorf("%s answered HTTP %d %s", g.vendor, status, http.StatusText(status)), wait}
	case rule.kind == Fatal && status < http.StatusBadRequest:
		target := "nowhere"
		if location, err := r.Location(); err == nil {
			target = secret.Scrub(location.Scheme + "://" + location.Host)
		}
		return &problem.Problem{
			What: fmt.Sprintf("%s redirects to %s (HTTP %d), and credentials do not follow redirects", r.Request.URL.Host, target, status),
			Next: "set endpoint to the API's own address",
		}
	default:
		return nil
	}
}

// judge has the reply read, unless it means the same for every caller.
func (g *Gate) judge(r *Reply, read func(*Reply) error) error {
	if r.StatusCode >= http.StatusMultipleChoices {
		if err := g.generalError(r, r.peek()); err != nil {
			return err
		}
		return read(r)
	}
	err := read(r)
	if err != nil && g.allowances != nil {
		// GraphQL servers, among others, report a rate limit inside a success.
		return cmp.Or(g.generalError(r, r.peek()), err)
	}
	return err
}

func (g *Gate) gaveUp(cause error, attempts int) error {
	next := "retry later; nothing stored is lost"
	if !g.server.answered() {
		next = "check the network and the source's endpoint, then retry"
	}
	what := secret.Scrub(cause.Error())
	if attempts > 1 {
		what += fmt.Sprintf(", %d times in a row", attempts)
	}
	return &problem.Problem{What: what, Next: next, Err: lasting{cause}}
}

// lasting is a passing error that has not passed.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

// GaveUp reports whether a call has failed in every retry.
func GaveUp(err error) bool {
	_, spent := errors.AsType[lasting](err)
	return spent
}

func (g *Gate) refusedTooLong(refusal *Refusal) error {
	if refusal.unsure {
		return &problem.Problem{What: fmt.Sprintf("%s, for over %.0f minutes", refusal.Reason, longestOutage.Minutes()), Next: "look at its reply in Requests, and retry when the server is up"}
	}
	return &problem.Problem{
		What: fmt.Sprintf("%s, for over %.0f hours", refusal.Reason, longestRefusal.Hours()),
		Next: "find the integration that uses up the limit, then retry",
	}
}
