package marketo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
)

// samplePoints is how many pages of the feed are looked at for each group of types.
const samplePoints = 4

// price samples the feed if no export has shown what the selection weighs.
func (a *activities) price(ctx context.Context, q sources.Inquiry) (sources.Tariff, error) {
	tariff, err := a.priceReads(ctx, q)
	if err != nil || q.Sized || len(q.Due) == 0 {
		return tariff, err
	}
	if tariff.Sample, err = a.sample(ctx, q); err != nil {
		q.Watcher.Log().Info("the feed cannot be sampled, so the size is unknown", "error", err)
	}
	return tariff, ctx.Err()
}

func (a *activities) sample(ctx context.Context, q sources.Inquiry) (*sources.Sample, error) {
	var types []string
	for _, view := range q.Plan.Views {
		types = append(types, paging.Texts(view.Only.Values)...)
	}
	if types == nil {
		return nil, nil
	}
	var sample sources.Sample
	span := sources.Range{From: q.Due[0].From, To: q.Due[len(q.Due)-1].To}
	for group := range slices.Chunk(types, typesPerFeed) {
		feed := request{path: activityFeedPath}.with("activityTypeIds", strings.Join(group, ","))
		var bytes int
		var seen time.Duration
		for point, from := 1, span.From; point <= samplePoints && from.Before(span.To); point++ {
			size, until, err := a.weighPage(ctx, q.Watcher, feed, span.Since(from))
			if err != nil {
				return nil, err
			}
			bytes, seen = bytes+size, seen+until.Sub(from)
			// Each point falls at another time of day.
			next := span.From.Add((span.Length() / samplePoints * time.Duration(point)).Truncate(day) + day/samplePoints*time.Duration(point))
			if from = next; until.After(next) {
				from = until
			}
		}
		sample.BytesPerHour += float64(bytes) / max(seen, time.Second).Hours()
		sample.Thin = sample.Thin || seen < min(span.Length()/2, samplePoints*day)
	}
	return &sample, nil
}

// weighPage returns what a page's worth of activities from the window's start would take in an export, and where they end.
func (a *activities) weighPage(ctx context.Context, w sources.Watcher, feed request, window sources.Range) (bytes int, until time.Time, err error) {
	rows, until := 0, window.To
	err = a.eachActivity(ctx, w, feed, window.From, func(object []byte, at time.Time) error {
		if !at.Before(window.To) {
			return errEnough
		}
		// The page's first rows may have been left out as too early.
		if bytes, rows = bytes+exportedSize(object), rows+1; rows < tokenPageSize*9/10 {
			return nil
		}
		if until = window.From; at.After(until) {
			until = at
		}
		return errEnough
	})
	return bytes, until, err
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
