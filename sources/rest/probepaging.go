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
	"tapdeck/sources/jsonrow"
)

// The usual names of parameters, the likeliest first.
var (
	pageParams   = []string{"page", "page_number", "pageNumber", "page[number]", "_page", "pageIndex", "p", "pageNo", "page_no", "pageNum", "page_num", "page_index", "currentPage", "current_page", "pg", "paged"}
	offsetParams = []string{"offset", "skip", "start", "startAt", "startIndex", "$skip", "page[offset]", "from", "start_index", "skipCount", "firstResult", "_start", "_offset", "$offset", "resultOffset"}
	tokenParams  = []string{"cursor", "after", "page_token", "pageToken", "_next", "next", "next_token", "continuation", "start_cursor", "starting_after", "pagination_token", "page[after]"}
	afterParams  = []string{"starting_after", "after", "since_id", "after_id", "before_id", "last_id", "start_after"}

	tokenField  = regexp.MustCompile(`(^|_)(cursor|after|offset|page_token|bookmark|marker|scroll_id)$`)
	tokenHeader = regexp.MustCompile(`(?i)next|cursor|continuation`)
	nextPrefix  = regexp.MustCompile(`^(?i:(x-)?next)[_-]?`)
)

// pagingFinder finds how to ask for the next page, and for a larger one.
type pagingFinder struct {
	caller  *caller
	sample  *sample
	report  *report
	params  draftParams
	guesser guesser
	hints   Hints

	paging pagingKeys
	// sizeParam sets the size of a page, as small shows.
	sizeParam parameter
	small     samplePage
}

// find returns the defaults with what it has confirmed.
func (f *pagingFinder) find(ctx context.Context, defaults pagingKeys) pagingKeys {
	f.paging = defaults
	f.findSizeParam(ctx)
	f.caller.unanswered = nil
	ways := []func(context.Context, samplePage) bool{f.pagesByLink, f.pagesByToken, f.pagesByNumber, f.pagesByOffset, f.pagesByLastRecord}
	// A list that fits on one page shows its paging only on a smaller one.
	bases := []samplePage{f.sample.first}
	switch {
	case f.sizeParam.name == "" && f.sample.first.saysEnd():
		bases = nil
	case f.sizeParam.name != "" && f.sample.first.signOfMore() == "" && f.small.signOfMore() != "":
		bases = []samplePage{f.small}
	case f.sizeParam.name != "":
		bases = append(bases, f.small)
	}
	for _, base := range bases {
		if slices.ContainsFunc(ways, func(way func(context.Context, samplePage) bool) bool { return way(ctx, base) }) {
			break
		}
	}
	if f.paging.style == unsaid && bases != nil {
		f.pagesByOtherNames(ctx, bases[len(bases)-1])
	}
	if f.paging.style == unsaid {
		f.pagesByAbsence(ctx)
	}
	f.enlargePages(ctx)
	return f.paging
}

// saysEnd means that the reply has a place for the next page, and nothing in it.
func (s samplePage) saysEnd() bool {
	return s.signOfMore() == "" && slices.ContainsFunc(s.paths(), func(path string) bool {
		return pointsOnwards.MatchString(names.SnakeCase(path)) && isNull(s.Members[path])
	})
}

func (f *pagingFinder) findSizeParam(ctx context.Context) {
	size := min(len(f.sample.first.rows)/2, 5)
	if size == 0 {
		return
	}
	names := sizeParams
	if f.sample.declaredKey() != nil {
		names = slices.Concat([]string{"_size"}, names)
	}
	f.sizeParam = f.guesser.guess(ctx, f.sample.first, f.guesser.hinted(f.hints.Size, names...), numberValue(size), func(param parameter) bool {
		f.small, _ = f.caller.try(ctx, f.sample.first.asked.with(param, numberValue(size)))
		return f.sample.alike(f.small.rows, f.sample.first.rows[:size])
	})
	if f.sizeParam.name != "" {
		f.sample.keep(f.small, nil)
	}
}

