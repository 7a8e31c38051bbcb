package rest_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// cut is a page of up to ten records, as a server sees it.
type cut struct {
	from, to, total int
}

func (c cut) more() bool { return c.to < c.total }

// fill writes the page into a reply. «a|b» is a if more follow, and otherwise b.
func (c cut) fill(reply string) string {
	for strings.Contains(reply, "«") {
		before, rest, _ := strings.Cut(reply, "«")
		choices, after, _ := strings.Cut(rest, "»")
		choice, last, _ := strings.Cut(choices, "|")
		if !c.more() {
			choice = last
		}
		reply = before + choice + after
	}
	var ids []int
	for id := c.from + 1; id <= c.to; id++ {
		ids = append(ids, id)
	}
	return strings.NewReplacer("ROWS", withIDs(ids...), "MORE", fmt.Sprint(c.more()), "LAST", fmt.Sprint(!c.more()), "TOTAL", strconv.Itoa(c.total),
		"TO", strconv.Itoa(c.to), "PAGES", strconv.Itoa((c.total+9)/10)).Replace(reply)
}

// ending is a way to end a list. Requests give a position as `at`, or a number from 1 as `page`.
type ending struct {
	keys, reply string
	// past is the answer past the end or the cap: a status and a body, or "again" for the last page.
	past string
	cap  int
	// sizes are the lengths of the list, if not the usual ones.
	sizes []int
}

const (
	rowsByToken  = "records: rows, paging: {style: token, param: at, field: next}"
	rowsByPage   = "records: rows, paging: {style: page, first: 1}"
	rowsByOffset = "records: rows, paging: {style: offset, param: at}"
)

func (e ending) serve(t *testing.T, size int) *trial {
	return newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
		c, served := cut{from: max(number(r, "at"), 10*(number(r, "page")-1), 0), total: size}, size
		if e.cap > 0 {
			served = e.cap
		}
		if c.from >= served && c.from > 0 && e.past == "again" {
			c.from = (served - 1) / 10 * 10
		} else if status, body, given := strings.Cut(e.past, " "); given && c.from >= served && c.from > 0 {
			code, _ := strconv.Atoi(status)
			w.WriteHeader(code)
			return body
		}
		c.to = min(c.from+10, served)
		if r.URL.Query().Has("ranged") {
			w.Header().Set("Content-Range", fmt.Sprintf("%d-%d/%d", c.from, c.to-1, size))
		}
		return c.fill(e.reply)
	}).declare("path: /x, " + e.keys)
}

func (x *trial) wantCount(want int) {
	x.t.Helper()
	x.MustSync()
	if got := len(x.Rows("shop_orders")); got != want {
		x.t.Errorf("the file has %d of %d records", got, want)
	}
}

