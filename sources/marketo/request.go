package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// The permissions that an API user's role needs, as Marketo's admin pages name them.
const (
	readLeads         = "Read-Only Lead"
	readActivities    = "Read-Only Activity"
	readAssets        = "Read-Only Assets"
	readCampaigns     = "Read-Only Campaign"
	readCustomObjects = "Read-Only Custom Object"
)

// longestURI leaves some room under Marketo's 8 KB.
const longestURI = 8000

// request is one call of the API.
type request struct {
	path       string
	query      url.Values
	permission string
	post       bool
	// body is sent as JSON.
	body any
	// feed marks a list whose last page has a token too.
	feed bool
	// confirmEmpty has a page without rows asked for twice.
	confirmEmpty bool
	// mayBeGone marks a list for which "nothing found" is no surprise, such as a deleted parent's.
	mayBeGone bool
	// unbudgeted calls find out what the budget is.
	unbudgeted bool
	// paged, if set, follows each page of a list with tokens, and gets the next one's.
	paged func(next string) error
	// attempts, if set, is the most that it gets.
	attempts int
	// prepare, if set, sees each attempt before it is sent.
	prepare func(*http.Request)
}

// envelope is every JSON reply of the API.
type envelope[Row any] = envelopeOf[[]Row]

type envelopeOf[Result any] struct {
	Success       *bool           `json:"success"`
	Errors        []apiError      `json:"errors"`
	Warnings      json.RawMessage `json:"warnings"`
	Result        Result          `json:"result"`
	NextPageToken string          `json:"nextPageToken"`
	MoreResult    *bool           `json:"moreResult"`
}

// fetch makes a call whose reply is JSON. Marketo's own errors come with HTTP 200.
func fetch[Row any](ctx context.Context, c *client, w sources.Watcher, r request) (page envelope[Row], err error) {
	err = c.do(ctx, w, r, func(reply *gate.Reply) error {
		page, err = decode[Row](c, reply, r)
		return err
	})
	return page, err
}

// fetchOne is fetch for a reply that must hold a result.
func fetchOne[Row any](ctx context.Context, c *client, w sources.Watcher, r request, whole func(Row) bool) (row Row, err error) {
	err = c.do(ctx, w, r, func(reply *gate.Reply) error {
		page, err := decode[Row](c, reply, r)
		if err != nil {
			return err
		}
		if len(page.Result) == 0 || !whole(page.Result[0]) {
			return reply.Malformed(errors.New("no result"))
		}
		row = page.Result[0]
		return nil
	})
	return row, err
}

func decode[Row any](c *client, reply *gate.Reply, r request) (envelope[Row], error) {
	return decodeAs[[]Row](c, reply, r)
}

func decodeAs[Result any](c *client, reply *gate.Reply, r request) (page envelopeOf[Result], err error) {
	err = reply.DecodeJSON(&page)
	switch {
	case len(page.Errors) > 0:
		return page, c.classify(reply, r, page.Errors)
	case reply.StatusCode != http.StatusOK:
		return page, unexpectedStatus(reply)
	case err == nil && (page.Success == nil || !*page.Success):
		return page, reply.Malformed(errors.New("neither success nor an error"))
	case err == nil && r.feed && page.MoreResult == nil && page.NextPageToken == "":
		return page, reply.Malformed(errors.New("no moreResult"))
	default:
		return page, err
	}
}

// do makes a call with a token, and again with a new one if Marketo rejects it.
func (c *client) do(ctx context.Context, w sources.Watcher, r request, read func(*gate.Reply) error) error {
	var used *grant
	call := gate.Call{
		Request: func(ctx context.Context) (_ *http.Request, err error) {
			if !r.unbudgeted {
				if err := c.spendCall(ctx, w); err != nil {
					return nil, err
				}
			}
			if used, err = c.signIn(ctx, w); err != nil {
				return nil, err
			}
			return c.build(ctx, r, used)
		},
		Reply: read, Attempts: r.attempts,
	}
	// A token can run out between its issue and its use, so one rejection of a new one proves nothing.
	const mostRejections = 3
	for rejections := 1; ; rejections++ {
		err := c.gate.Do(ctx, w, call)
		if err == nil && !r.unbudgeted {
			c.calls.refusal.accepted()
		}
		if !hasCode(err, codeTokenInvalid, codeTokenExpired) || rejections == mostRejections {
			return err
		}
		c.token.current.CompareAndSwap(used, nil)
		if rejections > 1 {
			if err := c.sleep(ctx, w, sources.Backoff, "Marketo rejected a new token", min(time.Second, c.RetryDelay)); err != nil {
				return err
			}
		}
	}
}

func (c *client) build(ctx context.Context, r request, g *grant) (*http.Request, error) {
	method, query, contentType, body := http.MethodGet, r.query.Encode(), "", []byte(nil)
	switch {
	case r.post:
		method, contentType = http.MethodPost, "application/json"
	case len(c.endpoint.String())+len(r.path)+len(query) > longestURI:
		method, query, contentType, body = http.MethodPost, "_method=GET", "application/x-www-form-urlencoded", []byte(query)
	}
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, method, c.endpoint.String()+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = query
	built.Header.Set("Authorization", "Bearer "+g.AccessToken)
	if contentType != "" {
		built.Header.Set("Content-Type", contentType)
	}
	if r.prepare != nil {
		r.prepare(built)
	}
	return built, nil
}
