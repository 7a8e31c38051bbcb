package pendo

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// unsettled is how long Pendo says that a day can change.
const unsettled = 10 * day

// summed are the measures that show a total to have grown.
var summed = []string{"numEvents", "numMinutes"}

// eventCounter counts the windows of one request.
type eventCounter struct {
	*eventStream
	req sources.CountRequest
	// scope lacks only its window.
	scope row.Scope
}

// windowCount counts what a query selects, which is the scope.
type windowCount func(context.Context, query, row.Scope) ([]sources.RowCount, error)

func (s *eventStream) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	c := &eventCounter{eventStream: s, req: req, scope: row.Scope{Only: withinApps(req.Parts)}}
	if s.tags != nil {
		if _, _, err := s.tags.current(ctx, req.Watcher); err != nil {
			return nil, err
		}
		if dirty := s.tags.dirty(); len(dirty) > mostIDsInFilter {
			return nil, uncountable(fmt.Sprintf("Pendo is rebuilding %d %s", len(dirty), s.tagList))
		} else if len(dirty) > 0 {
			c.scope.Parent, c.scope.Except = s.id, dirty
		}
	}
	form := func(count windowCount) countForm {
		return func() ([]sources.RowCount, error) { return c.inHalves(ctx, req.Window, count) }
	}
	if !s.totals() {
		return s.client.countBy(ctx, s.name, form(c.timed(true)), form(c.timed(false)), form(c.rowsOnly))
	}
	// Rows alone are no form for totals: they would confirm one that has grown.
	return s.client.countBy(ctx, s.name, form(c.byHour), form(c.reduced), form(c.sumsThenRows))
}

// inHalves halves a window for as long as it is too much for Pendo.
func (c *eventCounter) inHalves(ctx context.Context, window span.Range, count windowCount) ([]sources.RowCount, error) {
	scope := c.scope
	scope.Window = window
	stored, err := c.req.Stored.Rows(scope)
	if err != nil {
		return nil, err
	}
	q := c.query(c.req.Parts, window.From.UnixMilli(), window.To.UnixMilli())
	q.filter, q.doubtEmpty = allOf(q.filter, noneOf(c.id, scope.Except)), stored > 0
	counts, err := count(ctx, q, scope)
	if !tooMuch(err) || window.Length() <= time.Hour {
		return counts, err
	}
	middle := window.From.Add(window.Length() / 2).Truncate(time.Hour)
	if !middle.After(window.From) {
		middle = middle.Add(time.Hour)
	}
	if counts, err = c.inHalves(ctx, window.Until(middle), count); err != nil {
		return nil, err
	}
	later, err := c.inHalves(ctx, window.Since(middle), count)
	return append(counts, later...), err
}

func (c *eventCounter) rowsOnly(ctx context.Context, q query, scope row.Scope) ([]sources.RowCount, error) {
	rows, err := c.client.countRows(ctx, c.req.Watcher, q, countStep)
	return []sources.RowCount{{Scope: scope, Rows: rows}}, err
}

// timed adds up the events' times too, or a late event and a deleted one would cancel.
func (c *eventCounter) timed(withRows bool) windowCount {
	return func(ctx context.Context, q query, scope row.Scope) ([]sources.RowCount, error) {
		fields := step{sumName(c.time): step{"sum": c.time}}
		if withRows {
			fields["rows"] = countStep
		}
		q.summary = step{"reduce": fields}
		object, err := c.client.summarize(ctx, c.req.Watcher, q)
		if err != nil || object == nil {
			return []sources.RowCount{{Scope: scope, Sums: []int64{0}}}, err
		}
		text := string(jsonrow.Member(object, sumName(c.time)))
		sum, err := strconv.ParseFloat(strings.Replace(text, "null", "0", 1), 64)
		if err != nil {
			return nil, fmt.Errorf("%w: its sum is %.40q", errNonsense, text)
		}
		// Every time lies in the window, which bounds how many there are, and for a few thousand settles it.
		rows, most := int64(math.Ceil(sum/float64(scope.Window.To.UnixMilli()))), int64(sum/float64(scope.Window.From.UnixMilli()))
		least := rows
		if withRows {
			rows, err = figure(object, "rows")
		} else if rows != most {
			rows, err = c.client.countRows(ctx, c.req.Watcher, q, countStep)
		}
		if err == nil && (rows < max(least, 0) || rows > most) {
			err = fmt.Errorf("%w: its sum is not that of %d times", errNonsense, rows)
		}
		count := sources.RowCount{Scope: scope, Rows: rows}
		const exactUpTo, mostSum = 1 << 53, 1 << 62
		if sum < mostSum {
			count.Sums = []int64{int64(sum)}
		}
		if sum >= exactUpTo {
			count.Slack = rows * int64(sum/exactUpTo+1) // Each addition may have rounded.
		}
		return []sources.RowCount{count}, err
	}
}