func TestAListThatTheServerHasFinishedIsComplete(t *testing.T) {
	enginetest.Slow(t)
	const never = `400 {"message": "no"}`
	for name, e := range map[string]ending{
		"Stripe":        {keys: "records: data, paging: {style: token, param: at, last: id}", reply: `{"object": "list", "data": ROWS, "has_more": MORE}`, past: never},
		"Zendesk":       {keys: "records: rows, paging: {style: next_url, field: links.next}", reply: `{"rows": ROWS, "meta": {"has_more": MORE}, "links": {"next": "/x?at=TO"}}`, past: never},
		"Zendesk times": {keys: "records: rows, paging: next_url", reply: `{"rows": ROWS, "end_of_stream": LAST, "next_page": "/x?at=TO"}`, past: "again"},
		"HubSpot":       {keys: "records: rows, paging: {style: token, param: at}", reply: `{"rows": ROWS«, "paging": {"next": {"after": "TO"}}|»}`, past: never},
		"HubSpot v1":    {keys: "records: rows, paging: {style: token, param: at, field: vid-offset}", reply: `{"rows": ROWS, "has-more": MORE, "vid-offset": TO}`, past: never},
		"Salesforce":    {keys: "records: rows, paging: next_url", reply: `{"totalSize": TOTAL, "done": LAST, «"nextRecordsUrl": "/x?at=TO",|» "rows": ROWS}`, past: never},
		"Jira":          {keys: rowsByOffset, reply: `{"total": TOTAL, "isLast": LAST, "rows": ROWS}`, past: never},
		"Slack":         {keys: "records: rows, paging: {style: token, param: at}", reply: `{"ok": true, "rows": ROWS, "response_metadata": {"next_cursor": "«TO|»"}}`, past: never},
		"Airtable":      {keys: "records: rows, paging: {style: token, param: at, field: offset}", reply: `{"rows": ROWS«, "offset": "TO"|»}`, past: never},
		"OData":         {keys: "records: value, paging: next_url", reply: `{"@odata.count": TOTAL, "value": ROWS«, "@odata.nextLink": "/x?at=TO"|»}`, past: never},
		"Google":        {keys: "records: rows, paging: {style: token, param: at}", reply: `{"kind": "list", "rows": ROWS, "nextPageToken": "TO"}`, past: `200 {"kind": "list", "resultSizeEstimate": 0}`, sizes: []int{7, 30}},
		"Spring":        {keys: rowsByPage, reply: `{"rows": ROWS, "last": LAST, "totalPages": PAGES, "sort": {"empty": true}}`, past: "again"},
		"Spring HAL":    {keys: "records: _embedded.rows, paging: page", reply: `{"_embedded": {"rows": ROWS}}`, past: `200 {"_links": {"self": {"href": "/x"}}, "page": {"size": 10}}`},
		"Django":        {keys: rowsByPage, reply: `{"count": TOTAL, "next": «"/x?at=TO"|null», "rows": ROWS}`, past: `404 {"detail": "Invalid page."}`},
		"Laravel":       {keys: rowsByPage, reply: `{"rows": ROWS, "meta": {"last_page": PAGES}}`, past: "500 oops"},
		"search_after":  {keys: "records: hits.hits, paging: {style: token, param: at, last: id}", reply: `{"timed_out": false, "_shards": {"total": 90, "failed": 0}, "hits": {"total": {"value": 10, "relation": "gte"}, "hits": ROWS}}`},
		"GraphQL": {keys: "records: data.a.rows.nodes, paging: {style: token, param: at, field: data.a.rows.pageInfo.endCursor}", past: never,
			reply: `{"data": {"a": {"labels": {"pageInfo": {"hasNextPage": LAST}}, "rows": {"nodes": ROWS, "pageInfo": {"hasNextPage": MORE, "hasPreviousPage": true, "endCursor": "TO"}}}}}`},
		"GraphQL backwards": {keys: "records: data.nodes, paging: {style: token, param: at, field: data.pageInfo.startCursor}", past: never,
			reply: `{"data": {"nodes": ROWS, "pageInfo": {"hasNextPage": false, "hasPreviousPage": MORE, "startCursor": "TO"}}}`},
		"AWS":                     {keys: "records: rows, paging: {style: token, param: at, last: id}", reply: `{"rows": ROWS, "IsTruncated": MORE}`, past: never},
		"Intercom":                {keys: "records: rows, paging: {style: token, param: at}", reply: `{"rows": ROWS, "total_count": TOTAL, "pages": {"total_pages": PAGES«, "next": {"starting_after": "TO"}|»}}`, past: never},
		"Mailchimp":               {keys: rowsByOffset, reply: `{"rows": ROWS, "total_items": TOTAL, "_links": [{"rel": "self", "href": "/x"}]}`},
		"PostgREST":               {keys: "params: {ranged: 1}, paging: {style: offset, param: at}", reply: `ROWS`, past: `416 {"message": "there are only so many rows"}`},
		"Oracle":                  {keys: "records: rows, paging: next_url", reply: `{"rows": ROWS, "links": [{"rel": "self", "href": "/x"}«, {"rel": "next", "href": "/x?at=TO"}|»]}`, past: never},
		"0 for the end":           {keys: rowsByToken, reply: `{"rows": ROWS, "next": «TO|0»}`},
		"-1 for the end":          {keys: rowsByToken, reply: `{"rows": ROWS, "next": "«TO|-1»"}`},
		"500 past the total":      {keys: rowsByOffset + ", total: {field: n}", reply: `{"rows": ROWS, "n": TOTAL}`, past: "500 oops"},
		"403 past the total":      {keys: rowsByPage + ", total: {field: n}", reply: `{"rows": ROWS, "n": TOTAL}`, past: "403 no"},
		"an error past the total": {keys: rowsByToken + ", total: {field: n}", reply: `{"rows": ROWS, "n": TOTAL, "next": TO}`, past: `200 {"error": "nothing here"}`},
		"400 that says so":        {keys: rowsByPage, reply: `{"rows": ROWS}`, past: `400 {"message": "The page requested is larger than the number of pages."}`},
		"400 after a short page":  {keys: rowsByOffset, reply: `{"rows": ROWS}`, past: `400 {"message": "offset out of range"}`, sizes: []int{7, 23}},
		"the last page again":     {keys: rowsByPage, reply: `{"rows": ROWS}`, past: "again", sizes: []int{23, 30}},
		"the only page again":     {keys: rowsByPage, reply: `{"rows": ROWS, "total": TOTAL}`, past: "again", sizes: []int{7, 10}},
		"500 past the only page":  {keys: rowsByPage + ", params: {limit: 10}", reply: `{"rows": ROWS, "total": TOTAL}`, past: "500 oops", sizes: []int{5, 7}},
		"null past the end":       {keys: "paging: page", reply: `ROWS`, past: "200 null", sizes: []int{23}},
		"[] past the end":         {keys: rowsByPage, reply: `{"rows": ROWS}`, past: "200 []", sizes: []int{23}},
		"nothing past the end":    {keys: rowsByPage, reply: `{"rows": ROWS}`, past: "200 ", sizes: []int{23}},
		"the first page again":    {keys: "paging: page", reply: `ROWS`, past: "200 " + withIDs(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), sizes: []int{23}},
		"a flag of 0 or 1":        {keys: rowsByToken, reply: `{"rows": ROWS, "more": «1|0», "next": TO}`, past: never},
		"a count that is a size":  {keys: rowsByOffset, reply: `{"rows": ROWS, "count": 10}`},
		"a total that is too low": {keys: rowsByPage, reply: `{"rows": ROWS, "total": 20}`, sizes: []int{23, 30}},
		"another's flag":          {keys: rowsByToken, reply: `{"facets": {"has_more": LAST}, "tags_has_more": LAST, "rows": ROWS«, "next": TO|»}`, past: never},
		"another list's token":    {keys: "records: rows, paging: {style: token, param: at}", reply: `{"a": {"data": [{}], "next": "x"}, "rows": ROWS, "meta": {"next": «TO|null»}}`, past: never},
		"a job that is done":      {keys: rowsByPage, reply: `{"rows": ROWS, "done": true, "error": {"code": "ok", "log_id": "7"}}`},
	} {
		if e.sizes == nil {
			e.sizes = []int{0, 7, 23, 30}
		}
		for _, size := range e.sizes {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) { e.serve(t, size).wantCount(size) })
		}
	}
}

