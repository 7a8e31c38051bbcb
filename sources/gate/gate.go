// Package gate carries all of a source's HTTP: it paces calls, caps how many
// run at once, retries passing errors, and logs each one without its secrets.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"tapdeck/internal/clock"
	"tapdeck/internal/secret"
	"tapdeck/sources"
)

const (
	// longestBackoff caps the doubling delay between attempts.
	longestBackoff = 2 * time.Minute
	// longestRefusal is how long one call puts up with being refused.
	longestRefusal = 6 * time.Hour
	// longestOutage is the same for a refusal that may mean that the server is down.
	longestOutage = 30 * time.Minute
	// unansweredRetries applies while the host has never answered: a mistyped
	// address should be reported in seconds, not minutes.
	unansweredRetries = 2
)

// Gate is the way to one source's server. It is safe for concurrent use.
type Gate struct {
	vendor    string
	source    string
	observe   func(sources.Request)
	settings  sources.Settings
	clock     clock.Clock
	client    *http.Client
	transport *transport

	calls  *sources.Slots
	reads  *sources.Slots
	pacer  pacer
	hold   hold
	server serverClock
	// excludedNames is nil unless some field is excluded.
	excludedNames *regexp.Regexp
	// allowances is nil unless the gate follows conventions.
	allowances *allowances
	// pending includes the calls that wait their turn, and open does not.
	pending, open atomic.Int64
}

// New returns a gate. The vendor's name, such as "Marketo", is for messages.
func New(vendor string, env sources.Env, settings sources.Settings) *Gate {
	transport := newTransport(settings)
	g := &Gate{
		source:    env.Name,
		observe:   env.Observe,
		vendor:    vendor,
		settings:  settings,
		clock:     env.Clock,
		client:    &http.Client{Transport: transport, CheckRedirect: stayOnHost},
		transport: transport,
		calls:     sources.NewSlots(settings.Concurrency, "Waiting for another call to finish, to stay within the concurrency setting"),
		reads:     sources.NewSlots(settings.Concurrency, "Waiting for another window to finish, to stay within the concurrency setting"),
		hold: hold{
			probe:  sources.NewSlots(1, "One call is testing whether "+vendor+" accepts calls again"),
			delays: NewBackoff(settings.RetryDelay),
		},
	}
	g.excludedNames = settings.Exclude.Mention()
	g.pacer.set(settings.RateLimit)
	return g
}

// Reads are as many slots as there may be calls at once, for windows that each make one call at a time.
func (g *Gate) Reads() *sources.Slots { return g.reads }

// Pending counts the requests that have been built and not yet answered in full.
func (g *Gate) Pending() int { return int(g.pending.Load()) }

// Call is one request and the reading of its reply, however many attempts that takes.
type Call struct {
	// Request builds each attempt, and may itself use the gate.
	Request func(context.Context) (*http.Request, error)
	// Reply reads any answer but a redirect, a rate limit or a passing error, and must not use
	// the gate. Return Passing to try again, a *Refusal to hold the source, or
	// any other error to stop. If reading the body failed, the call is tried
	// again whichever error is returned.
	Reply func(*Reply) error
	// Route is shared by calls that draw on the same allowances, such as those for one list. Signing in has none.
	Route string
	// Timeouts, if set, ends the call with ErrTimeout after that many, or when
	// retries run out on one.
	Timeouts int
	// Attempts, if set, is the most that a call gets, refused or not.
	Attempts int
}

// Do makes the call. Every wait is shown through the watcher.
func (g *Gate) Do(ctx context.Context, w sources.Watcher, call Call) error {
	delays := NewBackoff(g.settings.RetryDelay)
	var failures, timeouts int
	var refusedSince time.Time
	for attempt := 1; ; attempt++ {
		progressed, err := g.attempt(ctx, w, call, attempt)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if attempt == call.Attempts {
			return err
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			if refusedSince.IsZero() {
				refusedSince = g.clock.Now()
			} else if g.clock.Now().Sub(refusedSince) > refusal.patience() {
				return g.refusedTooLong(refusal)
			}
			continue
		}
		fault, ok := errors.AsType[passing](err)
		if !ok {
			return err
		}
		refusedSince = time.Time{}
		if progressed {
			failures = 0
			delays.Reset()
		}
		failures++
		spent := failures > g.retries()
		if call.Timeouts > 0 && errors.Is(err, ErrTimeout) {
			timeouts++
			if spent || timeouts >= call.Timeouts {
				return errors.Unwrap(err)
			}
		}
		if spent {
			return g.gaveUp(errors.Unwrap(err), failures)
		}
		if err := g.backOff(ctx, w, err, failures, max(delays.NextBackOff(), fault.wait)); err != nil {
			return err
		}
	}
}

// NewBackoff returns delays that start near first and double, with jitter.
func NewBackoff(first time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     first,
		RandomizationFactor: 0.25,
		Multiplier:          2,
		MaxInterval:         max(first, longestBackoff),
	}
}

func (g *Gate) retries() int {
	if !g.server.answered() {
		return min(unansweredRetries, g.settings.MaxRetries)
	}
	return g.settings.MaxRetries
}

func (g *Gate) backOff(ctx context.Context, w sources.Watcher, cause error, retry int, delay time.Duration) error {
	reason := fmt.Sprintf("Retry %d of %d: %s", retry, g.retries(), secret.Scrub(cause.Error()))
	w.Log().Warn(reason, "in", delay.Round(time.Millisecond))
	return w.Sleep(ctx, sources.Wait{Cause: sources.Backoff, Reason: reason, Until: g.clock.Now().Add(delay)})
}

// stayOnHost keeps credentials from following a redirect: Go would forward custom headers anywhere.
func stayOnHost(next *http.Request, via []*http.Request) error {
	const mostRedirects = 5
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
