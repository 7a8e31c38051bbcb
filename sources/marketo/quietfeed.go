package marketo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	// quietPages in a row without an activity make a group of types quiet.
	quietPages = 4
	// reachBack is how many times older than its window a scan starts. The scans of a backfill
	// then add up to about twice the log at most, and a short catch-up does not go back to start_date.
	reachBack = 6
	// mostKeptActivities bounds what is kept of a scan.
	mostKeptActivities = 20_000
)

// quietFeeds are one pass's groups of types whose feed has long stretches of empty pages. Those show
// no date, so a window's read would scan on to the next activity, which may be the present. One scan serves many windows instead.
type quietFeeds struct{ groups sync.Map }

// of returns nil unless the types were noted as quiet.
func (q *quietFeeds) of(types []int64) *quietFeed {
	found, _ := q.groups.Load(fmt.Sprint(types))
	feed, _ := found.(*quietFeed)
	return feed
}

func (q *quietFeeds) note(types []int64) {
	q.groups.LoadOrStore(fmt.Sprint(types), &quietFeed{lock: sources.NewSlots(1, "Waiting for another window's scan of the feed")})
}

// quietFeed is the latest scan of one group.
type quietFeed struct {
	// lock guards the rest.
	lock *sources.Slots
	// scanned is the time that the scan passed through. Its activities are here from keptFrom on.
	scanned    span.Range
	keptFrom   time.Time
	activities []keptActivity
}

type keptActivity struct {
	object json.RawMessage
	at     time.Time
	// late means that it came after a newer one, so its own window may not have reached it.
	late bool
}

// window returns the task's activities, and late ones from before it. It cannot serve a time with too many to keep.
func (q *quietFeed) window(ctx context.Context, c *api.Client, task sources.Task, feed api.Request) (objects []json.RawMessage, served bool, err error) {
	turn, err := q.lock.Acquire(ctx, task.Watcher, sources.Pacing)
	defer turn.Release()
	window := task.Window
	if err == nil && (window.From.Before(q.scanned.From) || window.To.After(q.scanned.To)) {
		err = q.scan(ctx, c, task, feed)
	}
	if err != nil || window.From.Before(q.keptFrom) {
		return nil, false, err
	}
	for _, a := range q.activities {
		if a.at.Before(window.To) && (a.late || !a.at.Before(window.From)) {
			objects = append(objects, a.object)
		}
	}
	return objects, true, nil
}

func (q *quietFeed) scan(ctx context.Context, c *api.Client, task sources.Task, feed api.Request) error {
	now, window := c.Now(), task.Window
	scanned := span.Range{From: now.Add(-reachBack * now.Sub(window.From)), To: now}.Since(task.Windowed.Start)
	if scanned.From.After(window.From) || (!q.scanned.Empty() && !window.From.Before(q.scanned.From)) {
		scanned.From = window.From // The pass is going forwards.
	}
	feed, err := api.OpenFeed(ctx, c, task.Watcher, feed, scanned.From, "")
	if err != nil {
		return err
	}
	var activities []keptActivity
	keptFrom, newest, end := scanned.From, scanned.From, feedEnd{}
	// The end of the feed is the end of every window of this pass.
	scanned.To = now.AddDate(1, 0, 0)
	err = api.EachTokenPage(ctx, c, task.Watcher, feed, func(page []json.RawMessage) error {
		later, reached := 0, newest
		for _, object := range page {
			text, _ := jsonrow.Text(object, "activityDate")
			at, _ := row.ParseTime([]byte(text))
			activities = append(activities, keptActivity{object: slices.Clone(object), at: at, late: at.Before(newest)})
			if at.After(newest) {
				newest = at
			}
			if !at.Before(window.To) {
				later++
			}
		}
		if extra := len(activities) - mostKeptActivities; extra > 0 {
			dropped := activities[:extra+mostKeptActivities/2]
			keptFrom = slices.MaxFunc(dropped, func(a, b keptActivity) int { return a.at.Compare(b.at) }).at.Add(time.Second)
			activities = slices.Clone(activities[len(dropped):])
		}
		if !end.passed(len(page), later) {
			return nil
		}
		scanned.To = slices.MaxFunc([]time.Time{window.To, reached}, time.Time.Compare)
		return api.ErrEnough
	})
	if err != nil && !errors.Is(err, api.ErrEnough) {
		return err
	}
	q.scanned, q.keptFrom, q.activities = scanned, keptFrom, activities
	return nil
}

// feedEnd tells when a feed has passed a window. Its dates are only nearly in order, so that takes a full page of later ones, or two short ones.
type feedEnd struct{ wasPast bool }

func (e *feedEnd) passed(rows, later int) bool {
	if rows == 0 {
		return false
	}
	past, wasPast := later == rows, e.wasPast
	e.wasPast = past
	return past && (wasPast || later >= api.TokenPageSize)
}