func TestAListThatIsCutShortFails(t *testing.T) {
	enginetest.Slow(t)
	const plain = `{"rows": ROWS}`
	lists := map[string]ending{
		"a cap within a page":         {keys: rowsByPage, reply: plain, cap: 24, past: `422 {"message": "Only the first 24 search results are available"}`},
		"a silent cap":                {keys: rowsByPage, reply: plain, cap: 23, past: "400 no"},
		"a silent cap on offsets":     {keys: rowsByOffset, reply: plain, cap: 23, past: "422 no"},
		"a cap below count":           {keys: rowsByPage, reply: `{"rows": ROWS, "count": TOTAL}`, cap: 30},
		"a cap below a total":         {keys: rowsByPage, reply: `{"rows": ROWS, "totalRecordCount": TOTAL}`, cap: 30},
		"a page not ready":            {keys: rowsByPage, reply: plain, cap: 30, past: "202 {}"},
		"an offset that counts pages": {keys: "records: rows, paging: {style: offset, param: page, first: 1}", reply: plain},
		"counted pages are empty":     {keys: rowsByPage, reply: `{"rows": ROWS, "pages": PAGES}`, cap: 30},
		"a cap that is missing":       {keys: rowsByPage, reply: plain, cap: 30, past: `404 {"message": "the maximum page is 3"}`},
		"a cap on a count":            {keys: "records: hits.hits, paging: {style: page, first: 1}", reply: `{"hits": {"total": {"value": 30, "relation": "gte"}, "hits": ROWS}}`, cap: 30, past: "400 no"},
		"a flag past the total":       {keys: rowsByPage, reply: `{"rows": ROWS, "total": 30, "more": true}`, cap: 30, past: "400 no"},
		"pages that are counted":      {keys: rowsByPage, reply: `{"rows": ROWS, "pages": PAGES}`, cap: 30, past: "404 no"},
		"a page again":                {keys: rowsByPage, reply: `{"rows": ROWS, "next": "/x?at=TO"}`, cap: 30, past: "again"},
		"a token that sticks":         {keys: rowsByToken, reply: `{"rows": ROWS, "next": TO}`, cap: 30, past: "again"},
		"a promise not kept":          {keys: rowsByToken, reply: `{"rows": ROWS, "has_more": true, "next": TO}`, cap: 30, past: "200 {}"},
		"a job that is done":          {keys: rowsByPage, reply: `{"rows": ROWS, "done": true}`, cap: 30, past: "500 oops"},
		"a wrong field":               {keys: rowsByToken, reply: `{"rows": ROWS, "more_info": {"next_token": TO}}`},
		"a wrong place":               {keys: rowsByPage, reply: `{"id": 1, "name": "a"}`},
	}
	for _, status := range []string{"400", "403", "422", "500"} {
		for name, keys := range map[string]string{"page": rowsByPage, "offset": rowsByOffset, "token": rowsByToken} {
			lists[status+" by "+name] = ending{keys: keys, reply: `{"rows": ROWS` + map[string]string{"token": `, "next": TO`}[name] + `}`, cap: 30, past: status + " no"}
		}
	}
	for _, body := range []string{
		`{"errors": {"rateLimit": "slow"}, "rows": []}`, `{"error": {"type": "BUSY"}, "rows": []}`, `{"errorMessage": "busy", "rows": []}`, `{"status": "OVER_QUERY_LIMIT", "rows": []}`,
		`{"rows": [], "message": "Rate limit exceeded"}`, `{"rows": [], "warning": "only the first 30 are available"}`,
		`{"code": 503, "rows": null}`, `{"timed_out": true, "rows": []}`, `{"message": "try later"}`, `{"meta": {"message": "later"}}`, `{"items": [{"id": 31}]}`, `"busy"`,
	} {
		lists[body] = ending{keys: rowsByPage, reply: plain, cap: 30, past: "200 " + body}
	}
	for _, sign := range []string{`"more": true`, `"pages": 5`, `"links": [{"rel": "next", "href": "/x?at=TO"}]`, `"done": false`, `"IsTruncated": true`, `"x": {"hasMore": 1}`, `"last": false`} {
		lists[sign] = ending{keys: "records: rows", reply: `{"rows": ROWS, ` + sign + `}`}
	}
	for name, e := range lists {
		t.Run(name, func(t *testing.T) { e.serve(t, 45).wantFailure("orders") })
	}
}

