package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// refusals are what one read of a child resource has been refused. The stored rows that they hide stay.
type refusals struct {
	// first is the earliest for a parent, and statuses are those of all.
	first    error
	statuses map[string]bool
	// midway came after some of a parent's pages, so that the rest are known to be missing.
	midway error
	// ancestors are those above the parents whose own children could not be listed, by their keys as JSON.
	ancestors map[string]bool
}

func newRefusals() *refusals {
	return &refusals{statuses: map[string]bool{}, ancestors: map[string]bool{}}
}

// note takes the end of one parent's walk.
func (r *refusals) note(at *childPosition, walked progress, err error) {
	answer, _ := errors.AsType[statusError](err)
	if !concernsOneParent(err) {
		at.Found = at.Found || err == nil
		return
	}
	r.first, r.statuses[strconv.Itoa(answer.status)] = cmp.Or(r.first, err), true
	if walked.Pages > 0 && !isGone(err) {
		r.midway, at.Unfinished = cmp.Or(r.midway, err), true
	}
}

// fault fails a read once every parent has had its turn. A lone parent may have nothing to be found.
func (r *refusals) fault(at childPosition, parents int) error {
	known, isKnown := errors.AsType[*problem.Problem](r.first)
	switch {
	case r.midway != nil:
		return r.midway
	case at.Found || (parents < 2 && isGone(r.first)):
		return nil
	case isKnown && parents > 1:
		return &problem.Problem{What: fmt.Sprintf("all %s were refused: %s", show.Plural(int64(parents), "parent"), known.What), Next: known.Next, Err: known}
	default:
		return r.first
	}
}

// warning is about the parents that are listed and yet were refused.
func (r *refusals) warning(of *resource, unread []string) string {
	text := fmt.Sprintf("the server gives no %s for %s of %s, such as %.60s", of.name, show.Plural(int64(len(unread)), "record"), of.parent, unread[0])
	if r.first != nil {
		text += " (HTTP " + strings.Join(sortedKeys(r.statuses), ", ") + ")"
	}
	return text + "; their stored rows stay, and they are asked for again in the next sync"
}

func (r *refusals) noteAncestor(above *resource, grandparent parent) {
	encoded, _ := json.Marshal(above.keyOf(grandparent))
	r.ancestors[string(encoded)] = true
}

// hides reports whether a parent, whose id starts with its ancestors' keys, is below one that was refused.
func (r *refusals) hides(id string) bool {
	var key []value
	_ = json.Unmarshal([]byte(id), &key) // Any other id has no ancestor.
	for length := range key {
		if encoded, _ := json.Marshal(key[:length]); r.ancestors[string(encoded)] {
			return true
		}
	}
	return false
}

// firstPageOfAnother tries a few more parents, and returns the first refusal if they fare no better.
func (c *childReader) firstPageOfAnother(ctx context.Context, watcher sources.Watcher, refusal error) (page, error) {
	const mostTried = 10
	parents, err := c.parents(ctx, watcher)
	if err != nil {
		return page{}, err
	}
	for _, id := range sortedKeys(parents)[:min(len(parents), mostTried)] {
		if p, err := c.list.firstPage(ctx, watcher, requestArgs{parent: parents[id].unpack().fields}); !concernsOneParent(err) {
			return p, err
		}
	}
	return page{}, refusal
}

// keepHidden keeps a sweep from the rows of parents that are unlisted only because their ancestor was refused.
type keepHidden struct {
	row.Output
	refused *refusals
}

func (s keepHidden) Sweep(ctx context.Context, scope row.Scope) error {
	again := scope.Again
	scope.Again = func(ctx context.Context, doubted []string) ([]string, error) {
		unread, err := again(ctx, doubted)
		for _, id := range doubted {
			if s.refused.hides(id) {
				unread = append(unread, id)
			}
		}
		return unread, err
	}
	return s.Output.Sweep(ctx, scope)
}
