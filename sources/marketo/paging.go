package marketo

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
const tokenPageSize, offsetPageSize = 300, 200

func (r request) with(name, value string) request {
	query := url.Values{}
	maps.Copy(query, r.query)
	query.Set(name, value)
	r.query = query
	return r
}

// nothingFound may mean that a list is empty, that its parent is gone, or neither.
func nothingFound(err error) bool { return hasCode(err, codeNoAssets, codeNoObject) }

// fetchPage asks again if nothing was found, or if a page of a feed or a list that must be confirmed is empty.
func fetchPage[Row any](ctx context.Context, c *client, w sources.Watcher, r request) (envelope[Row], error) {
	const mostTries = 3
	tries := 0
	ask := func() (envelope[Row], error) {
		tries++
		return fetch[Row](ctx, c, w, r)
	}
	page, err := paging.Confirm(ask, func(page envelope[Row], err error) bool {
		empty := err == nil && len(page.Result) == 0
		return (r.feed && empty) || (r.confirmEmpty && ((r.mayBeGone && nothingFound(err)) || (empty && page.NextPageToken == "")))
	})
	for nothingFound(err) && !r.mayBeGone && tries < mostTries {
		err = c.sleep(ctx, w, sources.Backoff, "Marketo found nothing at "+r.path, c.RetryDelay)
		if err == nil {
			page, err = ask()
		}
	}
	return page, err
}

// longerOfTwo reads twice what decides the rest of a pass, so that one short reply leaves nothing out.
func longerOfTwo[Row any](read func() ([]Row, error)) ([]Row, error) {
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

// fetchTwice is longerOfTwo for a list without pages.
func fetchTwice[Row any](ctx context.Context, c *client, w sources.Watcher, r request) ([]Row, error) {
	return longerOfTwo(func() ([]Row, error) {
		page, err := fetchPage[Row](ctx, c, w, r)
		return page.Result, err
	})
}

// eachTokenPage follows nextPageToken. A feed always sends one, and ends with moreResult false.
func eachTokenPage[Row any](ctx context.Context, c *client, w sources.Watcher, r request, use func([]Row) error) error {
	r = r.with("batchSize", strconv.Itoa(tokenPageSize))
	return paging.Chain{Stuck: stuck(r), Done: r.paged, Fetch: func(token string) (string, error) {
		if token != "" {
			r = r.with("nextPageToken", token)
		}
		page, err := fetchPage[Row](ctx, c, w, r)
		if err == nil {
			err = use(page.Result)
		}
		next, more := page.NextPageToken, page.MoreResult != nil && *page.MoreResult
		switch {
		case err == nil && more && next == "":
			return "", stuck(r)
		case !more && ((page.MoreResult != nil && r.feed) || (next == token && len(page.Result) == 0)):
			return "", err
		}
		return next, err
	}}.Follow(r.query.Get("nextPageToken"))
}

// eachOffsetPage reads an asset list, which ends with a warning.
func eachOffsetPage(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
	r = r.with("maxReturn", strconv.Itoa(offsetPageSize))
	return paging.Offsets[json.RawMessage]{Size: offsetPageSize, Key: assetKey, Use: use, Stuck: stuck(r), Fetch: func(offset int) ([]json.RawMessage, bool, error) {
		get := fetch[json.RawMessage]
		if offset == 0 {
			get = fetchPage[json.RawMessage]
		}
		page, err := get(ctx, c, w, r.with("offset", strconv.Itoa(offset)))
		if offset > 0 && nothingFound(err) {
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

func stuck(r request) error {
	return &problem.Problem{What: fmt.Sprintf("Marketo's pages of %s do not advance", r.path), Next: "retry later"}
}
