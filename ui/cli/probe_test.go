package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sync/enginetest"
)

type object = map[string]any

// things are records whose ids have gaps, and of which every third was edited long after it was made.
func things(count int) (all []object) {
	for i := range count {
		created := t0.Add(time.Duration(i-1000) * time.Hour)
		updated := created
		if i%3 == 2 {
			updated = created.Add(300 * time.Hour)
		}
		all = append(all, object{"id": 1000 + 3*i, "n": i, "kind": "a", "created_at": created.Format(time.RFC3339), "updated_at": updated.Format(time.RFC3339)})
	}
	return all
}

// listCall is one request to a list.
type listCall struct {
	url.Values
	header http.Header
	all    []object
}

func (c listCall) number(name string, fallback int) int {
	if n, err := strconv.Atoi(c.Get(name)); err == nil {
		return n
	}
	return fallback
}

func (c listCall) cut(from, size int) []object {
	from = min(max(from, 0), len(c.all))
	return c.all[from:min(from+size, len(c.all))]
}

func (c listCall) page(name string, size int) []object {
	return c.cut((max(c.number(name, 1), 1)-1)*size, size)
}

// next is nil past the end.
func (c listCall) next(at int, format string) any {
	if at >= len(c.all) {
		return nil
	}
	return fmt.Sprintf(format, at)
}

func (c listCall) where(keep func(object) bool) listCall {
	c.all = slices.DeleteFunc(slices.Clone(c.all), func(o object) bool { return !keep(o) })
	return c
}

func (c listCall) since(param, field string) listCall {
	return c.where(func(o object) bool { return fmt.Sprint(o[field]) >= c.Get(param) })
}

// serveList answers with JSON, or with the status if it is given a number.
func serveList(t *testing.T, count int, answer func(listCall) any) string {
	return serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		body := answer(listCall{r.URL.Query(), w.Header(), things(count)})
		if status, failed := body.(int); failed {
			w.WriteHeader(status)
		}
		_ = json.NewEncoder(w).Encode(body)
	}) + "/v1/things"
}