func TestEveryTokenIsSentBackAsItCame(t *testing.T) {
	for _, token := range []string{"0", "-1", `"0"`, "18446744073709551617"} {
		t.Run(token, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
				return map[string]string{
					"":                       `{"rows": ` + withIDs(3, 2) + `, "next": "gap"}`,
					"gap":                    `{"rows": [], "next": ` + token + `}`,
					strings.Trim(token, `"`): `{"rows": ` + withIDs(1) + `, "next": null}`,
				}[r.URL.Query().Get("at")]
			})
			x.declare("path: /x, " + rowsByToken).wantCount(3)
		})
	}
}

func TestAnEmptyPageInTheMiddleIsNoEnd(t *testing.T) {
	for sign, keys := range map[string]string{
		`"has_more": MORE`: rowsByPage, `"total_pages": 3`: rowsByPage, `"next": «"/x?page=TO"|null»`: rowsByPage, `"next": "/x?page=TO"`: rowsByPage,
		`"totalSize": 2, "resume": «TO|null»`: "records: rows, paging: {style: token, param: page, field: resume}",
	} {
		t.Run(sign, func(t *testing.T) {
			newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
				at := max(number(r, "page"), 1)
				return `{"rows": ` + withIDs(map[int][]int{1: {1, 2}, 3: {3}}[at]...) + ", " + cut{to: at + 1, total: 4}.fill(sign) + "}"
			}).declare("path: /x, " + keys).wantCount(3)
		})
	}
}

func TestAnInclusiveLinkEndsOnItsLastRecord(t *testing.T) {
	newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
		c := cut{from: max(number(r, "at")-1, 0), total: 25}
		c.to = min(c.from+10, c.total)
		return c.fill(`{"rows": ROWS, "next_page": "/x?at=TO"}`)
	}).declare("path: /x, records: rows, paging: next_url").wantCount(25)
}

func TestAScrollLosesNoPageToAFailedCall(t *testing.T) {
	for _, lost := range []int{-1, 1, 2, 3} {
		t.Run(fmt.Sprint(lost), func(t *testing.T) {
			turn := 0
			newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				turn++
				if !r.URL.Query().Has("at") {
					turn = 0
				}
				if turn == lost {
					lost = -1
					w.WriteHeader(http.StatusBadGateway)
				} else if turn > 4 {
					w.WriteHeader(http.StatusNotFound)
				}
				return cut{from: 10 * turn, to: min(10*turn+10, 40)}.fill(`{"rows": ROWS, "next": "open"}`)
			}).declare("path: /x, " + rowsByToken).wantCount(40)
		})
	}
}
