package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	valuesPerLookup = 300
	// mostSeenValues bounds what a keyQueue remembers. Past it, some values are looked up twice.
	mostSeenValues = 500_000
	// mostHalvings in a sweep find a dozen skipped keys or more, for two calls each.
	mostHalvings = 100
)

// record is one result of a lookup.
type record map[string]json.RawMessage

// text is a field as a filter value. It is empty for a null.
func (r record) text(field string) string {
	var text string
	if raw := r[field]; json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

// skipped tells a refusal from a record, which may have a field called status too.
func (r record) skipped() (reason api.Error, skipped bool) {
	given, explained := r["reasons"]
	if !explained || r.text("status") != "skipped" {
		return reason, false
	}
	var reasons []api.Error
	if json.Unmarshal(given, &reasons) != nil || len(reasons) == 0 {
		reasons = []api.Error{{Code: "none", Message: "no reason given"}}
	}
	return reasons[0], true
}

func (r record) write(ctx context.Context, rows *jsonrow.Decoder) error {
	delete(r, "seq") // It is the place in the reply, and no field.
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false) // A nested value is stored as it is spelled.
	if err := encoder.Encode(r); err != nil {
		return err
	}
	return rows.Row(ctx, bytes.TrimSpace(object.Bytes()))
}

// lookup asks for records that cannot be listed, by the values of one field.
type lookup struct {
	// path is such as /rest/v1/companies.json.
	path, permission string
	by               string
	fields           []string
	// doubts is set during a sweep.
	doubts *doubts
}

// doubts gathers the values for which a lack of records proves nothing.
type doubts struct {
	unanswered []string
	halvings   int
}

func (l lookup) request(values []string) api.Request {
	query := url.Values{"filterType": {l.by}, "filterValues": {strings.Join(values, ",")}, "fields": {strings.Join(l.fields, ",")}}
	return api.Request{Path: l.path, Permission: l.permission, Query: query, ConfirmEmpty: true}
}

// each passes on the records that have any of the values.
func (l lookup) each(ctx context.Context, c *api.Client, w sources.Watcher, values []string, use func(record) error) error {
	for some := range slices.Chunk(values, valuesPerLookup) {
		plain := slices.DeleteFunc(slices.Clone(some), hasComma)
		withComma := slices.DeleteFunc(slices.Clone(some), func(v string) bool { return !hasComma(v) })
		for _, alike := range [][]string{plain, withComma} {
			if err := l.ask(ctx, c, w, alike, use); err != nil {
				return err
			}
		}
	}
	return nil
}

// ask takes values that all have a comma, or none. Marketo may skip a value, and only "not found" says that it has no record.
func (l lookup) ask(ctx context.Context, c *api.Client, w sources.Watcher, values []string, use func(record) error) (err error) {
	var skips []api.Error
	sift := func(records []record) error {
		for _, r := range records {
			if reason, skipped := r.skipped(); !skipped {
				if err := use(r); err != nil {
					return err
				}
			} else if reason.Code != api.CodeNoObject {
				skips = append(skips, reason)
			}
		}
		return nil
	}
	switch {
	case len(values) == 0:
	case hasComma(values[0]):
		err = l.askWithComma(ctx, c, w, values, sift)
	default:
		err = api.EachTokenPage(ctx, c, w, l.request(values), sift)
	}
	if err != nil || len(skips) == 0 {
		return err
	}
	reason := skips[0].Scrubbed()
	// A skip does not name its value, so a sweep finds that by halves.
	if half := len(values) / 2; l.doubts != nil && len(skips) < len(values) {
		l.doubts.halvings++
		if l.doubts.halvings > mostHalvings {
			return &problem.Problem{What: fmt.Sprintf("Marketo skips too many values of %s to tell which records are gone (%v)", l.by, reason), Next: "retry later", Err: reason}
		}
		if err := l.ask(ctx, c, w, values[:half], use); err != nil {
			return err
		}
		return l.ask(ctx, c, w, values[half:], use)
	}
	l.noteUnanswered(values)
	w.Log().Warn(fmt.Sprintf("Marketo skipped %s of %s (%s); such records may be missing or out of date",
		show.Plural(int64(len(skips)), "value"), l.by, reason))
	return nil
}