func serveHandler(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func probingDesk(t *testing.T) *desk {
	return &desk{t: t, dir: t.TempDir(), clock: clocktest.New(t0).SkipWaits(t, time.Hour)}
}

// wantThings syncs twice with the config, and wants each record once.
func (d *desk) wantThings(yaml string, count int) {
	d.t.Helper()
	d.configure(yaml)
	want := "n\n"
	for i := range count {
		want += fmt.Sprintln(i)
	}
	for range 2 {
		d.run("sync").succeeds()
		if got := d.run("query", "--format", "csv", "SELECT n FROM api_things ORDER BY n").succeeds().out; strings.ReplaceAll(got, "\r", "") != want {
			d.t.Fatalf("want %d rows, got %d, with\n%s", count, strings.Count(got, "\n")-1, yaml)
		}
	}
}

func TestProbeGivesAConfigThatGetsEveryRow(t *testing.T) {
	enginetest.Slow(t)
	elsewhere := enginetest.ReservedAddress(t)
	var ticks atomic.Int64
	for name, c := range map[string]struct {
		count        int
		query        string
		answer       func(listCall) any
		want, absent []string
	}{
		"link header": {answer: func(c listCall) any {
			if next := c.next(c.number("at", 0)+20, `</v1/things?at=%d>; rel="next"`); next != nil {
				c.header.Set("Link", fmt.Sprint(next))
			}
			return c.cut(c.number("at", 0), 20)
		}, want: []string{"{style: link}", "key: [id]"}, absent: []string{"cursor", "total", "records"}},
		"next url in an envelope": {answer: func(c listCall) any {
			return object{"count": len(c.all), "links": object{"next": c.next(c.number("at", 0)+20, "/v1/things?at=%d")}, "results": c.cut(c.number("at", 0), 20), "included": things(50)}
		}, want: []string{"records: results", "{style: next_url, field: links.next}", "total: {field: count}"}},
		"token, pasted": {query: "?pageToken=t40", answer: func(c listCall) any {
			at, _ := strconv.Atoi(strings.TrimPrefix(c.Get("pageToken"), "t"))
			return object{"things": c.cut(at, 20), "count": len(c.cut(at, 20)), "nextPageToken": c.next(at+20, "t%d")}
		}, want: []string{"{style: token, param: pageToken, field: nextPageToken}"}, absent: []string{"total", "params"}},
		"token in a header": {answer: func(c listCall) any {
			if next := c.next(c.number("cursor", 0)+20, "%d"); next != nil {
				c.header.Set("X-Next-Cursor", fmt.Sprint(next))
			}
			return c.cut(c.number("cursor", 0), 20)
		}, want: []string{"{style: token, param: cursor, header: X-Next-Cursor}"}},
		"after the last record": {answer: func(c listCall) any {
			c = c.where(func(o object) bool { return o["id"].(int) > c.number("starting_after", 0) })
			return object{"data": c.cut(0, 10), "has_more": len(c.all) > 10}
		}, want: []string{"{style: token, param: starting_after, last: id}"}},
		"pages with a capped size and a link to elsewhere": {query: "?page=3", answer: func(c listCall) any {
			c = c.since("since", "updated_at")
			c.header.Set("Link", `<http://`+elsewhere+`/v1/things?page=2>; rel="next"`)
			c.header.Set("X-Total-Count", strconv.Itoa(len(c.all)))
			return c.page("page", min(c.number("limit", 30), 50))
		}, want: []string{"{limit: 50}", "{style: page, param: page, first: 1}", "{field: updated_at, param: since}", "{header: X-Total-Count}"}},
		"pages counted by a size that is not served": {query: "?per_page=60", answer: func(c listCall) any {
			size := c.number("per_page", 20)
			return c.cut((c.number("page", 1)-1)*size, min(size, 25))
		}, want: []string{"{per_page: 25}"}},
		"pages from 0": {count: 27, answer: func(c listCall) any {
			return object{"content": c.cut(c.number("page", 0)*20, 20), "page": object{"totalElements": len(c.all), "totalPages": 2}}
		}, want: []string{"first: 0", "{field: page.totalElements}"}},
		"pages that must be numbered": {query: "?page=2", answer: func(c listCall) any {
			if c.number("page", 0) < 1 {
				return http.StatusBadRequest
			}
			return c.page("page", 20)
		}, want: []string{"first: 1"}},
		"pages only with a size": {answer: func(c listCall) any {
			if !c.Has("limit") {
				return c.cut(0, 120)
			}
			return c.page("page", c.number("limit", 0))
		}, want: []string{"{limit: 120}", "style: page"}},
		"a short list with a size": {count: 7, answer: func(c listCall) any { return c.page("page", c.number("per_page", 30)) }, want: []string{"style: page"}},
		"a short list without":     {count: 7, answer: func(c listCall) any { return c.page("page", 30) }, want: []string{"style: page"}},
		"offset, and no unknown parameter": {answer: func(c listCall) any {
			for name := range c.Values {
				if name != "skip" && name != "limit" {
					return http.StatusBadRequest
				}
			}
			return object{"data": object{"items": c.cut(c.number("skip", 0), c.number("limit", 25))}, "meta": object{"total": len(c.all)}}
		}, want: []string{"records: data.items", "{limit: 100}", "{style: offset, param: skip}", "{field: meta.total}"}},
		"a rare name for the page": {answer: func(c listCall) any { return c.page("pageNo", 12) }, want: []string{"param: pageNo"}},
		"a page that only the reply names": {answer: func(c listCall) any {
			return object{"leaf": c.number("leaf", 1), "items": c.page("leaf", 12)}
		}, want: []string{"param: leaf"}},
		"a round list that says it is whole": {count: 50, answer: func(c listCall) any { return object{"items": c.all, "has_more": false} }, absent: []string{"paging"}},
		"dates as in mail": {answer: func(c listCall) any {
			since, _ := http.ParseTime(c.Get("since"))
			c = c.where(func(o object) bool {
				at, _ := time.Parse(time.RFC3339, fmt.Sprint(o["updated_at"]))
				o["updated_at"] = at.UTC().Format(http.TimeFormat)
				return !at.Before(since)
			})
			return c.page("page", 20)
		}, want: []string{"{field: updated_at, param: since}"}},
		"offset from 1":      {answer: func(c listCall) any { return c.cut(c.number("startIndex", 1)-1, 20) }, want: []string{"{style: offset, param: startIndex, first: 1}"}},
		"everything at once": {answer: func(c listCall) any { return c.all }, absent: []string{"paging", "cursor", "params"}},
		"a field that differs in every reply": {answer: func(c listCall) any {
			for _, o := range c.all {
				o["request_id"] = ticks.Add(1)
				delete(o, "id")
			}
			return c.page("page", 20)
		}, want: []string{"style: page", "key: [n]"}},
		"a key that repeats on the second page": {answer: func(c listCall) any {
			for i, o := range c.all {
				o["id"], o["shop_id"] = i%20, i/20
			}
			return c.page("page", 20)
		}, want: []string{"key: [id, shop_id]"}},
		"a filter by the time of creation": {answer: func(c listCall) any { return c.since("since", "created_at").page("page", 20) }, absent: []string{"cursor"}},
		"a total that ignores the filter": {answer: func(c listCall) any {
			return object{"total": len(c.all), "items": c.since("updated_after", "updated_at").page("page", 20)}
		}, want: []string{"total"}, absent: []string{"cursor"}},
		"closed records hidden": {answer: func(c listCall) any {
			for i, o := range c.all {
				o["state"] = map[bool]string{true: "open", false: "closed"}[i < 100]
			}
			return c.where(func(o object) bool { return c.Get("state") == "all" || o["state"] == cmp.Or(c.Get("state"), "open") }).page("page", 20)
		}, want: []string{"{state: all}"}},
		"inactive records hidden": {answer: func(c listCall) any {
			status := cmp.Or(c.Get("status"), "active")
			if !slices.Contains([]string{"active", "paused", "any"}, status) {
				return http.StatusUnprocessableEntity
			}
			for i, o := range c.all {
				o["status"] = map[bool]string{true: "active", false: "paused"}[i < 100]
			}
			return c.where(func(o object) bool { return status == "any" || o["status"] == status }).page("page", 20)
		}, want: []string{"{status: any}"}},
		"rows as arrays unless asked": {answer: func(c listCall) any {
			if c.Get("_shape") != "objects" {
				return object{"columns": []string{"id"}, "rows": [][]int{{1}}}
			}
			c = c.since("updated_at__gte", "updated_at")
			at := c.number("_next", 0)
			return object{"columns": []string{"n"}, "primary_keys": []string{"n"}, "rows": c.cut(at, 100), "next": c.next(at+100, "%d"), "filtered_table_rows_count": len(c.all)}
		}, want: []string{"{_shape: objects}", "key: [n]", "param: _next", "param: updated_at__gte", "filtered_table_rows_count"}},
		"parameters that YAML could misread": {query: "?a=null&b=007&b=x,y&c=%7Bz%7D:+%23&D=", answer: func(c listCall) any {
			if c.Get("a") != "null" || !slices.Equal(c.Values["b"], []string{"007", "x,y"}) || c.Get("c") != "{z}: #" || !c.Has("D") {
				return http.StatusBadRequest
			}
			return c.all
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d, count := probingDesk(t), cmp.Or(c.count, 137)
			r := d.run("probe", serveList(t, count, c.answer)+c.query).succeeds()
			enginetest.WantWords(t, r.out, c.want...)
			enginetest.WantWords(t, r.errors, "records", "key", "paging", "total", "cursor", "limits", "trial")
			for _, word := range c.absent {
				if strings.Contains(r.out, word) {
					t.Errorf("want no %s in\n%s%s", word, r.errors, r.out)
				}
			}
			d.wantThings(r.out, count)
		})
	}
}

func TestProbeMarksWhatItCouldNotFind(t *testing.T) {
	var ticks atomic.Int64
	for want, answer := range map[string]func(listCall) any{
		"has_more: true":             func(c listCall) any { return object{"data": c.page("leaf", 20), "has_more": true} },
		"counts 137 records":         func(c listCall) any { return object{"data": c.page("leaf", 20), "total": 137} },
		"gave other records":         func(c listCall) any { return c.cut(0, c.number("limit", 20)) },
		"20 records is a usual size": func(c listCall) any { return c.page("leaf", 20) },
		"changed between calls":      func(c listCall) any { return c.cut(int(ticks.Add(1)), 20) },
		"tells the records apart":    func(listCall) any { return []object{{"a": 1}, {"a": 2}, {"a": 1}} },
		"HTTP 500": func(c listCall) any {
			if c.Has("page") {
				return http.StatusInternalServerError
			}
			return c.cut(0, 20)
		},
	} {
		t.Run(want, func(t *testing.T) {
			d := probingDesk(t)
			r := d.run("probe", serveList(t, 137, answer))
			r.fails(1, "unfinished", want, "fill in")
			d.configure(r.out)
			d.run("sync").fails(2, "resources.things.")
		})
	}
}

func TestProbeExplainsAReplyThatItCannotUse(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, "<!DOCTYPE html><html>", "not JSON (a web page)"},
		{200, "id,name\n1,\x1b[2J", "not JSON: id,name"},
		{200, "", "not JSON, with an empty body"},
		{200, `{"data": []}`, "no records to learn from"},
		{200, `[]`, "no records to learn from"},
		{200, `[1, 2]`, "no array of objects"},
		{200, `7`, "no array of objects"},
		{200, `{"error": "no such team"}`, "no such team"},
		{401, `{"message": "who?"}`, "HTTP 401 Unauthorized"},
		{404, "", "check the URL, and the credentials"},
		{405, "", "probed with --curl"},
		{429, "", "probe again in"},
	} {
		r := probingDesk(t).run("probe", serveHandler(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		r.fails(1, c.want)
		if r.out != "" || strings.Contains(r.errors, "\x1b") {
			t.Errorf("%q gave %q and %q", c.body, r.out, r.errors)
		}
	}
}

func TestProbePrintsNoSecret(t *testing.T) {
	secrets := map[string]string{"API_USERNAME": "hush-user", "API_PASSWORD": "hush/word", "API_KEY": "hush-query", "API_TEAM": "hush-header", "API_CODE": "hush9f8e7d6c5b4a3f2e1d0c"}
	address := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		c := listCall{r.URL.Query(), w.Header(), things(45)}
		got := []string{user, password, c.Get("api_key"), r.Header.Get("X-Team"), c.Get("code"), r.Header.Get("X-Own"), r.Header.Get("X-Named")}
		if r.URL.Path != "/things" || strings.Join(got, " ") != "hush-user hush/word hush-query hush-header hush9f8e7d6c5b4a3f2e1d0c Bearer hush-shell id=hush-named" {
			http.Error(w, fmt.Sprint(got, r.URL, r.Header), http.StatusUnauthorized)
			return
		}
		w.Header().Set("X-RateLimit-Limit", "600")
		w.Header().Set("X-RateLimit-Remaining", "590")
		_ = json.NewEncoder(w).Encode(c.page("page", 20))
	})
	t.Setenv("FROM_SHELL", "hush-shell")
	t.Setenv("NAMED", "hush-named")
	d := probingDesk(t)
	run := func(path string) result {
		r := d.run("probe", strings.Replace(address, "//", "//hush-user:hush%2Fword@", 1)+path+"?api_key=hush-query&code="+secrets["API_CODE"],
			"-H", "X-Team: hush-header", "--header", "X-Own: Bearer hush-shell", "-H", "X-Named: id=${NAMED}", "-H", "Accept: application/json, */*")
		if strings.Contains(r.out+r.errors, "hush") {
			t.Errorf("a secret is in\n%s%s", r.errors, r.out)
		}
		return r
	}
	run("/other").fails(1, "HTTP 401", "check the credentials")
	r := run("/things").succeeds()
	enginetest.WantWords(t, r.out, "Bearer ${FROM_SHELL}", "id=${NAMED}", "application/json, */*")
	enginetest.WantWords(t, r.errors, "allow 600 calls")
	for name, value := range secrets {
		enginetest.WantWords(t, r.errors, "set "+name+" to")
		t.Setenv(name, value)
	}
	d.wantThings(r.out, 45)
}

func TestProbeRefusesBadInputWithoutQuotingIt(t *testing.T) {
	address := serveHandler(t, func(http.ResponseWriter, *http.Request) { t.Error("a call was made") })
	for want, args := range map[string][]string{
		"one URL, not 0":      {},
		"one URL, not 2":      {address, "-H", "Authorization:", "hush"},
		"Name: value":         {address, "-H", "Bearer hush"},
		"is not an address":   {strings.Replace(address, "http://", "ftp://me:hush@", 1)},
		"query is not":        {address + "?token=hush%"},
		"{placeholder}":       {address + "/issues/{number}"},
		"NO_SUCH_VARIABLE is": {address, "-H", "X-Key: ${NO_SUCH_VARIABLE}"},
	} {
		r := probingDesk(t).run(append([]string{"probe"}, args...)...)
		r.fails(2, want)
		if strings.Contains(r.errors, "hush") {
			t.Errorf("a secret is in %s", r.errors)
		}
	}
}
