package marketo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/marketo/internal/api"
)

// samplePoints is how many pages of the feed are looked at for each group of types.
const samplePoints = 4

// estimate samples the feed if no export has shown what the selection weighs.
func (a *activities) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	estimate, err := a.estimateReads(ctx, q)
	if err != nil || q.Sized || len(q.Due) == 0 {
		return estimate, err
	}
	if estimate.Sample, err = a.sample(ctx, q); err != nil {
		q.Watcher.Log().Info("the feed cannot be sampled, so the size is unknown", "error", err)
	}
	return estimate, ctx.Err()
}

func (a *activities) sample(ctx context.Context, q sources.EstimateRequest) (*sources.Sample, error) {
	var types []string
	for _, view := range q.Plan.Views {
		types = append(types, paging.Texts(view.Only.Values)...)
	}
	if types == nil {
		return nil, nil
	}
	var sample sources.Sample
	stretch := span.Range{From: q.Due[0].From, To: q.Due[len(q.Due)-1].To}
	for group := range slices.Chunk(types, typesPerFeed) {
		feed := api.Request{Path: api.ActivityFeedPath}.With("activityTypeIds", strings.Join(group, ","))
		bytes, thin, err := a.weigh(ctx, q.Watcher, feed, stretch)
		if err != nil {
			return nil, err
		}
		sample.BytesPerHour, sample.Thin = sample.BytesPerHour+bytes/stretch.Length().Hours(), sample.Thin || thin
	}
	return &sample, nil
}

// weigh looks at pages spread over the range. It takes the time between them to be like the middle one, since a mailing can fill a page in a second.
func (a *activities) weigh(ctx context.Context, w sources.Watcher, feed api.Request, stretch span.Range) (bytes float64, thin bool, err error) {
	var rates []float64
	var busy time.Duration
	unseen := stretch.Length()
	for left, from := samplePoints, stretch.From; left > 0 && from.Before(stretch.To); left-- {
		size, rows, err := a.weighPage(ctx, w, feed, stretch.Since(from))
		if err != nil {
			return 0, false, err
		}
		bytes, busy, unseen = bytes+float64(size), busy+rows.Length(), unseen-rows.To.Sub(from)
		rates = append(rates, float64(size)/max(rows.Length(), time.Second).Hours())
		// Each page falls at another time of day.
		skip := (stretch.To.Sub(rows.To) / time.Duration(left)).Truncate(day)
		from = rows.To
		if skip > 0 {
			from = from.Add(skip + day/samplePoints)
		}
	}
	slices.Sort(rates)
	return bytes + unseen.Hours()*rates[(len(rates)-1)/2], unseen > stretch.Length()/2 && busy < samplePoints*day, nil
}

// weighPage returns what a page's worth of activities from the window's start would take in an export, and the time from the first of them until the page or the window ends.
func (a *activities) weighPage(ctx context.Context, w sources.Watcher, feed api.Request, window span.Range) (bytes int, rows span.Range, err error) {
	// A little under a page, since its first rows may be left out as too early.
	const enough = api.TokenPageSize * 9 / 10
	seen, rows := 0, window
	err = api.EachActivity(ctx, a.client, w, feed, window.From, func(object []byte, at time.Time) error {
		if !at.Before(window.To) {
			return api.ErrEnough
		} else if at.Before(rows.From) {
			at = rows.From
		}
		bytes, seen = bytes+exportedSize(object), seen+1
		switch seen {
		case 1:
			rows.From = at
		case enough:
			rows.To = at
			return api.ErrEnough
		}
		return nil
	})
	return bytes, rows, err
}

// exportedSize is about the length of an activity's line of CSV, in which its attributes are one quoted JSON object.
func exportedSize(object []byte) (size int) {
	var fields map[string]json.RawMessage
	var attributes []struct{ Name, Value json.RawMessage }
	_ = json.Unmarshal(object, &fields)
	_ = json.Unmarshal(fields["attributes"], &attributes)
	for name, value := range fields {
		if name != "attributes" && name != "id" {
			size += len(strings.Trim(string(value), `"`)) + len(",")
		}
	}
	for _, one := range attributes {
		member := string(one.Name) + ":" + string(one.Value) + ","
		size += len(member) + strings.Count(member, `"`)
	}
	return size + len(`"{}"`)
}
