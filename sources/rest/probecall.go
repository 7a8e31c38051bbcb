package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/internal/clock"
	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
)

// specimen is a reply that is kept whole.
type specimen struct {
	reply
	asked ask
	body  []byte
	rows  [][]byte
}

// split finds the records at a path, and none unless all are objects.
func (s specimen) split(path string) specimen {
	var err error
	s.rows = nil
	s.Envelope, err = jsonrow.EachAt(bytes.NewReader(s.body), path, func(object []byte) error {
		s.rows = append(s.rows, bytes.Clone(object))
		return nil
	})
	if err != nil {
		s.rows, s.Found = nil, false
	}
	return s
}

func (s specimen) start() string {
	return strings.Join(strings.Fields(string(s.body[:min(len(s.body), 4096)])), " ")
}

// impatient ends a probe that a server would keep waiting.
type impatient struct {
	sources.Watcher
	clock  clock.Clock
	cancel context.CancelCauseFunc
}

func (i impatient) Sleep(ctx context.Context, wait sources.Wait) error {
	if left := wait.Until.Sub(i.clock.Now()); left > time.Minute {
		i.cancel(&problem.Problem{What: wait.Reason, Next: "probe again in " + show.Duration(left)})
		return ctx.Err()
	}
	return i.Watcher.Sleep(ctx, wait)
}

func (p *probe) get(ctx context.Context, a ask) (s specimen, err error) {
	const attempts = 5
	err = p.gate.Do(ctx, p.watcher, gate.Call{
		Attempts: attempts,
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := p.newRequest(ctx, a)
			if err == nil {
				_, err = p.authorize(ctx, p.watcher, request)
			}
			return request, err
		},
		Reply: func(answer *gate.Reply) (err error) {
			s = specimen{reply: reply{address: answer.Request.URL, header: answer.Header}, asked: a}
			if answer.StatusCode < http.StatusBadRequest {
				s.body, err = io.ReadAll(io.LimitReader(transform.NewReader(answer.Body, unicode.BOMOverride(transform.Nop)), gate.MaxReplyBytes+1))
			}
			if err != nil || (answer.StatusCode == http.StatusNoContent && p.first.Found) {
				return err
			}
			return p.unusable(answer, s.body)
		},
	})
	if spent, is := errors.AsType[*sources.BudgetSpent](err); is {
		p.halted = &problem.Problem{What: spent.Reason, Next: "probe again in " + show.Duration(spent.Until.Sub(p.Clock.Now()))}
	} else if _, refused := errors.AsType[*gate.Refusal](err); refused {
		p.halted = &problem.Problem{What: fmt.Sprintf("%v, %d times in a row", err, attempts), Next: "probe again later"}
	} else if err != nil && ctx.Err() != nil {
		p.halted = context.Cause(ctx)
	}
	if p.halted != nil {
		return s, p.halted
	} else if s = s.split(p.records); err == nil && len(s.body) == 0 {
		s.Found = true
	}
	return s, err
}

// unusable says why an answer has no JSON to look into.
func (p *probe) unusable(answer *gate.Reply, body []byte) error {
	what, next := fmt.Sprintf("answered HTTP %d %s", answer.StatusCode, http.StatusText(answer.StatusCode)), "check the URL's path and parameters"
	const howToSignIn = `a header, as in -H 'Authorization: Bearer ${TOKEN}'`
	switch status := answer.StatusCode; {
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && len(p.secrets) == 0:
		next = "give credentials in " + howToSignIn
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		next = "check the credentials, how the API wants them sent, and what they may read"
	case status == http.StatusNotFound:
		next = "check the URL, and the credentials: some servers hide what these may not read"
	case status == http.StatusMethodNotAllowed:
		next = "probe only sends GET, so for a POST write the resource by hand, with a body"
	case status >= http.StatusBadRequest:
	case len(body) > gate.MaxReplyBytes:
		what, next = fmt.Sprintf("sent over %d MB at once", gate.MaxReplyBytes>>20), "add a page size or a filter to the URL"
	case !json.Valid(body):
		what, next = "sent a reply that is not JSON", "give the API's address, not a web page's: it often has /api/ or ends in .json"
	default:
		return nil
	}
	shown := fmt.Sprintf(": %.200s", strings.Join(strings.Fields(answer.Excerpt()), " "))
	if answer.Excerpt() == "" {
		shown = ", with an empty body"
	} else if strings.HasPrefix(answer.Excerpt(), "<") && strings.Contains(answer.Header.Get("Content-Type"), "html") {
		shown = " (a web page)"
	}
	return &problem.Problem{What: p.endpoint.Host + " " + what + shown, Next: next, Err: statusError{answer.StatusCode}}
}

// try makes a call that the server may well turn down.
func (p *probe) try(ctx context.Context, a ask) (s specimen, listed bool) {
	if p.halted != nil {
		return s, false
	}
	s, err := p.get(ctx, a)
	if _, answered := errors.AsType[statusError](err); err != nil && (!answered || hasStatus(err, http.StatusUnauthorized, http.StatusForbidden)) {
		p.unanswered = err
	}
	return s, err == nil && s.Found && s.errorReport() == ""
}

// guess returns the first name that passes the test. One call with them all shows if the server ignores every one.
func (p *probe) guess(ctx context.Context, base specimen, names []string, v value, test func(name string) bool) string {
	const triedAlone = 1
	var seen []string
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		unfit := name == "" || slices.Contains(seen, name) || reference.MatchString(name)
		seen = append(seen, name)
		return unfit
	})
	for i, name := range names {
		if i == triedAlone && len(names) > triedAlone+2 {
			all := base.asked
			for _, name := range names[i:] {
				all = all.with(inQuery(name), v)
			}
			if s, listed := p.try(ctx, all); listed && p.alike(s.rows, base.rows) {
				break
			}
		}
		if test(name) {
			return name
		}
	}
	return ""
}

// hinted puts first the names that the address or the reply has, in their spelling.
func (p *probe) hinted(listed ...string) []string {
	hints := slices.Clone(p.target.positions)
	for _, param := range p.params {
		hints = append(hints, param.Name)
	}
	for _, path := range p.first.paths() {
		hints = append(hints, leaf(path))
	}
	if link, err := p.first.address.Parse(p.first.linkToNext()); err == nil {
		hints = append(hints, sortedKeys(link.Query())...)
	}
	return append(slices.DeleteFunc(hints, func(hint string) bool {
		return !slices.ContainsFunc(listed, func(name string) bool { return names.SnakeCase(name) == names.SnakeCase(hint) })
	}), listed...)
}

func (s specimen) paths() []string { return sortedKeys(s.Members) }

func sortedKeys[V any, M ~map[string]V](m M) []string { return slices.Sorted(maps.Keys(m)) }

func leaf(path string) string       { return path[strings.LastIndex(path, ".")+1:] }
func inQuery(name string) parameter { return parameter{name: name} }
func numberValue(n int) value       { return value(strconv.Itoa(n)) }

// setParam adds to the resource and to its YAML.
func (p *probe) setParam(name, text string) {
	pair := []sources.Pair{{Name: name, Value: text}}
	p.params, p.target.params = overlaid(p.params, pair), overlaid(p.target.params, pair)
}

func (p *probe) param(name string) (text string, given bool) {
	if at := slices.IndexFunc(p.params, func(param sources.Pair) bool { return param.Name == name }); at >= 0 {
		return p.params[at].Value, true
	}
	return "", false
}
