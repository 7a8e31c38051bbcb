package rest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

func refuse(w http.ResponseWriter) string {
	w.WriteHeader(http.StatusBadRequest)
	return `{"message": "cannot read the request"}`
}

// asked is a request as one text: its path, its decoded query in order of name, and its body.
func asked(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	var pairs []string
	for name, values := range r.URL.Query() {
		pairs = append(pairs, name+"="+strings.Join(values, ";"))
	}
	slices.Sort(pairs)
	return strings.TrimSpace(r.URL.Path + " " + strings.Join(pairs, "&") + string(body))
}

func spell(t time.Time, layout string) any {
	switch layout {
	case "s":
		return t.Unix()
	case "ms":
		return t.UnixMilli()
	default:
		return t.Format(layout)
	}
}

func unspell(text, layout string) (time.Time, error) {
	switch n, err := strconv.ParseInt(text, 10, 64); layout {
	case "s":
		return time.Unix(n, 0), err
	case "ms":
		return time.UnixMilli(n), err
	default:
		return time.Parse(layout, text)
	}
}

// strict has the shop refuse any request but one that matches, with one bound or two in the given spelling.
func (x *trial) strict(request, field, bound string) {
	shape := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(request), "¤", "(.+?)") + "$")
	x.answer(func(w http.ResponseWriter, r *http.Request) string {
		if strings.HasPrefix(r.URL.Path, "/notes/") {
			return `[{"n": 1}]`
		}
		found, bounds := shape.FindStringSubmatch(asked(r)), []time.Time{{}, now.Add(999 * day)}
		if found == nil {
			return refuse(w)
		}
		for i, text := range found[1:] {
			var err error
			if bounds[i], err = unspell(text, bound); err != nil {
				return refuse(w)
			}
		}
		records := []map[string]any{}
		for _, o := range x.orders {
			if !o.changed.Before(bounds[0]) && !o.changed.After(bounds[1]) {
				records = append(records, map[string]any{"id": o.id, "at": spell(o.changed, field), "state": o.state})
			}
		}
		x.served += len(records)
		w.Header().Set("X-Total-Count", strconv.Itoa(len(records)))
		encoded, _ := json.Marshal(records)
		return string(encoded)
	})
}

func TestBoundsStandWhereTheRequestHasThem(t *testing.T) {
	enginetest.Slow(t)
	const iso, jira = time.RFC3339, "2006-01-02T15:04:05.000-0700"
	for name, c := range map[string]struct{ keys, cursor, request, field, bound string }{
		"odata":          {`path: '/x?$filter=ok eq 1 and at ge {cursor.from}'`, "", "/x $filter=ok eq 1 and at ge ¤", iso, iso},
		"jql":            {`path: /x, params: {jql: 'at >= "{cursor.from}"'}`, "", `/x jql=at >= "¤"`, jira, "2006-01-02 15:04"},
		"jql in windows": {`path: /x, params: {jql: 'at >= "{cursor.from}" and at <= "{cursor.to}"'}`, "", `/x jql=at >= "¤" and at <= "¤"`, jira, "2006-01-02 15:04"},
		"pattern":        {`path: /x, params: {jql: '"{cursor.from}"'}`, "format: yyyy/MM/dd HH:mm", `/x jql="¤"`, jira, "2006/01/02 15:04"},
		"soql":           {`path: /x, params: {q: 'SELECT Id FROM A WHERE at > {cursor.from}'}`, "", "/x q=SELECT Id FROM A WHERE at > ¤", jira, iso},
		"in an array":    {`path: /x, body: {groups: [{filters: [{value: '{cursor.from}'}]}]}`, "", `/x {"groups":[{"filters":[{"value":¤}]}]}`, "ms", "ms"},
		"by index":       {`path: /x, body: {groups: [{value: 0}]}`, "param: 'groups[0].value'", `/x {"groups":[{"value":¤}]}`, "s", "s"},
		"without quotes": {`path: /x, body: {range: {gte: {cursor.from}, lte: {cursor.to}}}`, "", `/x {"range":{"gte":"¤","lte":"¤"}}`, iso, iso},
		"repeated":       {`path: /x, params: {at: ['gte.{cursor.from}', 'lte.{cursor.to}']}`, "", "/x at=gte.¤;lte.¤", iso, iso},
		"graphql":        {`path: /x, body: {query: '{a(t: "{cursor.from}"){b{id}}}'}`, "", `/x {"query":"{a(t: \"¤\"){b{id}}}"}`, iso, iso},
		"path":           {`path: '/x/{cursor.from}/{cursor.to}'`, "format: date", "/x/¤/¤", time.DateOnly, time.DateOnly},
		"required":       {`path: /x`, "param: since", "/x since=¤", "s", "s"},
		"both required":  {`path: /x`, "param: a, end_param: b", "/x a=¤&b=¤", "ms", "ms"},
		"mail":           {`path: /x`, "param: since", "/x since=¤", time.RFC1123Z, time.RFC1123Z},
		"http date":      {`path: /x`, "param: since, format: iso", "/x since=¤", http.TimeFormat, iso},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 0)
			for i := range 12 {
				x.orders = append(x.orders, order{int64(i + 1), now.Truncate(day).Add(-time.Duration(i+1) * 3 * day), "open"})
			}
			x.strict(c.request, c.field, c.bound)
			configure := func(token string) {
				x.Configure(fmt.Sprintf(`sources: {shop: {type: rest, endpoint: %q, headers: {X-Token: %s}, rate_limit: 9999/1s, resources: {
					orders: {key: id, paging: none, %s, %s, cursor: {field: at, %s}}, notes: {parent: orders, path: '/notes/{id}', key: n}}}}`, x.url, token, total, c.keys, c.cursor))
			}
			configure("first-token")
			x.MustSync()
			x.Want("SELECT count(*), (SELECT count(*) FROM shop_notes) FROM shop_orders", "[[12 12]]")
			x.clock.Advance(day)
			x.edit(func() { x.orders[5].changed, x.orders[5].state = now.Truncate(day).Add(day), "paid" })
			configure("second-token")
			x.MustSync()
			x.Want("SELECT count(*), sum(state = 'paid') FROM shop_orders WHERE _deleted_at IS NULL", "[[12 1]]")
			if strings.Contains(x.Log(), "WARN") {
				t.Error(x.Log())
			}
		})
	}
}

