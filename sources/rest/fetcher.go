package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/oauth"
	"tapdeck/sources/jsonrow"
)

// fetcher gets one page of a resource at a time, and checks its shape.
type fetcher struct {
	*resource
	api      *client
	requests requestBuilder
	// answered means that a reply has had the right shape, so that another shape may be a passing fault. usual is the first such reply.
	answered atomic.Bool
	usual    atomic.Pointer[reply]
	// keyMet means that each field of the key has been in some record.
	keyMet atomic.Bool
	// linksByGET means that the server has refused a POST to a next link, and taken a GET.
	linksByGET atomic.Bool
}

// call passes on a page's records as they arrive. begin comes before each attempt, and attempts limits them if it is not 0.
func (f *fetcher) call(ctx context.Context, w sources.Watcher, a requestArgs, attempts int, begin func(), use func(object []byte) error) (r reply, err error) {
	var token *oauth.Token
	refusals, calls, said := 0, 0, ""
	err = f.api.gate.Do(gate.WithExcluded(ctx, f.excludedValues(a)), w, gate.Call{
		Route:    f.name,
		Attempts: attempts,
		Request: func(ctx context.Context) (*http.Request, error) {
			calls, said = calls+1, ""
			request, err := f.requests.newRequest(ctx, a)
			if err == nil {
				token, err = f.api.authorize(ctx, w, request)
			}
			return request, err
		},
		Reply: func(answer *gate.Reply) (err error) {
			switch {
			case answer.StatusCode == http.StatusUnauthorized && token != nil && f.api.tokens.Refused(token, refusals):
				refusals++
				return gate.Passing(errors.New("the token is no longer accepted"))
			case answer.StatusCode >= http.StatusBadRequest:
				said = answer.Excerpt()
				return f.httpError(answer)
			case f.body != nil && !a.byGET && answer.Request.Method != http.MethodPost && answer.Request.Response.StatusCode != http.StatusSeeOther:
				return f.mistake("path", fmt.Sprintf("redirects to %.200s, which drops the body", answer.Path()), "set it to where it leads")
			}
			begin()
			r = reply{address: answer.Request.URL, header: answer.Header, empty: true}
			if answer.StatusCode == http.StatusNoContent {
				return nil
			}
			r.Envelope, err = f.eachRecord(answer, func(object []byte) error {
				r.empty = false
				return use(object)
			})
			err = f.judge(answer, r, err)
			if err != nil {
				said = answer.Excerpt()
			}
			return err
		},
	})
	r.calls, r.refusal = calls, said
	return r, err
}

func (f *fetcher) httpError(answer *gate.Reply) error {
	next := "check its path, params and body"
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		next = "check the source's headers or auth, and what they may read"
	case http.StatusNotFound:
		next = "check endpoint and its path, and the credentials: some servers hide what these may not read"
	}
	return &problem.Problem{
		What: fmt.Sprintf("%s answered HTTP %d for the resource %s (%.200s): %.200q", f.api.endpoint.Host, answer.StatusCode, f.name, answer.Path(), answer.Excerpt()),
		Next: next, Err: statusError{answer.StatusCode},
	}
}

// judge tells a config that does not fit the server from a reply that has gone wrong.
func (f *fetcher) judge(answer *gate.Reply, r reply, err error) error {
	_, broken := errors.AsType[*jsonrow.SyntaxError](err)
	var what string
	next := "check its path"
	switch report := r.errorReport(); {
	case broken && !strings.HasPrefix(answer.Excerpt(), "<"):
		return answer.Malformed(err)
	case broken:
		what, next = "is not JSON", "check endpoint, its path and the credentials"
	case errors.Is(err, jsonrow.ErrNotObject):
		what = "has records that are not objects"
	case err != nil:
		return err
	case report != "":
		what, next = "reports an error in "+report, "check its params and body, or retry"
	case r.empty && answer.StatusCode == http.StatusAccepted:
		return gate.Passing(fmt.Errorf("the server is still preparing the resource %s (HTTP 202)", f.name))
	case !r.Found && r.omitsList(f.records, f.usual.Load()):
		return nil
	case !r.Found && f.records == "":
		what, next = "is not an array", r.adviceOnRecords()
	case !r.Found:
		what, next = fmt.Sprintf("has no array at %.60q", f.records), r.adviceOnRecords()
	default:
		f.answered.Store(true)
		f.usual.CompareAndSwap(nil, &r)
		return nil
	}
	known := &problem.Problem{What: fmt.Sprintf("the reply for the resource %s %s; it starts %.200s", f.name, what, show.OneLine(answer.Excerpt())), Next: next}
	if f.answered.Load() {
		return gate.Passing(errors.New(known.What))
	}
	return known
}
