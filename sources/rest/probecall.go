package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
)

// impatientWatcher ends a probe that a server would keep waiting.
type impatientWatcher struct {
	sources.Watcher
	clock  clock.Clock
	cancel context.CancelCauseFunc
}

func (i impatientWatcher) Sleep(ctx context.Context, wait sources.Wait) error {
	if left := wait.Until.Sub(i.clock.Now()); left > time.Minute {
		i.cancel(&problem.Problem{What: wait.Reason, Next: "probe again in " + show.Duration(left)})
		return ctx.Err()
	}
	return i.Watcher.Sleep(ctx, wait)
}

// caller makes the probe's calls, and counts them.
type caller struct {
	api        *client
	requests   requestBuilder
	watcher    sources.Watcher
	clock      clock.Clock
	hasSecrets bool
	// parent fills the placeholders of a child.
	parent map[string]value
	// recordsFound means that the list has shown records, so that a reply without a body is an empty page.
	recordsFound bool
	// mayWrite means that a call that fails is not repeated, since it may have made something.
	mayWrite bool

	calls, rateLimited int
	// halted ends the probe. unanswered is why the latest guess without a verdict had none.
	halted, unanswered error
}

func (c *caller) tally(r sources.Request) {
	c.calls++
	if r.Refused {
		c.rateLimited++
	}
}

func (c *caller) get(ctx context.Context, a requestArgs) (s samplePage, err error) {
	attempts := 5
	if c.mayWrite {
		attempts = 1
	}
	a.parent = c.parent
	err = c.api.gate.Do(ctx, c.watcher, gate.Call{
		Attempts: attempts,
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := c.requests.newRequest(ctx, a)
			if err == nil {
				_, err = c.api.authorize(ctx, c.watcher, request)
			}
			return request, err
		},
		Reply: func(answer *gate.Reply) (err error) {
			s = samplePage{reply: reply{address: answer.Request.URL, header: answer.Header}, asked: a}
			s.status = answer.StatusCode
			if answer.StatusCode < http.StatusBadRequest {
				s.body, err = wholeBody(answer)
			}
			if err != nil || (c.recordsFound && len(s.body) == 0 && (s.status == http.StatusNoContent || (s.status == http.StatusOK && isJSONLines(s.header)))) {
				return err
			}
			return c.unusable(answer, s.body)
		},
	})
	if spent, is := errors.AsType[*sources.BudgetSpent](err); is {
		c.halted = &problem.Problem{What: spent.Reason, Next: "probe again in " + show.Duration(spent.Until.Sub(c.clock.Now()))}
	} else if _, refused := errors.AsType[*gate.Refusal](err); refused {
		c.halted = &problem.Problem{What: fmt.Sprintf("%v, %s in a row", err, show.Plural(int64(attempts), "time")), Next: "probe again later"}
	} else if c.requests.body != nil && (s.status == http.StatusCreated || s.status == http.StatusAccepted) {
		c.halted = notAList(fmt.Sprintf("was answered with HTTP %d %s", s.status, http.StatusText(s.status)))
	} else if err != nil && ctx.Err() != nil {
		c.halted = context.Cause(ctx)
	}
	if known, is := errors.AsType[*problem.Problem](err); is && (strings.Contains(known.Next, certs.CAFile) || strings.Contains(known.Next, certs.ClientCert)) {
		known.Next += " (for curl and probe: --cacert, --cert and --key)"
	}
	if c.halted != nil {
		return s, c.halted
	}
	s = s.split(c.requests.records)
	if err == nil && len(s.body) == 0 {
		s.Found = true
	}
	return s, err
}

func wholeBody(answer *gate.Reply) ([]byte, error) {
	body, err := jsonIn(answer)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(body, gate.MaxReplyBytes+1))
}

// isJSON is also true of JSON Lines.
func isJSON(body []byte) bool {
	_, err := jsonrow.List{At: oneRecord}.Each(bytes.NewReader(body), discard)
	_, broken := errors.AsType[*jsonrow.SyntaxError](err)
	return !broken
}

// unusable says why an answer has no JSON to look into.
func (c *caller) unusable(answer *gate.Reply, body []byte) error {
	what, next := fmt.Sprintf("answered HTTP %d %s", answer.StatusCode, http.StatusText(answer.StatusCode)), "check the URL's path and parameters"
	const howToSignIn = `a header, as in -H 'Authorization: Bearer ${TOKEN}'`
	switch status := answer.StatusCode; {
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && !c.hasSecrets:
		next = "give credentials in " + howToSignIn
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		next = "check the credentials, how the API wants them sent, and what they may read"
	case status == http.StatusNotFound:
		next = "check the URL, and the credentials: some servers hide what these may not read"
	case status == http.StatusMethodNotAllowed:
		next = "check the method: a list that is read by POST is probed with --curl"
	case status >= http.StatusBadRequest:
	case len(body) > gate.MaxReplyBytes:
		what, next = fmt.Sprintf("sent over %d MB at once", gate.MaxReplyBytes>>20), "add a page size or a filter to the URL"
	case !isJSON(body):
		what, next = "sent a reply that is not JSON", "give the API's address, not a web page's: it often has /api/ or ends in .json"
	default:
		return nil
	}
	shown := fmt.Sprintf(": %.200s", show.OneLine(answer.Excerpt()))
	if answer.Excerpt() == "" {
		shown = ", with an empty body"
	} else if strings.HasPrefix(answer.Excerpt(), "<") && strings.Contains(answer.Header.Get("Content-Type"), "html") {
		shown = " (a web page)"
	}
	return &problem.Problem{What: c.api.endpoint.Host + " " + what + shown, Next: next, Err: statusError{answer.StatusCode}}
}

// try makes a call that the server may well turn down.
func (c *caller) try(ctx context.Context, a requestArgs) (s samplePage, listed bool) {
	if c.halted != nil {
		return s, false
	}
	s, err := c.get(ctx, a)
	if err != nil && (!isStatusError(err) || isDenied(err)) {
		c.unanswered = err
	}
	return s, err == nil && s.Found && s.errorReport() == ""
}

func (c *caller) describeLimits(rate sources.Rate) string {
	said := []string{"no header speaks of one"}
	for _, g := range c.api.gate.Allowance() {
		said[0] = fmt.Sprintf("the headers allow %s, and sync heeds them", show.Plural(g.Limit, "call"))
		if !g.Resets.IsZero() {
			said = append(said, fmt.Sprintf("%s left for the next %s", show.Count(g.Limit-g.Used), show.Duration(g.Resets.Sub(c.clock.Now()).Round(time.Second))))
		}
	}
	if c.rateLimited > 0 {
		said = append(said, fmt.Sprintf("%d of %d calls were refused, so set rate_limit below %d/1s", c.rateLimited, c.calls, rate.Calls))
	} else {
		said = append(said, fmt.Sprintf("none of %d calls was refused", c.calls))
	}
	return strings.Join(said, "; ")
}
