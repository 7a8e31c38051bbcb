package api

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
	ReadLeads         = "Read-Only Lead"
	ReadActivities    = "Read-Only Activity"
	ReadAssets        = "Read-Only Assets"
	ReadCampaigns     = "Read-Only Campaign"
	ReadCustomObjects = "Read-Only Custom Object"
)

// longestURI leaves some room under Marketo's 8 KB.
const longestURI = 8000

// Request is one call of the API.
type Request struct {
	Path       string
	Query      url.Values
	Permission string
	Post       bool
	// Body is sent as JSON.
	Body any
	// Feed marks a list whose last page has a token too.
	Feed bool
	// ConfirmEmpty has a page without rows asked for twice.
	ConfirmEmpty bool
	// MayBeGone marks a list for which "nothing found" is no surprise, such as a deleted parent's.
	MayBeGone bool
	// Unbudgeted calls find out what the budget is.
	Unbudgeted bool
	// Paged, if set, follows each page of a list with tokens, and gets the next one's.
	Paged func(next string) error
	// Attempts, if set, is the most that it gets.
	Attempts int
	// Prepare, if set, sees each attempt before it is sent.
	Prepare func(*http.Request)
}

// Page is a reply whose result is a list.
type Page[Row any] = Envelope[[]Row]

// Envelope is every JSON reply of the API.
type Envelope[Result any] struct {
	Success       *bool           `json:"success"`
	Errors        []Error         `json:"errors"`
	Warnings      json.RawMessage `json:"warnings"`
	Result        Result          `json:"result"`
	NextPageToken string          `json:"nextPageToken"`
	MoreResult    *bool           `json:"moreResult"`
}

// Fetch makes a call whose reply is JSON. Marketo's own errors come with HTTP 200.
func Fetch[Row any](ctx context.Context, c *Client, w sources.Watcher, r Request) (page Page[Row], err error) {
	err = c.Do(ctx, w, r, func(reply *gate.Reply) error {
		page, err = Decode[Row](c, reply, r)
		return err
	})
	return page, err
}

// FetchOne is Fetch for a reply that must hold a result.
func FetchOne[Row any](ctx context.Context, c *Client, w sources.Watcher, r Request, whole func(Row) bool) (row Row, err error) {
	err = c.Do(ctx, w, r, func(reply *gate.Reply) error {
		page, err := Decode[Row](c, reply, r)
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

// Decode reads a JSON reply whose result is a list, and turns its errors into Go's.
func Decode[Row any](c *Client, reply *gate.Reply, r Request) (Page[Row], error) {
	return DecodeAs[[]Row](c, reply, r)
}

// DecodeAs is Decode for a result of any shape.
func DecodeAs[Result any](c *Client, reply *gate.Reply, r Request) (page Envelope[Result], err error) {
	err = reply.DecodeJSON(&page)
	switch {
	case len(page.Errors) > 0:
		return page, c.classify(reply, r, page.Errors)
	case reply.StatusCode != http.StatusOK:
		return page, unexpectedStatus(reply)
	case err == nil && (page.Success == nil || !*page.Success):
		return page, reply.Malformed(errors.New("neither success nor an error"))
	case err == nil && r.Feed && page.MoreResult == nil && page.NextPageToken == "":
		return page, reply.Malformed(errors.New("no moreResult"))
	default:
		return page, err
	}
}

// Do makes a call with a token, and again with a new one if Marketo rejects it.
func (c *Client) Do(ctx context.Context, w sources.Watcher, r Request, read func(*gate.Reply) error) error {
	var used *Grant
	call := gate.Call{
		Request: func(ctx context.Context) (_ *http.Request, err error) {
			if !r.Unbudgeted {
				if err := c.spendCall(ctx, w); err != nil {
					return nil, err
				}
			}
			if used, err = c.SignIn(ctx, w); err != nil {
				return nil, err
			}
			return c.build(ctx, r, used)
		},
		Reply: read, Attempts: r.Attempts,
	}
	// A token can run out between its issue and its use, so one rejection of a new one proves nothing.
	const mostRejections = 3
	for rejections := 1; ; rejections++ {
		err := c.gate.Do(ctx, w, call)
		if err == nil && !r.Unbudgeted {
			c.calls.refusal.accepted()
		}
		if !HasCode(err, CodeTokenInvalid, CodeTokenExpired) || rejections == mostRejections {
			return err
		}
		c.token.current.CompareAndSwap(used, nil)
		if rejections > 1 {
			if err := c.Sleep(ctx, w, sources.Backoff, "Marketo rejected a new token", min(time.Second, c.config.RetryDelay)); err != nil {
				return err
			}
		}
	}
}

func (c *Client) build(ctx context.Context, r Request, g *Grant) (*http.Request, error) {
	method, query, contentType, body := http.MethodGet, r.Query.Encode(), "", []byte(nil)
	switch {
	case r.Post:
		method, contentType = http.MethodPost, "application/json"
	case len(c.config.Endpoint.String())+len(r.Path)+len(query) > longestURI:
		method, query, contentType, body = http.MethodPost, "_method=GET", "application/x-www-form-urlencoded", []byte(query)
	}
	if r.Body != nil {
		var err error
		if body, err = json.Marshal(r.Body); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, method, c.config.Endpoint.String()+r.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = query
	built.Header.Set("Authorization", "Bearer "+g.AccessToken)
	if contentType != "" {
		built.Header.Set("Content-Type", contentType)
	}
	if r.Prepare != nil {
		r.Prepare(built)
	}
	return built, nil
}