func TestACountFromZeroIsReadWhole(t *testing.T) {
	x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
		after, err := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("id"), "gt."))
		if err != nil {
			return refuse(w)
		}
		return withIDs(slices.DeleteFunc([]int{0, 1, 2}, func(id int) bool { return id <= after })...)
	})
	x.declare("path: /x, params: {id: 'gt.{cursor.from}'}, cursor: {field: id}").MustSync()
	x.wantIDs("0 1 2")
}

func TestAParentsFieldIsFilledOnlyWhereAValueBelongs(t *testing.T) {
	for written, want := range map[string]string{
		`query($d:Int!){notes(deal:$d){deal{id} a { id } b{id name}}}`: `query($d:Int!){notes(deal:$d){deal{id} a { id } b{id name}}}`,
		`{deal(id: {id}, in: [{id}]){notes{id}}}`:                      `{deal(id: 7, in: [7]){notes{id}}}`,
		`{deal(name: ")({name}"){notes{name} other{nothing}}}`:         `{deal(name: ")(O'B \"x\""){notes{name} other{nothing}}}`,
		`fragment F on D {id} query {d {...F}}`:                        `fragment F on D {id} query {d {...F}}`,
		`{name} {id}`:                                                  `O'B "x" 7`,
		`query for {id}`:                                               `query for 7`,
		`{owner: {id}}`:                                                `{owner: 7}`,
		`{"owner": "{name}"}`:                                          `{"owner": "O'B \"x\""}`,
		`name eq '{name}'`:                                             `name eq 'O''B "x"'`,
	} {
		t.Run(written, func(t *testing.T) {
			var got struct{ Query string }
			x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
				_ = json.NewDecoder(r.Body).Decode(&got)
				return `[{"id": 7, "name": "O'B \"x\""}]`
			})
			x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {key: id, path: /x}, notes: {key: id, parent: orders, path: '/n/{id}', body: {query: %q}}}}}", x.url, written))
			x.MustSync()
			if got.Query != want {
				t.Errorf("sent %s, want %s", got.Query, want)
			}
		})
	}
}

