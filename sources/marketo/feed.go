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
)

// errEnough ends a feed early.
var errEnough = errors.New("enough of the feed")

// eachActivity passes on a feed's activities from a time on, oldest first. Their time is zero if it cannot be read.
func (c *client) eachActivity(ctx context.Context, w sources.Watcher, feed request, from time.Time, use func(object []byte, at time.Time) error) error {
	// A second early, in case "since" leaves out its own instant.
	since := from.Add(-time.Second).UTC().Format(time.RFC3339)
	start := request{path: "/rest/v1/activities/pagingtoken.json", query: url.Values{"sinceDatetime": {since}}, permission: readActivities}
	feed.permission, feed.feed = readActivities, true
	err := c.do(ctx, w, start, func(reply *gate.Reply) error {
		first, err := decode[json.RawMessage](c, reply, start)
		if err == nil && first.NextPageToken == "" {
			return reply.Malformed(errors.New("no nextPageToken"))
		}
		feed = feed.with("nextPageToken", first.NextPageToken)
		return err
	})
	if err != nil {
		return err
	}
	err = eachTokenPage(ctx, c, w, feed, func(objects []json.RawMessage) error {
		for _, object := range objects {
			text, _ := jsonrow.Text(object, "activityDate")
			at, known := sources.ParseTime([]byte(text))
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
