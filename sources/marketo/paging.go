package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"tapdeck/sources"
)

// Marketo's ceilings on a page. Asset lists send 20 rows unless asked for more.
const (
	tokenPageSize  = 300
	offsetPageSize = 200
)

func (r request) with(name, value string) request {
	query := url.Values{}
	maps.Copy(query, r.query)
	query.Set(name, value)
	r.query = query
	return r
}

// fetchList takes "nothing found" for an empty list: its parent may just have been deleted.
func fetchList[Row any](ctx context.Context, c *client, w sources.Watcher, r request) (envelope[Row], error) {
	page, err := fetch[Row](ctx, c, w, r)
	if hasCode(err, codeNoAssets, codeNoObject) {
		return envelope[Row]{}, nil
	}
	return page, err
}

func onePage(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
	page, err := fetchList[json.RawMessage](ctx, c, w, r)
	if err != nil {
		return err
	}
	return use(page.Result)
}

// eachTokenPage follows nextPageToken. A feed always sends one, and ends with moreResult false.
func eachTokenPage[Row any](ctx context.Context, c *client, w sources.Watcher, r request, use func([]Row) error) error {
	r = r.with("batchSize", strconv.Itoa(tokenPageSize))
	for {
		page, err := fetchList[Row](ctx, c, w, r)
		if err == nil {
			err = use(page.Result)
		}
		more := page.MoreResult != nil && *page.MoreResult
		switch {
		case err != nil:
			return err
		case !more && (page.NextPageToken == "" || (page.MoreResult != nil && r.feed)):
			return nil
		case page.NextPageToken == "" || page.NextPageToken == r.query.Get("nextPageToken"):
			if !more && len(page.Result) == 0 {
				return nil
			}
			return stuck(r)
		}
		r = r.with("nextPageToken", page.NextPageToken)
	}
}

func stuck(r request) error {
	return &sources.Problem{What: fmt.Sprintf("Marketo's pages of %s do not advance", r.path), Next: "retry later"}
}

// eachOffsetPage reads an asset list until a page is short.
func eachOffsetPage(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
	r = r.with("maxReturn", strconv.Itoa(offsetPageSize))
	var previous json.RawMessage
	for offset := 0; ; offset += offsetPageSize {
		page, err := fetchList[json.RawMessage](ctx, c, w, r.with("offset", strconv.Itoa(offset)))
		if err == nil {
			err = use(page.Result)
		}
		if err != nil || len(page.Result) < offsetPageSize {
			return err
		}
		if bytes.Equal(page.Result[0], previous) {
			return stuck(r)
		}
		previous = page.Result[0]
	}
}
