package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// The usual names of parameters, the likeliest first.
var (
	sizeParams   = []string{"limit", "per_page", "page_size", "_size", "pageSize", "size", "perPage", "maxResults", "max_results", "count", "page[size]", "$top"}
	pageParams   = []string{"page", "page_number", "pageNumber", "page[number]", "_page", "pageIndex", "p"}
	offsetParams = []string{"offset", "skip", "start", "startAt", "startIndex", "$skip", "page[offset]", "from"}
	tokenParams  = []string{"cursor", "after", "page_token", "pageToken", "_next", "next", "next_token", "continuation", "start_cursor", "starting_after", "pagination_token", "page[after]"}
	afterParams  = []string{"starting_after", "after", "since_id", "after_id"}

	tokenField  = regexp.MustCompile(`(^|_)(cursor|after|offset|page_token|bookmark|marker|scroll_id)$`)
	tokenHeader = regexp.MustCompile(`(?i)next|cursor|continuation`)
	nextPrefix  = regexp.MustCompile(`^(?i:(x-)?next)[_-]?`)
)

func (p *probe) findPaging(ctx context.Context) {
	p.findSizeParam(ctx)
	p.unanswered = nil
	ways := []func(context.Context, specimen) bool{p.pagesByLink, p.pagesByToken, p.pagesByNumber, p.pagesByOffset, p.pagesByLastRecord}
	// A list that fits on one page shows its paging only on a smaller one.
	bases := []specimen{p.first}
	switch {
	case p.sizeParam == "" && p.first.saysEnd():
		bases = nil
	case p.sizeParam != "" && p.first.signOfMore() == "" && p.small.signOfMore() != "":
		bases = []specimen{p.small}
	case p.sizeParam != "":
		bases = append(bases, p.small)
	}
	for _, base := range bases {
		if slices.ContainsFunc(ways, func(way func(context.Context, specimen) bool) bool { return way(ctx, base) }) {
			break
		}
	}
	if p.paging.style == unsaid {
		p.pagesByAbsence(ctx)
	}
	p.enlargePages(ctx)
}

// saysEnd means that the reply has a place for the next page, and nothing in it.
func (s specimen) saysEnd() bool {
	return s.signOfMore() == "" && slices.ContainsFunc(s.paths(), func(path string) bool {
		return pointsOnwards.MatchString(names.SnakeCase(path)) && isNull(s.Members[path])
	})
}

func (p *probe) findSizeParam(ctx context.Context) {
	size := min(len(p.first.rows)/2, 5)
	if size == 0 {
		return
	}
	names := sizeParams
	if p.declaredKey() != nil {
		names = slices.Concat([]string{"_size"}, names)
	}
	p.sizeParam = p.guess(ctx, p.first, p.hinted(names...), numberValue(size), func(name string) bool {
		p.small, _ = p.try(ctx, p.first.asked.with(inQuery(name), numberValue(size)))
		return p.alike(p.small.rows, p.first.rows[:size])
	})
	if p.sizeParam != "" {
		p.keep(p.small, nil)
	}
}

// enlargePages asks for no more than it has seen served: a server that caps a size in silence may still count pages by it.
func (p *probe) enlargePages(ctx context.Context) {
	const wanted = 100
	size, given := p.param(p.sizeParam)
	if asked, _ := strconv.Atoi(size); asked > len(p.first.rows) && len(p.stretch) > len(p.first.rows) {
		p.usePageSize(len(p.first.rows))
	}
	if given || p.sizeParam == "" || len(p.first.rows) >= wanted {
		return
	}
	large, listed := p.try(ctx, p.first.asked.with(inQuery(p.sizeParam), numberValue(wanted)))
	if !listed || len(large.rows) <= len(p.first.rows) {
		return
	}
	p.keep(large, nil)
	if p.paging.style != unsaid && (len(large.rows) == wanted || large.signOfMore() != "" || len(p.stretch) > len(large.rows)) {
		p.usePageSize(len(large.rows))
	}
}

func (p *probe) usePageSize(size int) {
	p.setParam(p.sizeParam, strconv.Itoa(size))
	p.say("params", "set %s=%d, a page size that the server has served", p.sizeParam, size)
}

// leadsOn keeps a page of which most records are new.
func (p *probe) leadsOn(ctx context.Context, base specimen, a ask) bool {
	next, listed := p.try(ctx, a)
	if !listed || 2*len(p.besides(base.rows, next.rows)) < max(len(next.rows), 1) {
		return false
	}
	p.keep(next, base.rows)
	return true
}

