package gate

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/problem"
)

// ErrTimeout is silence for longer than `request_timeout`, or HTTP 408 or 504.
var ErrTimeout = errors.New("timed out")

// Passing marks an error as worth another attempt.
func Passing(err error) error { return passing{err} }

type passing struct{ error }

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
	// unsure means that the server may just be down.
	unsure bool
}

func (r *Refusal) patience() time.Duration {
	if r.unsure {
		return longestOutage
	}
	return longestRefusal
}

func (r *Refusal) Error() string { return r.Reason }

// generalError judges the statuses that mean the same for every vendor.
func (g *Gate) generalError(r *Reply) error {
	if refusal := g.conventionalRefusal(r); refusal != nil {
		return refusal
	}
	switch status := r.StatusCode; {
	case status == http.StatusTooManyRequests:
		return &Refusal{Reason: g.vendor + " refused a call as too many (HTTP 429)", Hold: g.retryAfter(r.Header)}
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		return Passing(fmt.Errorf("%s %w (HTTP %d)", g.vendor, ErrTimeout, status))
	case status >= http.StatusInternalServerError:
		return Passing(fmt.Errorf("%s answered HTTP %d %s", g.vendor, status, http.StatusText(status)))
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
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

// retryAfter reads seconds or a date on the server's clock.
func (g *Gate) retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	var hold time.Duration
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		hold = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		hold = at.Sub(g.Now())
	}
	return min(max(hold, 0), longestRefusal)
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
	return &problem.Problem{What: what, Next: next, Err: cause}
}

func (g *Gate) refusedTooLong(refusal *Refusal) error {
	if refusal.unsure {
		return &problem.Problem{What: fmt.Sprintf("%s, for over %.0f minutes", refusal.Reason, longestOutage.Minutes()), Next: "see whether the server is down, then retry"}
	}
	return &problem.Problem{
		What: fmt.Sprintf("%s, for over %.0f hours", refusal.Reason, longestRefusal.Hours()),
		Next: "find the integration that uses up the limit, then retry",
	}
}
