package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	hourMs = int64(time.Hour / time.Millisecond)
	dayMs  = 24 * hourMs
	// maxMoment, the year 10000, keeps bucket arithmetic from overflowing.
	maxMoment = 253402300800000
	// maxBuckets is over a century of hours.
	maxBuckets = 1_000_000
)

// series is a half-open range of whole buckets.
type series struct{ from, to int64 }

// bucketFunc returns the start of the nth bucket after the one that holds ms.
type bucketFunc func(zone *time.Location, ms, n int64) int64

func hourBucket(zone *time.Location, ms, n int64) int64 {
	_, offset := time.UnixMilli(ms).In(zone).Zone()
	shift := time.Duration(offset) * time.Second
	return time.UnixMilli(ms).Add(shift).Truncate(time.Hour).Add(-shift).UnixMilli() + n*hourMs
}

func dayBucket(zone *time.Location, ms, n int64) int64 {
	year, month, day := time.UnixMilli(ms).In(zone).Date()
	return time.Date(year, month, day+int(n), 0, 0, 0, 0, zone).UnixMilli()
}

func (q *query) parseSeries(raw any) error {
	params, err := object(raw, "timeSeries", "period", "first", "last", "count")
	if err != nil {
		return err
	}
	period, _ := params["period"].(string)
	bucket := map[string]bucketFunc{"hourRange": hourBucket, "dayRange": dayBucket}[period]
	if bucket == nil {
		return fmt.Errorf("unknown period '%v'", params["period"])
	}
	if q.First, err = q.wholeNumber(params, "first", maxMoment); err != nil {
		return err
	}
	if err := q.parseSeriesEnd(params, bucket); err != nil {
		return err
	}
	from, to := min(q.First, q.Last), max(q.First, q.Last)
	q.series = &series{bucket(q.opts.Zone, from, 0), bucket(q.opts.Zone, to, 1)}
	q.span = to - from
	if period == "dayRange" {
		q.span = q.series.to - q.series.from
		if timeFields[q.Source] == "hour" {
			q.then(q.mergeDays)
		}
	}
	return nil
}

func (q *query) parseSeriesEnd(params Record, bucket bucketFunc) (err error) {
	_, counted := params["count"]
	if _, ended := params["last"]; counted == ended {
		return errors.New("timeSeries takes either last or count")
	}
	if !counted {
		q.Last, err = q.wholeNumber(params, "last", maxMoment)
		if err == nil && q.Last < q.First {
			return errors.New("timeSeries has last before first")
		}
		return err
	}
	count, err := q.wholeNumber(params, "count", maxBuckets)
	switch {
	case err != nil:
		return err
	case count > 0:
		q.Last = bucket(q.opts.Zone, q.First, count) - 1
	case count < 0:
		q.Last = bucket(q.opts.Zone, q.First, count+1)
	default:
		return errors.New("timeSeries has a count of 0")
	}
	return nil
}

// wholeNumber reads a number, or an expression in a string.
func (q *query) wholeNumber(params Record, name string, largest int64) (int64, error) {
	value := params[name]
	if text, ok := value.(string); ok {
		evaluate, err := q.compile(text)
		if err != nil {
			return 0, fmt.Errorf("cannot parse '%s' in timeSeries: %w", name, err)
		}
		value = evaluate(&Row{})
	}
	n, ok := scalar(value).(int64)
	if !ok || n > largest || n < -largest {
		return 0, fmt.Errorf("'%s' in timeSeries must be a whole number within range", name)
	}
	return n, nil
}

// measures says how each measure of two hourly totals combines.
var measures = map[string]func(a, b int64) int64{
	"numEvents":  func(a, b int64) int64 { return a + b },
	"numMinutes": func(a, b int64) int64 { return a + b },
	"firstTime":  func(a, b int64) int64 { return min(a, b) },
	"lastTime":   func(a, b int64) int64 { return max(a, b) },
}

// mergeDays turns hourly totals into totals for the subscription's days.
func (q *query) mergeDays(rows []*Row) []*Row {
	var out []*Row
	days := map[string]*Row{}
	for _, row := range rows {
		record := row.Record()
		record["day"] = exact(dayBucket(q.opts.Zone, row.integer("hour"), 0))
		delete(record, "hour")
		for name := range measures {
			delete(record, name)
		}
		identity := string(must(json.Marshal(record)))
		day := days[identity]
		if day == nil {
			day = &Row{Fields: record}
			days[identity], out = day, append(out, day)
		}
		for name, combine := range measures {
			n, measured := scalar(row.get(name)).(int64)
			if !measured {
				continue
			}
			if day.get(name) != nil {
				n = combine(day.integer(name), n)
			}
			day.Fields[name] = exact(n)
		}
	}
	return out
}
