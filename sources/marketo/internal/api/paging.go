package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/zeebo/xxh3"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
)

// Marketo's ceilings. Asset lists send 20 rows unless asked for more.
const (
	TokenPageSize  = 300
	OffsetPageSize = 200
)

// With returns the request with a parameter set.
func (r Request) With(name, value string) Request {
	query := url.Values{}
	maps.Copy(query, r.Query)
	query.Set(name, value)
	r.Query = query
	return r
}

// NothingFound may mean that a list is empty, that its parent is gone, or neither.
func NothingFound(err error) bool { return HasCode(err, CodeNoAssets, CodeNoObject) }

// FetchPage asks again if nothing was found, or if a page of a feed or a list that must be confirmed is empty.
func FetchPage[Row any](ctx context.Context, c *Client, w sources.Watcher, r Request) (Page[Row], error) {
	const mostTries = 3
	tries := 0
	ask := func() (Page[Row], error) {
		tries++
		return Fetch[Row](ctx, c, w, r)
	}
	page, err := paging.Confirm(ask, func(page Page[Row], err error) bool {
		empty := err == nil && len(page.Result) == 0
		return (r.Feed && empty) || (r.ConfirmEmpty && ((r.MayBeGone && NothingFound(err)) || (empty && page.NextPageToken == "")))
	})
	for NothingFound(err) && !r.MayBeGone && tries < mostTries {
		err = c.Sleep(ctx, w, sources.Backoff, "Marketo found nothing at "+r.Path, c.config.RetryDelay)
		if err == nil {
			page, err = ask()
		}
	}
	return page, err
}

// LongerOfTwo reads twice what decides the rest of a pass, so that one short reply leaves nothing out.
func LongerOfTwo[Row any](read func() ([]Row, error)) ([]Row, error) {
	first, err := read()
	if err != nil {
		return nil, err
	}
	second, err := read()
	if len(first) > len(second) {
		return first, err
	}
	return second, err
}

// FetchTwice is LongerOfTwo for a list without pages.
func FetchTwice[Row any](ctx context.Context, c *Client, w sources.Watcher, r Request) ([]Row, error) {
	return LongerOfTwo(func() ([]Row, error) {
		page, err := FetchPage[Row](ctx, c, w, r)
		return page.Result, err
	})
}

// EachTokenPage follows nextPageToken. A feed always sends one, and ends with moreResult false.
func EachTokenPage[Row any](ctx context.Context, c *Client, w sources.Watcher, r Request, use func([]Row) error) error {
	r = r.With("batchSize", strconv.Itoa(TokenPageSize))
	return paging.Chain{Stuck: Stuck(r), Done: r.Paged, Fetch: func(token string) (string, error) {
		if token != "" {
			r = r.With("nextPageToken", token)
		}
		page, err := FetchPage[Row](ctx, c, w, r)
		if err == nil {
			err = use(page.Result)
		}
		next, more := page.NextPageToken, page.MoreResult != nil && *page.MoreResult
		switch {
		case err == nil && more && next == "":
			return "", Stuck(r)
		case !more && ((page.MoreResult != nil && r.Feed) || (next == token && len(page.Result) == 0)):
			return "", err
		}
		return next, err
	}}.Follow(r.Query.Get("nextPageToken"))
}

// EachOffsetPage reads an asset list, which ends with a warning.
func EachOffsetPage(ctx context.Context, c *Client, w sources.Watcher, r Request, use func([]json.RawMessage) error) error {
	r = r.With("maxReturn", strconv.Itoa(OffsetPageSize))
	return paging.Offsets[json.RawMessage]{Size: OffsetPageSize, Key: assetKey, Use: use, Stuck: Stuck(r), Fetch: func(offset int) ([]json.RawMessage, bool, error) {
		get := Fetch[json.RawMessage]
		if offset == 0 {
			get = FetchPage[json.RawMessage]
		}
		page, err := get(ctx, c, w, r.With("offset", strconv.Itoa(offset)))
		if offset > 0 && NothingFound(err) {
			return nil, false, nil
		}
		return page.Result, err == nil && len(page.Result) == 0 && !bytes.Contains(bytes.ToLower(page.Warnings), []byte("no assets")), err
	}}.Read()
}

// assetKey tells a draft from its approved asset, and a program from the folder with its id.
func assetKey(object json.RawMessage) uint64 {
	id := jsonrow.Member(object, "id")
	if len(id) == 0 {
		return xxh3.Hash(object)
	}
	kind := jsonrow.Member(jsonrow.Member(object, "folderId"), "type")
	return xxh3.Hash(bytes.Join([][]byte{id, jsonrow.Member(object, "status"), kind}, []byte{0}))
}

// Stuck is the error of pages that repeat.
func Stuck(r Request) error {
	return &problem.Problem{What: fmt.Sprintf("Marketo's pages of %s do not advance", r.Path), Next: "retry later"}
}
