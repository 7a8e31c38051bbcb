package rest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources/jsonrow"
)

// A walk's token is a link, a server's token as JSON, or a number. The first page has none.

var (
	positionInLink  = regexp.MustCompile(`(?i)(page|offset|start|skip|from|index|\bp)[^=&]{0,9}=\d+(&|$)`)
	asksForSize     = regexp.MustCompile(`(^|_)(limit|per_page|size|count|top|max_results)$`)
	positionAsToken = regexp.MustCompile(`^"?\d{1,6}"?$`)
)

// mostLinkedEmptyPages is how many empty numbered pages are passed on the word of a next link, which some servers put on every page.
const mostLinkedEmptyPages = 3

// byPosition means that pages are places in a list, which shift when a record before them goes.
func (w *walk) byPosition() bool {
	return w.paging.style == byOffset || w.numbersPages() || (w.paging.style == byToken && positionAsToken.MatchString(w.Next) && w.paging.last == "")
}

// numbersPages means that nothing in a page shows such a shift.
func (w *walk) numbersPages() bool {
	return w.paging.style == byPage || (w.paging.style != byToken && positionInLink.MatchString(w.Next+"&"+w.Previous))
}

func (w *walk) askFor(token string) requestArgs {
	a := w.asked
	switch style := w.paging.style; {
	case token == "" && (style == byPage || style == byOffset) && w.list.firstNumber() != findFirst:
		return a.with(w.paging.param, value(strconv.Itoa(w.list.firstNumber())))
	case token == "":
	case style == byPage, style == byOffset, style == byToken:
		return a.with(w.paging.param, value(token))
	default:
		a.link = token
	}
	return a
}

// after returns the token to which the paging leads from a page, whether or not the list goes on.
func (w *walk) after(token string, p page, s sign) (next string, err error) {
	link := ""
	switch w.paging.style {
	case noPaging:
	case byPage, byOffset:
		return w.nextNumber(token, p, s), nil
	case byToken:
		return w.nextToken(p)
	case byURL:
		if v := p.at(w.nextPlace(p, true)); !isEnd(v) && v[0] == '[' {
			link = relatedNext(v)
		} else if !isEnd(v) {
			link = textOf(v)
		}
	default:
		link = p.linkToNext()
	}
	if link == "" {
		return "", nil
	}
	return w.list.requests.nextLink(p.address, p.onBase(link))
}

func (w *walk) nextToken(p page) (string, error) {
	if w.paging.last != "" && p.records > 0 {
		v := jsonrow.Lookup(p.last, w.paging.last)
		if isNull(v) {
			return "", w.missingField("paging.last", w.paging.last, p.last)
		}
		return string(v), nil
	}
	if v := p.tokenAt(w.nextPlace(p, false)); !isEnd(v) || isZero(v) {
		return string(v), nil
	}
	return "", nil
}

// nextPlace is the configured one, or else the reply's most likely.
func (w *walk) nextPlace(p page, address bool) place {
	if w.paging.next.given() || w.paging.last != "" {
		return w.paging.next
	}
	r := p.withoutOtherLists(w.records)
	for _, path := range r.pointers() {
		if isAddress(r.Members[path]) == address {
			return place{field: path}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.Members)) {
		if v := r.Members[path]; (address && relatedNext(v) != "") || (!address && isZero(v) && pointsOnwards.MatchString(names.SnakeCase(path))) {
			return place{field: path}
		}
	}
	return place{}
}

func (w *walk) nextNumber(token string, p page, s sign) string {
	number := w.list.firstNumber()
	if token != "" {
		number, _ = strconv.Atoi(token)
	}
	switch {
	case w.paging.style == byPage && (p.records > 0 || s.outlook == goesOn || (s.outlook == mayGoOn && w.empties < mostLinkedEmptyPages)):
		// The page that a server sends unasked is either page 0 or, if it comes again, page 1.
		return strconv.Itoa(max(number, 0) + 1)
	case p.records == 0:
		return ""
	default:
		return strconv.Itoa(number + max(p.records-1, 1))
	}
}

// signIn is what a page says of this list, before the walk has counted it.
func (w *walk) signIn(p page) sign {
	r, list := p.withoutOtherLists(w.records).withHeaderSigns(), listPlace{records: w.records, next: w.paging.next.field}
	var pages, total sign
	// A count may be without regard to the cursor's filter, and offsets overlap, so their pages are not the server's.
	if !w.ignoresTotal && !w.isFiltered() && w.paging.style != byOffset {
		pages = r.pageCount(list, w.Pages+w.Blanks+1)
	}
	if pages.outlook == goesOn && w.paging.style != byPage {
		pages.outlook = mayGoOn
	}
	// On a first page, a total that is a usual size may be that of the page.
	_, size := w.askedSize()
	if !w.ignoresTotal && w.Pages == 0 && (p.records%roundCount != 0 || p.records < size) && w.usualTotal(r, false) == int64(p.records) {
		total.outlook = mayEnd
	}
	return plainest(r.flag(list), r.pointer(list), pages, total)
}

// askedSize is the parameter that sets the size of a page, if there is one.
func (r *resource) askedSize() (param string, size int) {
	for _, p := range r.params {
		if n, err := strconv.Atoi(p.Value); err == nil && asksForSize.MatchString(names.SnakeCase(p.Name)) {
			return p.Name, n
		}
	}
	return "", 0
}

// warnOfRoundPage is for a reply that has nothing but its size to show that it may be one page of several.
func (w *walk) warnOfRoundPage(e evidence) {
	records, size := e.page.records, ""
	if w.paging.style != unsaid || e.before.Pages > 0 || records == 0 || e.sign.outlook == ends || w.Total != nil || w.records == "." {
		return
	}
	if param, asked := w.askedSize(); asked == records {
		size = "as many as " + param + " asks for"
	} else if records%usualSizes == 0 {
		size = "a usual size for a page"
	}
	if size != "" {
		w.list.warnings.once(w.watcher, "round", fmt.Sprintf("a reply has %s, %s, so more may follow; set resources.%s.paging, to none if that is all", show.Plural(int64(records), "record"), size, w.name))
	}
}
