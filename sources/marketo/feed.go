package marketo

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// errEnough ends a feed early.
var errEnough = errors.New("enough of the feed")

const activityFeedPath = "/rest/v1/activities.json"

// openFeed returns the request for a feed's page with the token or, without one, for its first from a time on.
func (c *client) openFeed(ctx context.Context, w sources.Watcher, feed request, from time.Time, token string) (_ request, err error) {
	// A second early, in case "since" leaves out its own instant.
	since := from.Add(-time.Second).UTC().Format(time.RFC3339)
	start := request{path: "/rest/v1/activities/pagingtoken.json", query: url.Values{"sinceDatetime": {since}}, permission: readActivities}
	feed.permission, feed.feed = readActivities, true
	if token == "" {
		err = c.do(ctx, w, start, func(reply *gate.Reply) error {
			first, err := decode[json.RawMessage](c, reply, start)
			token = first.NextPageToken
			if err == nil && token == "" {
				return reply.Malformed(errors.New("no nextPageToken"))
			}
			return err
		})
	}
	return feed.with("nextPageToken", token), err
}

// eachActivity passes on a feed's activities from a time on, oldest first. Their time is zero if it cannot be read.
func (c *client) eachActivity(ctx context.Context, w sources.Watcher, feed request, from time.Time, use func(object []byte, at time.Time) error) error {
	feed, err := c.openFeed(ctx, w, feed, from, "")
	if err != nil {
		return err
	}
	err = eachTokenPage(ctx, c, w, feed, func(objects []json.RawMessage) error {
		for _, object := range objects {
			text, _ := jsonrow.Text(object, "activityDate")
			at, known := row.ParseTime([]byte(text))
			if known && at.Before(from) {
				continue
			}
			if err := use(object, at); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