// enlargePages asks for no more than it has seen served: a server that caps a size in silence may still count pages by it.
func (f *pagingFinder) enlargePages(ctx context.Context) {
	const wanted = 100
	size, given := f.params.get(f.sizeParam)
	if asked, _ := strconv.Atoi(size); asked > len(f.sample.first.rows) && len(f.sample.longest) > len(f.sample.first.rows) {
		f.usePageSize(len(f.sample.first.rows))
	}
	if given || f.sizeParam.name == "" || len(f.sample.first.rows) >= wanted {
		return
	}
	large, listed := f.caller.try(ctx, f.sample.first.asked.with(f.sizeParam, numberValue(wanted)))
	if !listed || len(large.rows) <= len(f.sample.first.rows) {
		return
	}
	f.sample.keep(large, nil)
	if f.paging.style != unsaid && (len(large.rows) == wanted || large.signOfMore() != "" || len(f.sample.longest) > len(large.rows)) {
		f.usePageSize(len(large.rows))
	}
}

// addPageSize is for a server that pages only when it is given a size. It reports whether there was one to add.
func (f *pagingFinder) addPageSize() bool {
	if _, given := f.params.get(f.sizeParam); given || f.sizeParam.name == "" || f.paging.style == unsaid {
		return false
	}
	f.usePageSize(len(f.sample.first.rows))
	return true
}

func (f *pagingFinder) usePageSize(size int) {
	f.params.set(f.sizeParam, numberValue(size))
	f.report.say("params", "set %s=%d, a page size that the server has served", f.sizeParam.name, size)
}

// leadsOn keeps a page of which most records are new.
func (f *pagingFinder) leadsOn(ctx context.Context, base samplePage, a requestArgs) bool {
	next, listed := f.caller.try(ctx, a)
	if !listed || 2*len(f.sample.besides(base.rows, next.rows)) < max(len(next.rows), 1) {
		return false
	}
	f.sample.keep(next, base.rows)
	return true
}

func (f *pagingFinder) pagesByLink(ctx context.Context, base samplePage) bool {
	follow := func(where, text string) bool {
		link, err := f.caller.requests.nextLink(base.address, text)
		if err != nil && !f.report.mentions("paging") {
			f.report.say("paging", "%s points away from %s, so it is not followed", where, f.caller.api.endpoint.Host)
		}
		return err == nil && f.leadsOn(ctx, base, requestArgs{link: link})
	}
	if link := base.linkToNext(); link != "" && follow("the Link header", link) {
		f.paging.style = byLink
		f.report.say("paging", "the Link header led to other records")
		return true
	}
	for _, path := range base.pointers() {
		if v := base.Members[path]; isAddress(v) && !reference.MatchString(path) && follow(path, textOf(v)) {
			f.paging.style, f.paging.next = byURL, place{field: path}
			f.report.say("paging", "the address in %s led to other records", path)
			return true
		}
	}
	return false
}

// tokenPlaces are where a reply may have a token.
func (s samplePage) tokenPlaces() (places []place) {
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

func (f *pagingFinder) pagesByToken(ctx context.Context, base samplePage) bool {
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
		candidates := slices.Concat(f.params.positions(), f.guesser.hinted(f.hints.Token, slices.Concat([]string{cmp.Or(bare, "_next"), own}, tokenParams)...), f.params.shapedLike(token))
		param := f.guesser.guess(ctx, base, candidates, token, func(param parameter) bool {
			return f.leadsOn(ctx, base, base.asked.with(param, token)) && f.followsOn(base)
		})
		if param.name != "" {
			f.paging.style, f.paging.param, f.paging.next = byToken, param, at
			f.report.say("paging", "the value of %s, sent as %s, gave other records", at.field+at.header, param.name)
			return true
		}
	}
	return false
}