func (l lookup) noteUnanswered(values []string) {
	if l.doubts != nil {
		l.doubts.unanswered = append(l.doubts.unanswered, values...)
	}
}

func hasComma(value string) bool { return strings.Contains(value, ",") }

// askWithComma sends as JSON the values that filterValues would split. That form takes only an object's dedupe field.
func (l lookup) askWithComma(ctx context.Context, c *api.Client, w sources.Watcher, values []string, use func([]record) error) error {
	var body struct {
		FilterType string              `json:"filterType"`
		Fields     []string            `json:"fields"`
		Input      []map[string]string `json:"input"`
	}
	body.FilterType, body.Fields = "dedupeFields", l.fields
	for _, value := range values {
		body.Input = append(body.Input, map[string]string{l.by: value})
	}
	r := api.Request{Path: l.path, Permission: l.permission, Query: url.Values{"_method": {"GET"}}, Post: true, Body: body, ConfirmEmpty: true}
	page, err := api.FetchPage[record](ctx, c, w, r)
	if err != nil {
		l.noteUnanswered(values)
		return api.WarnIfRefused(w, err, fmt.Sprintf("the records of %d values of %s that hold a comma are missing or out of date", len(values), l.by))
	}
	return use(page.Result)
}

// probe finds out whether Marketo answers this lookup, before anything is spent on its keys.
func (l lookup) probe(ctx context.Context, c *api.Client, w sources.Watcher) error {
	_, err := api.Fetch[record](ctx, c, w, l.request([]string{"1"}))
	return api.UnlessNothingFound(err)
}

// sweep ends a read. A stored record that it did not come upon may only have lost
// its link, so it is asked for by its own key, which is l.by, before it counts as deleted.
func (l lookup) sweep(ctx context.Context, c *api.Client, task sources.Task, rows *jsonrow.Decoder) error {
	return rows.Sweep(ctx, row.Scope{Parent: l.by, Again: func(ctx context.Context, keys []string) (_ []string, err error) {
		l.doubts = &doubts{}
		if len(keys) == 0 { // The read found nothing, so all are in doubt.
			err = l.refresh(ctx, c, task, rows)
		} else {
			err = l.store(ctx, c, task.Watcher, keys, rows)
		}
		if err != nil {
			return nil, err
		}
		return l.doubts.unanswered, rows.Flush(ctx)
	}})
}

func (l lookup) store(ctx context.Context, c *api.Client, w sources.Watcher, values []string, rows *jsonrow.Decoder) error {
	return l.each(ctx, c, w, values, func(r record) error { return r.write(ctx, rows) })
}

// refresh asks for every stored record by its key, which is l.by.
func (l lookup) refresh(ctx context.Context, c *api.Client, task sources.Task, rows *jsonrow.Decoder) error {
	keys, err := task.Stored.Keys("", valuesPerLookup)
	for err == nil && len(keys) > 0 {
		err = l.store(ctx, c, task.Watcher, keys, rows)
		if err == nil {
			keys, err = task.Stored.Keys(keys[len(keys)-1], valuesPerLookup)
		}
	}
	return err
}

// keyQueue gathers distinct values until they fill a call.
type keyQueue struct {
	send func(ctx context.Context, values []string) error
	// whole leaves out values that are not integers.
	whole bool

	waiting []string
	seen    map[xxh3.Uint128]bool
}

// add does nothing on a nil queue, which is a route that is not taken.
func (q *keyQueue) add(ctx context.Context, value string) error {
	if q == nil || value == "" {
		return nil
	}
	if _, err := strconv.ParseInt(value, 10, 64); q.whole && err != nil {
		return nil //nolint:nilerr // No record has such an id.
	}
	hash := xxh3.HashString128(value)
	if q.seen[hash] {
		return nil
	}
	if q.seen == nil || len(q.seen) == mostSeenValues {
		q.seen = map[xxh3.Uint128]bool{}
	}
	q.seen[hash] = true
	q.waiting = append(q.waiting, value)
	if len(q.waiting) < valuesPerLookup {
		return nil
	}
	return q.flush(ctx)
}

func (q *keyQueue) flush(ctx context.Context) error {
	if q == nil || len(q.waiting) == 0 {
		return nil
	}
	values := q.waiting
	q.waiting = nil
	return q.send(ctx, values)
}
