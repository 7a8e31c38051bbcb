package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/internal/likeness"
)

// mostParentsCompared bounds the calls for a child's comparison.
const mostParentsCompared = 50

var errCompared = errors.New("enough records to compare")

// access is all that a request takes from the config, since any of it may name the tenant.
func (c *config) access() string {
	parts := []string{c.endpoint.String(), c.auth.basic}
	if p := c.auth.query; p != nil {
		parts = append(parts, p.Name, p.Value)
	}
	if o := c.auth.oauth; o != nil {
		parts = append(parts, o.TokenURL, o.ClientID, o.ClientSecret, strings.Join(o.Scopes, " "), o.EndpointParams.Encode())
	}
	for _, r := range c.resources {
		parts = append(parts, r.name, r.path, string(r.body))
		for _, p := range slices.Concat(r.params, r.headers) {
			parts = append(parts, p.Name, p.Value)
		}
	}
	return fmt.Sprintf("%q", parts)
}

// recognize compares every resource that has rows: one may be the same for all tenants, and another not.
func recognize(ctx context.Context, w sources.Watcher, lists []*list, file sources.FileRows) (string, error) {
	var verdicts []likeness.Verdict
	var declined error
	for _, l := range lists {
		c, err := likeness.New(file, l.name, l.tableKey())
		if err != nil {
			return "", err
		} else if c == nil {
			continue
		}
		if l.above == nil {
			err = l.compare(ctx, w, c, file)
		} else {
			err = l.compareChildren(ctx, w, c, file)
		}
		switch {
		case isDeclined(err) && !c.Shares():
			// Its own read will fail too, and write nothing.
			declined = cmp.Or(declined, err)
		case err != nil && (!c.Shares() || ctx.Err() != nil):
			return "", err
		case c.Verdict().Sure:
			return c.Verdict().Difference, nil
		default:
			verdicts = append(verdicts, c.Verdict())
		}
	}
	if verdicts == nil && declined != nil {
		return "", declined
	}
	return likeness.Decide(verdicts)
}

func isDeclined(err error) bool {
	return isGone(err) || hasStatus(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden)
}

// compare asks first for the time that the stored rows are from, since a long list may begin far from it.
func (l *list) compare(ctx context.Context, w sources.Watcher, c *likeness.Comparison, file sources.FileRows) error {
	times, err := file.Sample(l.name, timeColumn.Name)
	if err != nil {
		return err
	}
	if l.cursor.given() && len(times) > 0 {
		s, err := l.sample(ctx, w)
		if err != nil {
			return err
		}
		if earliest, dated := sources.ParseTime([]byte(slices.MinFunc(times, slices.Compare)[0])); dated && s.isTime() {
			d := &dating{list: l, from: new(s.below(markOf(earliest)))}
			if err := l.feed(ctx, w, c, d.ask(s)); c.Shares() || (err != nil && !isDeclined(err)) {
				return err
			}
		}
	}
	return l.feed(ctx, w, c, ask{})
}

// compareChildren asks for the children of parents that the file has some of.
func (l *list) compareChildren(ctx context.Context, w sources.Watcher, c *likeness.Comparison, file sources.FileRows) error {
	sample, err := file.Sample(l.name, l.column())
	if err != nil {
		return err
	}
	parents, err := l.parents(ctx, w)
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
		ids = slices.Sorted(maps.Keys(parents))
	}
	for _, id := range ids[:min(len(ids), mostParentsCompared)] {
		if err := l.feed(ctx, w, c, ask{parent: parents[id].unpack().fields}); c.Enough() || (err != nil && !isGone(err)) {
			return err
		}
	}
	return nil
}

// feed gives a comparison the records of a list, page by page, until it has enough.
func (l *list) feed(ctx context.Context, watcher sources.Watcher, c *likeness.Comparison, a ask) error {
	inherited, rows := map[string]string{}, &table{echoes: l.echoes()}
	for _, column := range l.inheritedKey() {
		inherited[column] = textOf(a.parent[column])
	}
	w := &walk{
		list: l, watcher: watcher, asked: a,
		use: func(object []byte) error {
			if c.Enough() {
				return nil
			}
			return c.Add(rows.withoutSecrets(object), inherited)
		},
		save: func(progress) error {
			if err := c.Flush(); err != nil || !c.Enough() {
				return err
			}
			return errCompared
		},
	}
	if err := w.run(ctx, progress{}); !errors.Is(err, errCompared) {
		return cmp.Or(err, c.Flush())
	}
	return nil
}