// followsOn checks the page after a small one against the first, which has both.
func (f *pagingFinder) followsOn(base samplePage) bool {
	next := f.sample.pages[len(f.sample.pages)-1]
	return len(base.rows) >= len(f.sample.first.rows) || len(f.sample.besides(next.rows, f.sample.first.rows[len(base.rows):][:1])) == 0
}

// pagesByOtherNames tries the numbers that a document has, and those that the reply has at a first position.
func (f *pagingFinder) pagesByOtherNames(ctx context.Context, base samplePage) {
	const mostTried = 8
	candidates := f.params.placed(f.hints.Numbers)
	for _, path := range base.paths() {
		if text := string(base.Members[path]); text == "0" || text == "1" {
			for _, at := range f.params.places() {
				candidates = append(candidates, parameter{name: at.name + leaf(path), inBody: at.inBody})
			}
		}
	}
	// What the user has given may be a filter that the reply repeats.
	candidates = slices.DeleteFunc(candidates, func(p parameter) bool { _, given := f.params.get(p); return given })
	candidates = candidates[:min(len(candidates), mostTried)]
	if len(base.rows) > 1 && !f.offsetAmong(ctx, base, candidates) {
		f.numberAmong(ctx, base, candidates)
	}
}

func (f *pagingFinder) pagesByNumber(ctx context.Context, base samplePage) bool {
	return f.numberAmong(ctx, base, f.guesser.hinted(f.hints.Page, pageParams...))
}

func (f *pagingFinder) numberAmong(ctx context.Context, base samplePage, candidates []parameter) bool {
	first := 0
	param := f.guesser.guess(ctx, base, candidates, numberValue(2), func(param parameter) bool {
		numbered := func(n int) requestArgs { return base.asked.with(param, numberValue(n)) }
		for _, first = range []int{1, 0} {
			if s, listed := f.caller.try(ctx, numbered(first)); !listed {
				return false
			} else if f.sample.alike(s.rows, base.rows) {
				return !f.sample.mayFilter(param.name, first) && f.leadsOn(ctx, base, numbered(first+1)) && f.followsOn(base)
			}
		}
		return false
	})
	if param.name != "" {
		f.paging.style, f.paging.param, f.paging.first = byPage, param, first
		f.report.say("paging", "%s=%d gave the first page, and %[1]s=%[3]d other records", param.name, first, first+1)
	}
	return param.name != ""
}

// mayFilter means that the parameter could be picking records by a field of its name.
func (sm *sample) mayFilter(name string, number int) bool {
	return !slices.ContainsFunc(sm.first.rows, func(row []byte) bool { return textOf(jsonrow.Member(row, name)) != strconv.Itoa(number) })
}

// startsWithLast tests a parameter that should have the list start at the last record of a page.
func (f *pagingFinder) startsWithLast(ctx context.Context, base samplePage, a requestArgs) bool {
	s, listed := f.caller.try(ctx, a)
	if !listed || len(s.rows) == 0 || !f.sample.alike(s.rows[:1], base.rows[len(base.rows)-1:]) {
		return false
	}
	f.sample.keep(s, base.rows)
	return true
}

func (f *pagingFinder) pagesByOffset(ctx context.Context, base samplePage) bool {
	return f.offsetAmong(ctx, base, f.guesser.hinted(f.hints.Offset, offsetParams...))
}

func (f *pagingFinder) offsetAmong(ctx context.Context, base samplePage, candidates []parameter) bool {
	last, first := len(base.rows)-1, 0
	if last == 0 {
		param := f.guesser.guess(ctx, base, candidates, numberValue(1), func(param parameter) bool { return f.leadsOn(ctx, base, base.asked.with(param, numberValue(1))) })
		return f.useOffset(param, 0, 1)
	}
	param := f.guesser.guess(ctx, base, candidates, numberValue(last+1), func(param parameter) bool {
		for first = range 2 {
			if f.startsWithLast(ctx, base, base.asked.with(param, numberValue(first+last))) {
				return true
			}
		}
		return false
	})
	return f.useOffset(param, first, last)
}

