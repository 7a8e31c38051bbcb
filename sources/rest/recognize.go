package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/internal/likeness"
	"tapdeck/sources/row"
)

// mostParentsCompared bounds the calls for a child's comparison.
const mostParentsCompared = 50

var errCompared = errors.New("enough records to compare")

// filterName is a parameter that pages, sorts or narrows a list within one account.
var filterName = regexp.MustCompile(`^(filters?_)?(limit|count|size|take|top|first|per_?page|page_?(size|limit)|max_?(results|records)|` +
	`(sort|order)(_?(by|order|dir|direction))?|direction|fields|select|include|expand|state|status|stage|type|kind|category|priority|labels?|tags?|assignee|` +
	`(is_|include_)?(active|archived|deleted|closed|open)|year|from|to|(start|end|from|to)_?(date|time)|(\w+_)?(since|until|after|before))$`)

func isFilter(name string) bool {
	return filterName.MatchString(names.SnakeCase(name))
}

// access is what a resource's requests take from the config, since any of it but a filter may name the tenant.
// The key is part of it, as rows cannot be compared under another.
func (c *config) access(of *resource) string {
	parts := append([]string{c.endpoint.String(), c.auth.basic}, of.tableKey()...)
	if p := c.auth.query; p != nil {
		parts = append(parts, p.Name, p.Value)
	}
	if client := c.TLS.Client; client != nil { // By its names, which a renewal keeps.
		parts = append(parts, client.Leaf.Subject.String(), client.Leaf.Issuer.String())
	}
	if o := c.auth.oauth; o != nil {
		parts = append(parts, o.Access()...)
	}
	for _, r := range slices.Backward(slices.Concat(of.ancestors, []*resource{of})) {
		parts = append(parts, r.path, withoutFilters(r.body))
		for _, p := range r.params {
			if !isFilter(p.Name) {
				parts = append(parts, p.Name, p.Value)
			}
		}
		for _, p := range r.headers {
			parts = append(parts, p.Name, p.Value)
		}
	}
	return fmt.Sprintf("%q", parts)
}

func withoutFilters(body []byte) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil {
		return string(body)
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return isFilter(name) })
	return fmt.Sprintf("%q", members)
}

// recognize compares every resource that has rows: one may be the same for all tenants, and another not.
func recognize(ctx context.Context, w sources.Watcher, resources []*resource, readers map[string]reader, file sources.FileRows) (string, error) {
	var verdicts []likeness.Verdict
	var declined error
	// overwrites is a difference under stored keys, which a list that was not compared cannot outweigh.
	var someUnchanged, overwrites bool
	var unsettled sources.UnsettledError
	for _, r := range resources {
		c, err := likeness.New(file, r.name, r.tableKey())
		switch {
		case errors.Is(err, sources.ErrUnchanged):
			someUnchanged = true
			continue
		case err != nil:
			return "", err
		case c == nil:
			continue
		}
		err = readers[r.name].compare(ctx, w, c, file)
		switch {
		case isDeclined(err) && !c.Shares():
			// Its own read will fail too, and write nothing.
			declined, unsettled = cmp.Or(declined, err), append(unsettled, r.name)
		case err != nil && (!c.Shares() || ctx.Err() != nil):
			return "", err
		case c.Verdict().Sure:
			return c.Verdict().Difference, nil
		default:
			verdicts = append(verdicts, c.Verdict())
			overwrites = overwrites || (c.Shares() && !c.Verdict().Same)
			if c.Empty() {
				unsettled = append(unsettled, r.name)
			}
		}
	}
	if someUnchanged && !overwrites {
		verdicts = append(verdicts, likeness.Verdict{Same: true})
	}
	if verdicts == nil && declined != nil {
		return "", declined
	}
	difference, err := likeness.Decide(verdicts)
	if difference == "" && err == nil && unsettled != nil {
		return "", unsettled
	}
	return difference, err
}

// compare asks first for the time that the stored rows are from, since a long list may begin far from it.
func (r *cursorReader) compare(ctx context.Context, w sources.Watcher, c *likeness.Comparison, file sources.FileRows) error {
	times, err := file.Sample(r.name, timeColumn.Name)
	if err != nil {
		return err
	}
	if len(times) > 0 {
		s, err := r.sample(ctx, w, time.Time{})
		if err != nil {
			return err
		}
		if earliest, dated := row.ParseTime([]byte(slices.MinFunc(times, slices.Compare)[0])); dated && s.isTime() {
			if err := r.feedSince(ctx, w, c, s, earliest); c.Shares() || (err != nil && !isDeclined(err)) {
				return err
			}
		}
	}
	return r.askAll(ctx, w, func(a requestArgs) error { return r.list.feed(ctx, w, c, a) })
}

// compare asks for the children of parents that the file has some of.
func (c *childReader) compare(ctx context.Context, w sources.Watcher, comparison *likeness.Comparison, file sources.FileRows) error {
	sample, err := file.Sample(c.name, c.column())
	if err != nil {
		return err
	}
	parents, err := c.parents(ctx, w)
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range sample {
		if _, listed := parents[row[0]]; listed {
			ids = append(ids, row[0])
		}
	}
	if ids == nil {
		ids = sortedKeys(parents)
	}
	var refusal error
	answered := false
	for _, id := range ids[:min(len(ids), mostParentsCompared)] {
		err := c.list.feed(ctx, w, comparison, requestArgs{parent: parents[id].unpack().fields})
		if comparison.Enough() || (err != nil && !concernsOneParent(err)) {
			return err
		} else if !isGone(err) {
			refusal, answered = err, answered || err == nil
		}
	}
	if answered {
		return nil
	}
	return refusal
}

// feed gives a comparison the records of a list, page by page, until it has enough.
func (l *list) feed(ctx context.Context, watcher sources.Watcher, c *likeness.Comparison, a requestArgs) error {
	inherited := map[string]string{}
	for _, column := range l.inheritedKey() {
		inherited[column] = textOf(a.parent[column])
	}
	w := l.newWalk(watcher, a, func(object []byte) error {
		if c.Enough() {
			return nil
		}
		return c.Add([]byte(secret.Conceal(string(object))), inherited)
	})
	w.save = func(progress) error {
		if err := c.Flush(); err != nil || !c.Enough() {
			return err
		}
		return errCompared
	}
	if err := w.run(ctx, progress{}); !errors.Is(err, errCompared) {
		return cmp.Or(err, c.Flush())
	}
	return nil
}
