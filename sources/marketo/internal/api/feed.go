package api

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

// ErrEnough ends a feed early.
var ErrEnough = errors.New("enough of the feed")

// ActivityFeedPath is the feed of activities.
const ActivityFeedPath = "/rest/v1/activities.json"

// OpenFeed returns the request for a feed's page with the token or, without one, for its first from a time on.
func OpenFeed(ctx context.Context, c *Client, w sources.Watcher, feed Request, from time.Time, token string) (_ Request, err error) {
	// A second early, in case "since" leaves out its own instant.
	since := from.Add(-time.Second).UTC().Format(time.RFC3339)
	start := Request{Path: "/rest/v1/activities/pagingtoken.json", Query: url.Values{"sinceDatetime": {since}}, Permission: ReadActivities}
	feed.Permission, feed.Feed = ReadActivities, true
	if token == "" {
		err = c.Do(ctx, w, start, func(reply *gate.Reply) error {
			first, err := Decode[json.RawMessage](c, reply, start)
			token = first.NextPageToken
			if err == nil && token == "" {
				return reply.Malformed(errors.New("no nextPageToken"))
			}
			return err
		})
	}
	return feed.With("nextPageToken", token), err
}

// EachActivity passes on a feed's activities from a time on, oldest first. Their time is zero if it cannot be read.
func EachActivity(ctx context.Context, c *Client, w sources.Watcher, feed Request, from time.Time, use func(object []byte, at time.Time) error) error {
	feed, err := OpenFeed(ctx, c, w, feed, from, "")
	if err != nil {
		return err
	}
	err = EachTokenPage(ctx, c, w, feed, func(objects []json.RawMessage) error {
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
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}