func (f *pagingFinder) useOffset(param parameter, first, skipped int) bool {
	if param.name != "" {
		f.paging.style, f.paging.param, f.paging.first = byOffset, param, first
		f.report.say("paging", "%s=%d skipped %s", param.name, first+skipped, show.Plural(int64(skipped), "record"))
	}
	return param.name != ""
}

func (f *pagingFinder) pagesByLastRecord(ctx context.Context, base samplePage) bool {
	key, last := f.sample.uniqueKey(base.rows), len(base.rows)-1
	if len(key) != 1 || last == 0 {
		return false
	}
	id := value(jsonrow.Lookup(base.rows[last-1], key[0]))
	param := f.guesser.guess(ctx, base, f.guesser.hinted(f.hints.Token, afterParams...), id, func(param parameter) bool { return f.startsWithLast(ctx, base, base.asked.with(param, id)) })
	if param.name != "" {
		f.paging.style, f.paging.param, f.paging.last = byToken, param, key[0]
		f.report.say("paging", "a record's %s, sent as %s, gave the records after it", key[0], param.name)
	}
	return param.name != ""
}

// pagesByAbsence is for a short list whose page size cannot be set. Without paging it would be cut off once it grows.
func (f *pagingFinder) pagesByAbsence(ctx context.Context) {
	first := f.sample.first
	for _, way := range []struct {
		style       style
		candidates  []parameter
		start, past int
	}{
		{byPage, f.guesser.hinted(f.hints.Page, pageParams...), 1, 2},
		{byOffset, f.guesser.hinted(f.hints.Offset, offsetParams...), 0, len(first.rows)},
	} {
		if len(way.candidates) == 0 || f.caller.halted != nil || first.signOfMore() != "" || f.sample.mayFilter(way.candidates[0].name, way.start) {
			continue
		}
		param := way.candidates[0]
		past, err := f.caller.get(ctx, first.asked.with(param, numberValue(way.past)))
		if !hasStatus(err, http.StatusNotFound) && (err != nil || !past.Found || past.rows != nil) {
			continue
		}
		if again, _ := f.caller.try(ctx, first.asked.with(param, numberValue(way.start))); f.sample.alike(again.rows, first.rows) {
			f.paging.style, f.paging.param, f.paging.first = way.style, param, way.start
			f.report.say("paging", "%s=%d gave these records, and %[1]s=%[3]d none", param.name, way.start, way.past)
			return
		}
	}
}

func (f *pagingFinder) hasMoved(ctx context.Context) bool {
	again, _ := f.caller.try(ctx, f.sample.first.asked)
	return !f.sample.alike(again.rows, f.sample.first.rows)
}

// judge says whether a list without paging is whole.
func (f *pagingFinder) judge(ctx context.Context, records string, totalAt place) {
	if f.paging.style != unsaid {
		return
	}
	const next = "fill in paging from the API's manual, with a style of link, next_url, token, page or offset, or none if one page is all"
	count, sign := len(f.sample.first.rows), f.sample.first.signOfMore()
	total, counted := f.sample.first.totalAt(totalAt)
	switch {
	case sign != "":
		sign = "the reply has " + sign
	case counted && total > int64(count):
		sign = "the server counts " + show.Plural(total, "record")
	case len(f.sample.longest) > count:
		sign = "other calls gave other records"
	case !counted && f.fullBy() != "":
		sign = "the page is as full as " + f.fullBy() + " allows"
	case !counted && f.caller.unanswered != nil:
		sign = fmt.Sprintf("a call to find it failed (%v)", f.caller.unanswered)
	case !counted && f.hasMoved(ctx):
		sign = "that may be because the list changed between calls"
	case !counted && f.mayBeOnePage(records):
		sign = fmt.Sprintf("%d records is a usual size for a page", count)
	default:
		f.report.say("paging", "none found, and no sign of more records")
		return
	}
	f.report.lack("paging", "found no way to a next page, though "+sign, next)
}
