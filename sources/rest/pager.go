package rest

import (
	"regexp"
	"strconv"

	"tapdeck/internal/names"
	"tapdeck/sources/jsonrow"
)

// pager knows where a walk stands, and works out from each reply how to ask for the next page. It makes no call.
// A page's token is a link, a server's token as JSON, or a number. The first page has none.
type pager struct {
	*resource
	list  *list
	asked requestArgs
	progress
	// empties is how many pages without records came last.
	empties int
	// emptyAtZero means that the server insists on a number, and had no records on page 0.
	emptyAtZero bool
}

// progress is how far a walk has come. It is saved.
type progress struct {
	// Next asks for the next page. Previous asked for the last that had records, whose keys add up to Sum.
	Next     string `json:"next,omitempty"`
	Previous string `json:"previous,omitempty"`
	Sum      uint64 `json:"sum,string,omitempty"`
	// Pages counts those with records. Largest and Latest are their sizes.
	Pages   int   `json:"pages,omitempty"`
	Largest int   `json:"largest,omitempty"`
	Latest  int   `json:"latest,omitempty"`
	Records int64 `json:"records,omitempty"`
	// Total is the server's latest, and Least its lowest.
	Total *int64 `json:"total,omitempty"`
	Least int64  `json:"least,omitempty"`
	// Shifted means that a record may have slipped past between two pages. Again marks the walk that makes up for that.
	Shifted bool `json:"shifted,omitempty"`
	Again   bool `json:"again,omitempty"`
	Ended   bool `json:"ended,omitempty"`
	// Blanks counts the pages without records.
	Blanks int `json:"blanks,omitempty"`
	// Said is what the last page with records said of those after it. Misled means that records have followed a mayEnd.
	Said   outlook `json:"said,omitempty"`
	Misled bool    `json:"misled,omitempty"`
}

var (
	positionInLink  = regexp.MustCompile(`(?i)(page|offset|start|skip|from|index|\bp)[^=&]{0,9}=\d+(&|$)`)
	asksForSize     = regexp.MustCompile(`(^|_)(limit|per_page|size|count|top|max_results)$`)
	positionAsToken = regexp.MustCompile(`^"?\d{1,6}"?$`)
)

// mostLinkedEmptyPages is how many empty numbered pages are passed on the word of a next link, which some servers put on every page.
const mostLinkedEmptyPages = 3

// byPosition means that pages are places in a list, which shift when a record before them goes.
func (pg *pager) byPosition() bool {
	return pg.paging.style == byOffset || pg.numbersPages() || (pg.paging.style == byToken && positionAsToken.MatchString(pg.Next) && pg.paging.last == "")
}

// numbersPages means that nothing in a page shows such a shift.
func (pg *pager) numbersPages() bool {
	return pg.paging.style == byPage || (pg.paging.style != byToken && positionInLink.MatchString(pg.Next+"&"+pg.Previous))
}

func (pg *pager) askFor(token string) requestArgs {
	a := pg.asked
	switch style := pg.paging.style; {
	case token == "" && pg.numbered() && pg.list.firstNumber() != findFirst:
		return a.with(pg.paging.param, value(strconv.Itoa(pg.list.firstNumber())))
	case token == "":
	case style == byPage, style == byOffset, style == byToken:
		return a.with(pg.paging.param, value(token))
	default:
		a.link = token
	}
	return a
}

// after returns the token to which the paging leads from a page, whether or not the list goes on.
func (pg *pager) after(token string, p page, s sign) (next string, err error) {
	link := ""
	switch pg.paging.style {
	case noPaging:
	case byPage, byOffset:
		return pg.nextNumber(token, p, s), nil
	case byToken:
		return pg.nextToken(p)
	case byURL:
		if v := p.at(pg.nextPlace(p, true)); !isEnd(v) && v[0] == '[' {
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
	return pg.list.requests.nextLink(p.address, p.onBase(link))
}

func (pg *pager) nextToken(p page) (string, error) {
	if pg.paging.last != "" && p.records > 0 {
		v := jsonrow.Lookup(p.last, pg.paging.last)
		if isNull(v) {
			return "", pg.missingField("paging.last", pg.paging.last, p.last)
		}
		return string(v), nil
	}
	if v := p.tokenAt(pg.nextPlace(p, false)); !isEnd(v) || isZero(v) {
		return string(v), nil
	}
	return "", nil
}

// nextPlace is the configured one, or else the reply's most likely.
func (pg *pager) nextPlace(p page, address bool) place {
	if pg.paging.next.given() || pg.paging.last != "" {
		return pg.paging.next
	}
	r := p.withoutOtherLists(pg.records)
	for _, path := range r.pointers() {
		if isAddress(r.Members[path]) == address {
			return place{field: path}
		}
	}
	for _, path := range r.paths() {
		if v := r.Members[path]; (address && relatedNext(v) != "") || (!address && isZero(v) && pointsOnwards.MatchString(names.SnakeCase(path))) {
			return place{field: path}
		}
	}
	return place{}
}

func (pg *pager) nextNumber(token string, p page, s sign) string {
	number := pg.list.firstNumber()
	if token != "" {
		number, _ = strconv.Atoi(token)
	}
	switch {
	case pg.paging.style == byPage && (p.records > 0 || s.outlook == goesOn || (s.outlook == mayGoOn && pg.empties < mostLinkedEmptyPages)):
		// The page that a server sends unasked is either page 0 or, if it comes again, page 1.
		return strconv.Itoa(max(number, 0) + 1)
	case p.records == 0:
		return ""
	default:
		return strconv.Itoa(number + max(p.records-1, 1))
	}
}

// signIn is what a page says of this list, before the walk has counted it.
func (pg *pager) signIn(p page) sign {
	r, list := p.withoutOtherLists(pg.records).withHeaderSigns(), listPlace{records: pg.records, next: pg.paging.next.field}
	var pages, total sign
	// A count may be without regard to the cursor's filter, and offsets overlap, so their pages are not the server's.
	if !pg.ignoresTotal && !pg.asked.narrowed && pg.paging.style != byOffset {
		pages = r.pageCount(list, pg.Pages+pg.Blanks+1)
	}
	if pages.outlook == goesOn && pg.paging.style != byPage {
		pages.outlook = mayGoOn
	}
	// On a first page, a total that is a usual size may be that of the page.
	_, size := pg.askedSize()
	if !pg.ignoresTotal && pg.Pages == 0 && (p.records%roundCount != 0 || p.records < size) && pg.usualTotal(r, false) == int64(p.records) {
		total.outlook = mayEnd
	}
	return strongest(r.flag(list), r.pointer(list), pages, total)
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

// attemptsFor spares a call that only makes sure of the end the usual retries, since some servers fail on every page past it.
func (pg *pager) attemptsFor(token string) int {
	if token == pg.Next && pg.seemsComplete() {
		return 2
	}
	return 0
}