func (c *eventCounter) byHour(ctx context.Context, q query, scope row.Scope) ([]sources.RowCount, error) {
	return c.hours(ctx, q, scope, true)
}

func (c *eventCounter) reduced(ctx context.Context, q query, scope row.Scope) ([]sources.RowCount, error) {
	q.summary = step{"reduce": reducers(true)}
	whole := emptyCount(scope)
	object, err := c.client.summarize(ctx, c.req.Watcher, q)
	if err == nil && object != nil {
		err = addFigures(&whole, object, true)
	}
	return []sources.RowCount{whole}, err
}

// sumsThenRows takes two calls, and only steps that Pendo's own examples use.
func (c *eventCounter) sumsThenRows(ctx context.Context, q query, scope row.Scope) ([]sources.RowCount, error) {
	hours, err := c.hours(ctx, q, scope, false)
	if err != nil {
		return nil, err
	}
	whole := emptyCount(scope)
	for _, hour := range hours {
		for i, sum := range hour.Sums {
			whole.Sums[i] += sum
		}
	}
	whole.Rows, err = c.client.countRows(ctx, c.req.Watcher, q, countStep)
	if err == nil {
		err = plausible(whole)
	}
	return []sources.RowCount{whole}, err
}

// hours gives a count for each hour of UTC, whenever the subscription's hours begin.
func (c *eventCounter) hours(ctx context.Context, q query, scope row.Scope, withRows bool) (hours []sources.RowCount, err error) {
	q.summary = step{"group": step{"group": []string{c.time}, "fields": reducers(withRows)}}
	window, first, seen := scope.Window, scope.Window.From.Truncate(time.Hour), map[int64]bool{}
	begin := func() {
		hours = nil
		clear(seen)
		for from := first; from.Before(window.To); from = from.Add(time.Hour) {
			scope.Window = window.Since(from).Until(from.Add(time.Hour))
			hours = append(hours, emptyCount(scope))
		}
	}
	_, err = c.client.aggregate(ctx, c.req.Watcher, q, receiver{begin: begin, row: func(object []byte) error {
		ms, dated := jsonrow.Int(object, c.time)
		if !dated || seen[ms] || ms < window.From.UnixMilli() || ms >= window.To.UnixMilli() {
			return fmt.Errorf("%w: an hour is missing, repeated or not asked for", errNonsense)
		}
		seen[ms] = true
		return addFigures(&hours[time.UnixMilli(ms).Sub(first)/time.Hour], object, withRows)
	}})
	return hours, err
}

func emptyCount(scope row.Scope) sources.RowCount {
	return sources.RowCount{Scope: scope, Sums: make([]int64, len(summed))}
}

// sumName differs from the field's own, so that a plain row is never taken for a summary.
func sumName(field string) string { return field + "Sum" }

func reducers(withRows bool) step {
	fields := step{}
	for _, field := range summed {
		fields[sumName(field)] = step{"sum": field}
	}
	if withRows {
		fields["rows"] = countStep
	}
	return fields
}

func addFigures(count *sources.RowCount, object []byte, withRows bool) error {
	for i, field := range summed {
		if string(jsonrow.Member(object, sumName(field))) == "null" {
			continue // No row had the field.
		}
		sum, err := figure(object, sumName(field))
		if err != nil {
			return err
		}
		count.Sums[i] += sum
	}
	if !withRows {
		return nil
	}
	rows, err := figure(object, "rows")
	if err != nil {
		return err
	}
	count.Rows += rows
	return plausible(*count)
}

func plausible(count sources.RowCount) error {
	if count.Rows == 0 && count.Sums[0] > 0 {
		return fmt.Errorf("%w: it has events but no rows", errNonsense)
	}
	return nil
}