func TestANextLinkIsFollowedAsItIs(t *testing.T) {
	for reply, want := range map[string]string{
		`"next": "HOST/wiki/a/items?z=%2f+b,c&a"`:     "/wiki/a/items?z=%2f+b,c&a&api_key=k3y-value",
		`"next": "?p=é x&api_key=k3y-value&b=1"`:      "/wiki/a/items?p=%C3%A9%20x&api_key=k3y-value&b=1",
		`"next": "/other/a%2Fb?api_key=new"`:          "/other/a%2Fb?api_key=new",
		`"next": "more?p=2"`:                          "/wiki/a/more?p=2&api_key=k3y-value",
		`"next": "a/items?p=2"`:                       "/wiki/a/items?p=2&api_key=k3y-value",
		`"next": "/a/items?p=2"`:                      "/wiki/a/items?p=2&api_key=k3y-value",
		`"next": "/b?p=2", "base": "HOST/wiki"`:       "/wiki/b?p=2&api_key=k3y-value",
		`"next": "/wiki/b?p=2", "base": "HOST/wiki/"`: "/wiki/b?p=2&api_key=k3y-value",
	} {
		t.Run(reply, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				if r.URL.Query().Has("state") {
					return `{"rows": [{"id": 1}], "_links": {` + strings.ReplaceAll(reply, "HOST", "http://"+r.Host) + `}}`
				} else if r.RequestURI != want {
					t.Errorf("asked for %s, want %s", r.RequestURI, want)
					return refuse(w)
				}
				return `{"rows": [{"id": 2}]}`
			})
			x.declare("path: /wiki/a/items, params: {state: '${HOME}', api_key: k3y-value}, records: rows, paging: {style: next_url, field: _links.next}").MustSync()
			x.wantIDs("1 2")
		})
	}
}

func TestALinkAfterAPOSTIsAskedForAsTheServerTakesIt(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		t.Run(method, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				switch at := number(r, "at"); {
				case at > 0 && r.Method != method:
					w.WriteHeader(http.StatusMethodNotAllowed)
					return "{}"
				case r.Method == http.MethodPost && !strings.HasSuffix(asked(r), `{"q":1}`):
					return refuse(w)
				case at < 2:
					return fmt.Sprintf(`{"rows": [{"id": %d}], "next": "?at=%d"}`, at, at+1)
				default:
					return `{"rows": [{"id": 2}]}`
				}
			})
			x.declare("path: /x, body: {q: 1}, records: rows, paging: {style: next_url, field: next}").MustSync()
			x.wantIDs("0 1 2")
		})
	}
}

func TestAFilterInAnotherZoneLosesNoChange(t *testing.T) {
	for name, cursor := range map[string]string{"changes": changes, "the latest changes too": changes, "windows": windows} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 0)
			x.orders, x.noTotal = []order{{1, now.Add(-time.Hour), "open"}, {2, now.Add(-30 * day), "open"}}, true
			x.before = func(_ http.ResponseWriter, r *http.Request) bool {
				query := r.URL.Query()
				for _, name := range []string{"since", "before"} {
					if bound, err := time.Parse(time.RFC3339, query.Get(name)); err == nil {
						query.Set(name, bound.Add(7*time.Hour).Format(time.RFC3339))
					}
				}
				r.URL.RawQuery = query.Encode()
				return false
			}
			x.declare(byPage + ", " + cursor).wantExact(true)
			x.clock.Advance(day)
			x.edit(func() {
				x.orders = append(x.orders, order{3, now.Add(time.Hour), "open"}, order{4, now.Add(20 * time.Hour), "open"})
				if name == "the latest changes too" {
					x.orders[0].changed = now.Add(19 * time.Hour)
				}
			})
			x.wantExact(true)
			if slices.ContainsFunc(x.requests, func(r *http.Request) bool { return !r.URL.Query().Has("since") }) {
				t.Error("it read the whole list")
			}
		})
	}
}

func TestMailStyleDatesKeepTheirZone(t *testing.T) {
	x := newTrial(t, 0).answer(func(http.ResponseWriter, *http.Request) string {
		return `[{"id": 1, "at": "Tue, 3 Mar 2026 02:00:00 PST"}, {"id": 2, "at": "03 Mar 2026 11:00 +0100 (CET)"},
			{"id": 3, "at": "Tue, 03 Mar 2026 10:00:00 GMT"}, {"id": 4, "at": "Tue Mar 03 10:00:00 +0000 2026"}]`
	})
	x.declare("path: /x, cursor: {field: at, param: since}").MustSync()
	x.Want("SELECT count(*) FROM shop_orders WHERE cursor_time LIKE '2026-03-03T10:00:00%'", "[[4]]")
}