func (p *probe) pagesByLink(ctx context.Context, base specimen) bool {
	follow := func(where, text string) bool {
		link, err := p.nextLink(base.address, text)
		if err != nil && !slices.ContainsFunc(p.findings, func(f sources.Finding) bool { return f.Subject == "paging" }) {
			p.say("paging", "%s points away from %s, so it is not followed", where, p.endpoint.Host)
		}
		return err == nil && p.leadsOn(ctx, base, ask{link: link})
	}
	if link := base.linkToNext(); link != "" && follow("the Link header", link) {
		p.paging.style = byLink
		p.say("paging", "the Link header led to other records")
		return true
	}
	for _, path := range base.pointers() {
		if v := base.Members[path]; isAddress(v) && !reference.MatchString(path) && follow(path, textOf(v)) {
			p.paging.style, p.paging.next = byURL, place{field: path}
			p.say("paging", "the address in %s led to other records", path)
			return true
		}
	}
	return false
}

// tokenPlaces are where a reply may have a token.
func (s specimen) tokenPlaces() (places []place) {
	const mostTried = 3
	paths := s.pointers()
	for _, path := range s.paths() {
		if s.Members[path][0] == '"' && tokenField.MatchString(names.SnakeCase(path)) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		places = append(places, place{field: path})
	}
	for _, name := range sortedKeys(s.header) {
		if tokenHeader.MatchString(name) {
			places = append(places, place{header: name})
		}
	}
	places = slices.DeleteFunc(places, func(at place) bool {
		return isEnd(s.at(at)) || strings.Contains(textOf(s.at(at)), "://") || reference.MatchString(at.field)
	})
	return places[:min(len(places), mostTried)]
}

func (p *probe) pagesByToken(ctx context.Context, base specimen) bool {
	for _, at := range base.tokenPlaces() {
		token, own := base.at(at), leaf(at.field)
		if at.header != "" {
			own = names.SnakeCase(strings.TrimPrefix(at.header, "X-"))
		}
		// nextPageToken goes back as pageToken.
		bare := nextPrefix.ReplaceAllString(own, "")
		if bare != "" {
			bare = strings.ToLower(bare[:1]) + bare[1:]
		}
		names := slices.Concat(p.target.positions, []string{cmp.Or(bare, "_next"), own}, tokenParams)
		name := p.guess(ctx, base, names, token, func(name string) bool {
			return p.leadsOn(ctx, base, base.asked.with(inQuery(name), token)) && p.followsOn(base)
		})
		if name != "" {
			p.paging.style, p.paging.param, p.paging.next = byToken, inQuery(name), at
			p.say("paging", "the value of %s, sent as %s, gave other records", at.field+at.header, name)
			return true
		}
	}
	return false
}

// followsOn checks the page after a small one against the first, which has both.
func (p *probe) followsOn(base specimen) bool {
	next := p.pages[len(p.pages)-1]
	return len(base.rows) >= len(p.first.rows) || len(p.besides(next.rows, p.first.rows[len(base.rows):][:1])) == 0
}

func (p *probe) pagesByNumber(ctx context.Context, base specimen) bool {
	first := 0
	name := p.guess(ctx, base, p.hinted(pageParams...), numberValue(2), func(name string) bool {
		numbered := func(n int) ask { return base.asked.with(inQuery(name), numberValue(n)) }
		for _, first = range []int{1, 0} {
			if s, listed := p.try(ctx, numbered(first)); !listed {
				return false
			} else if p.alike(s.rows, base.rows) {
				return !p.mayFilter(name, first) && p.leadsOn(ctx, base, numbered(first+1)) && p.followsOn(base)
			}
		}
		return false
	})
	if name != "" {
		p.paging.style, p.paging.param, p.paging.first = byPage, inQuery(name), first
		p.say("paging", "%s=%d gave the first page, and %[1]s=%[3]d other records", name, first, first+1)
	}
	return name != ""
}

// mayFilter means that the parameter could be picking records by a field of its name.
func (p *probe) mayFilter(name string, number int) bool {
	return !slices.ContainsFunc(p.first.rows, func(row []byte) bool { return textOf(jsonrow.Member(row, name)) != strconv.Itoa(number) })
}

