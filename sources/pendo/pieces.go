package pendo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// timeoutsBeforeNarrowing allows for a timeout that was mere chance.
	timeoutsBeforeNarrowing = 2
	// smallestLimit is the least that can tell a piece of one row from a full one.
	smallestLimit = 2
	// mostSplits in a row get past some 40 characters that all ids share.
	mostSplits = 300
	// mostSampled ids of a full reply choose where to split it.
	mostSampled = 1000
)

func lowered(limit int) int { return max(limit/8, smallestLimit) }

// pieces reads what was too much for one query. Which smaller query helps is not documented, so
// it tries them all: app by app, no sort, lower limits, and ever narrower ranges of an id.
type pieces struct {
	client  *client
	watcher sources.Watcher
	query   query
	// ids are the text fields to split by, each where the one before can split no further.
	ids []string
	to  receiver
	// limit falls until a query is answered.
	limit int
	// rangesHelp means that no limit was low enough, but a filter that keeps nothing was answered.
	rangesHelp bool
}

// idRange is half-open. An empty end is no bound.
type idRange struct{ from, to string }

func (p *pieces) read(ctx context.Context) error {
	p.watcher.Log().Warn(fmt.Sprintf("a query of %s was too much for Pendo; asking for it in pieces", p.query.source))
	// What was too much is not empty, so an empty piece is asked for twice.
	p.query.sort, p.query.timeouts, p.query.doubtEmpty = nil, 1, true
	selections := []*sourceParams{p.query.params}
	if whole := p.query.params; len(whole.apps) > 1 {
		selections = nil
		for _, app := range whole.apps {
			one := inApps([]string{app}, whole.Identified)
			one.PageID, one.FeatureID = whole.PageID, whole.FeatureID
			selections = append(selections, one)
		}
	}
	for _, p.query.params = range selections {
		if err := p.readRange(ctx, idRange{}, 0); tooMuch(err) {
			return p.failure(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *pieces) failure(err error) error {
	next := "retry later, and if it lasts, ask Pendo's support to raise the limit on queries"
	if len(p.query.params.apps) == 0 {
		next = "retry later, and if it lasts, list the apps in app_ids so that each can be asked alone"
	}
	return &sources.Problem{What: fmt.Sprintf("even the smallest query of %s failed: %s", p.query.source, causeOf(err)), Next: next}
}

func (p *pieces) readRange(ctx context.Context, r idRange, splits int) error {
	sample, full, err := p.fetch(ctx, r, p.limit)
	for tooMuch(err) && !p.rangesHelp && p.limit > smallestLimit {
		p.limit = lowered(p.limit)
		sample, full, err = p.fetch(ctx, r, p.limit)
	}
	var middle string
	switch {
	case tooMuch(err):
		if err := p.tryRanges(ctx); err != nil {
			return err
		}
		middle = r.middle()
	case err != nil || !full:
		return err
	default:
		middle = r.median(sample)
	}
	if !r.splitsAt(middle) || splits == mostSplits {
		return p.readUnsplittable(ctx, r, err)
	}
	if err := p.readRange(ctx, idRange{r.from, middle}, splits+1); err != nil {
		return err
	}
	return p.readRange(ctx, idRange{middle, r.to}, splits+1)
}

// readUnsplittable goes on with the next field or, after the last, raises the limit until the range fits.
func (p *pieces) readUnsplittable(ctx context.Context, r idRange, err error) error {
	if len(p.ids) > 1 {
		within := *p
		within.ids, within.query.filter = p.ids[1:], allOf(p.query.filter, r.filter(p.ids[0]))
		return within.readRange(ctx, idRange{}, 0)
	}
	for limit, full := 2*p.limit, true; err == nil && full; limit *= 2 {
		_, full, err = p.fetch(ctx, r, limit)
	}
	return err
}

// tryRanges fails if even a range that holds nothing is too much.
func (p *pieces) tryRanges(ctx context.Context) error {
	if p.rangesHelp {
		return nil
	}
	_, _, err := p.fetch(ctx, idRange{"0", "0"}, p.limit)
	p.rangesHelp, p.limit = true, max(p.client.pageLimit, smallestLimit)
	return err
}

func (p *pieces) fetch(ctx context.Context, r idRange, limit int) (sample []string, full bool, err error) {
	q, to := p.query, p.to
	q.filter, q.limit = allOf(q.filter, r.filter(p.ids[0])), limit
	to.row = func(object []byte) error {
		if len(sample) < mostSampled {
			id, _ := jsonrow.Text(object, p.ids[0])
			sample = append(sample, id)
		}
		return p.to.row(object)
	}
	got, err := p.client.aggregate(ctx, p.watcher, q, to)
	return sample, got.rows >= limit, err
}

// filter bounds two neighbours by a test and its negation. So they miss
// no row, however Pendo orders text and whichever way it compares a missing id.
func (r idRange) filter(id string) string {
	var from, to string
	if r.from != "" {
		from = fmt.Sprintf("!(%s < %s)", id, quoted(r.from))
	}
	if r.to != "" {
		to = fmt.Sprintf("%s < %s", id, quoted(r.to))
	}
	return allOf(from, to)
}

func (r idRange) splitsAt(id string) bool { return r.from < id && (r.to == "" || id < r.to) }

// median picks one of the ids or, if none splits the range, what sets its first id apart.
func (r idRange) median(ids []string) string {
	ids = slices.DeleteFunc(ids, func(id string) bool { return !r.splitsAt(id) })
	if len(ids) == 0 {
		if strings.HasSuffix(r.from, " ") {
			return ""
		}
		return r.from + " "
	}
	slices.Sort(ids)
	return ids[len(ids)/2]
}

// middle guesses where to split a range of which nothing is known. It favours printable ASCII.
func (r idRange) middle() string {
	const belowPrintable, abovePrintable, lastRune = ' ' - 1, '~' + 1, '\ud7ff'
	from, to := []rune(r.from), []rune(r.to)
	var prefix []rune
	for i := 0; ; i++ {
		low, high := rune(belowPrintable), rune(abovePrintable)
		if i < len(from) {
			low = from[i]
		}
		if i < len(to) {
			high = to[i]
		} else if low >= '~' {
			high = lastRune
		}
		if high-low > 1 {
			return string(append(prefix, (low+high)/2))
		}
		if prefix = append(prefix, max(low, ' ')); low != high {
			to = nil
		}
	}
}
