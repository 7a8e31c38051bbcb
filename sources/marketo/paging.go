package marketo

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/zeebo/xxh3"

	"tapdeck/sources"
)

const (
	// tokenPageSize is Marketo's ceiling.
	tokenPageSize = 300
	// longestLoop is the most page tokens that are remembered: twice a day's usual calls.
	longestLoop = 100_000
)

func (r request) with(name, value string) request {
	query := url.Values{}
	maps.Copy(query, r.query)
	query.Set(name, value)
	r.query = query
	return r
}

// nothingFound may mean that a list is empty, that its parent is gone, or neither.
func nothingFound(err error) bool { return hasCode(err, codeNoAssets, codeNoObject) }

// fetchPage asks again if nothing was found, or if a list that must be confirmed is empty.
func fetchPage[Row any](ctx context.Context, c *client, w sources.Watcher, r request) (envelope[Row], error) {
	const mostTries = 3
	for tries := 1; ; tries++ {
		page, err := fetch[Row](ctx, c, w, r)
		empty := nothingFound(err) || (err == nil && len(page.Result) == 0 && page.NextPageToken == "")
		switch {
		case nothingFound(err) && !r.mayBeGone && tries < mostTries:
			if err := c.sleep(ctx, w, sources.Backoff, "Marketo found nothing at "+r.path, c.RetryDelay); err != nil {
				return page, err
			}
		case !empty || !r.confirmEmpty || tries > 1:
			return page, err
		}
	}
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

func onePage(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
	page, err := fetchPage[json.RawMessage](ctx, c, w, r)
	if err != nil {
		return err
	}
	return use(page.Result)
}

// eachTokenPage follows nextPageToken. A feed always sends one, and ends with moreResult false.
func eachTokenPage[Row any](ctx context.Context, c *client, w sources.Watcher, r request, use func([]Row) error) error {
	r = r.with("batchSize", strconv.Itoa(tokenPageSize))
	asked := map[uint64]bool{}
	for {
		page, err := fetchPage[Row](ctx, c, w, r)
		if err == nil {
			err = use(page.Result)
		}
		if len(asked) == longestLoop {
			clear(asked)
		}
		token, more := r.query.Get("nextPageToken"), page.MoreResult != nil && *page.MoreResult
		asked[xxh3.HashString(token)] = true
		switch {
		case err != nil:
			return err
		case !more && (page.NextPageToken == "" || (page.MoreResult != nil && r.feed)):
			return nil
		case !more && page.NextPageToken == token && len(page.Result) == 0:
			return nil
		case page.NextPageToken == "" || asked[xxh3.HashString(page.NextPageToken)]:
			return stuck(r)
		}
		r = r.with("nextPageToken", page.NextPageToken)
	}
}

func stuck(r request) error {
	return &sources.Problem{What: fmt.Sprintf("Marketo's pages of %s do not advance", r.path), Next: "retry later"}
}