// startsWithLast tests a parameter that should have the list start at the last record of a page.
func (p *probe) startsWithLast(ctx context.Context, base specimen, a ask) bool {
	s, listed := p.try(ctx, a)
	if !listed || len(s.rows) == 0 || !p.alike(s.rows[:1], base.rows[len(base.rows)-1:]) {
		return false
	}
	p.keep(s, base.rows)
	return true
}

func (p *probe) pagesByOffset(ctx context.Context, base specimen) bool {
	last, first := len(base.rows)-1, 0
	if last == 0 {
		name := p.guess(ctx, base, p.hinted(offsetParams...), numberValue(1), func(name string) bool { return p.leadsOn(ctx, base, base.asked.with(inQuery(name), numberValue(1))) })
		return p.useOffset(name, 0, 1)
	}
	name := p.guess(ctx, base, p.hinted(offsetParams...), numberValue(last+1), func(name string) bool {
		for first = range 2 {
			if p.startsWithLast(ctx, base, base.asked.with(inQuery(name), numberValue(first+last))) {
				return true
			}
		}
		return false
	})
	return p.useOffset(name, first, last)
}

func (p *probe) useOffset(name string, first, skipped int) bool {
	if name != "" {
		p.paging.style, p.paging.param, p.paging.first = byOffset, inQuery(name), first
		p.say("paging", "%s=%d skipped %s", name, first+skipped, show.Plural(int64(skipped), "record"))
	}
	return name != ""
}

func (p *probe) pagesByLastRecord(ctx context.Context, base specimen) bool {
	key, last := p.uniqueKey(base.rows), len(base.rows)-1
	if len(key) != 1 || last == 0 {
		return false
	}
	id := value(jsonrow.Lookup(base.rows[last-1], key[0]))
	name := p.guess(ctx, base, p.hinted(afterParams...), id, func(name string) bool { return p.startsWithLast(ctx, base, base.asked.with(inQuery(name), id)) })
	if name != "" {
		p.paging.style, p.paging.param, p.paging.last = byToken, inQuery(name), key[0]
		p.say("paging", "a record's %s, sent as %s, gave the records after it", key[0], name)
	}
	return name != ""
}

// pagesByAbsence is for a short list whose page size cannot be set. Without paging it would be cut off once it grows.
func (p *probe) pagesByAbsence(ctx context.Context) {
	name := p.hinted(pageParams...)[0]
	if p.halted != nil || p.first.signOfMore() != "" || p.mayFilter(name, 1) {
		return
	}
	past, err := p.get(ctx, p.first.asked.with(inQuery(name), numberValue(2)))
	if !hasStatus(err, http.StatusNotFound) && (err != nil || !past.Found || past.rows != nil) {
		return
	}
	if one, _ := p.try(ctx, p.first.asked.with(inQuery(name), numberValue(1))); p.alike(one.rows, p.first.rows) {
		p.paging.style, p.paging.param, p.paging.first = byPage, inQuery(name), 1
		p.say("paging", "%s=1 gave these records, and %[1]s=2 none", name)
	}
}

func (p *probe) hasMoved(ctx context.Context) bool {
	again, _ := p.try(ctx, p.first.asked)
	return !p.alike(again.rows, p.first.rows)
}

// judgePaging says whether a list without paging is whole.
func (p *probe) judgePaging(ctx context.Context) {
	if p.paging.style != unsaid {
		return
	}
	const next = "fill in paging from the API's manual, with a style of link, next_url, token, page or offset, or none if one page is all"
	count, sign := len(p.first.rows), p.first.signOfMore()
	size, _ := p.param(p.sizeParam)
	total, counted := p.first.totalAt(p.total)
	switch {
	case sign != "":
		sign = "the reply has " + sign
	case counted && total > int64(count):
		sign = "the server counts " + show.Plural(total, "record")
	case len(p.stretch) > count:
		sign = "other calls gave other records"
	case !counted && size == strconv.Itoa(count):
		sign = "the page is as full as " + p.sizeParam + " allows"
	case !counted && p.unanswered != nil:
		sign = fmt.Sprintf("a call to find it failed (%v)", p.unanswered)
	case !counted && p.hasMoved(ctx):
		sign = "that may be because the list changed between calls"
	case !counted && count >= 10 && count%5 == 0:
		p.caveat = fmt.Sprintf("add paging if the list has over %d records", count)
		p.say("paging", "none found and no sign of more, but %d could be a page size; if the list is longer, %s", count, next)
		return
	default:
		p.say("paging", "none found, and no sign of more records")
		return
	}
	p.lack("paging", "found no way to a next page, though "+sign, next)
}
