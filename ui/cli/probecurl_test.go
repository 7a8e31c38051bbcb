package cli_test

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

// posted is the JSON body of a request.
type posted object

func (p posted) below(name string) posted {
	inner, _ := p[name].(object)
	return inner
}

func (p posted) number(name string, fallback int) int {
	if n, isNumber := p[name].(float64); isNumber {
		return int(n)
	}
	return fallback
}

func (p posted) only(names string) bool {
	for name := range p {
		if !strings.Contains(" "+names+" ", " "+name+" ") {
			return false
		}
	}
	return true
}

// servePost answers as serveList does, and only to a POST of JSON.
func servePost(t *testing.T, count int, answer func(listCall, posted) any) string {
	return serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		var sent posted
		var body any = http.StatusMethodNotAllowed
		if r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" && json.NewDecoder(r.Body).Decode(&sent) == nil {
			body = answer(listCall{r.URL.Query(), w.Header(), things(count)}, sent)
		}
		if status, failed := body.(int); failed {
			w.WriteHeader(status)
		}
		_ = json.NewEncoder(w).Encode(body)
	}) + "/v1/things/search"
}

func strictOffsets(c listCall, p posted) any {
	if !p.only("limit offset sort") || p.number("limit", 0) > 200 {
		return http.StatusUnprocessableEntity
	}
	return c.cut(p.number("offset", 0), p.number("limit", 200))
}

func searchHits(c listCall, p posted) any {
	const window = 1000
	from, size := p.number("from", 0), p.number("size", 10)
	if !p.only("from size query") || from+size > window || p.below("query").below("range").below("n").number("from", -1) != 0 {
		return http.StatusBadRequest
	}
	return object{"_shards": object{"total": 1}, "hits": object{"total": object{"value": len(c.all), "relation": "eq"}, "hits": c.cut(from, size)}}
}

// connection heeds only the variables that the query declares and uses.
func connection(c listCall, p posted) any {
	query, at, size := fmt.Sprint(p["query"]), 0, 20
	if _, written, has := strings.Cut(query, `after: "c`); has {
		at, _ = strconv.Atoi(written[:2])
	}
	for name, v := range p.below("variables") {
		if strings.Contains(query, "$"+name+": ") && strings.Contains(query, "after: $"+name) {
			at, _ = strconv.Atoi(strings.TrimPrefix(fmt.Sprint(v), "c"))
		} else if strings.Contains(query, "first: $"+name) {
			size = p.below("variables").number(name, 0)
		}
	}
	nodes := c.cut(at, size)
	return object{"data": object{"shop": object{"things": object{"nodes": nodes, "pageInfo": object{"hasNextPage": at+size < len(c.all), "endCursor": fmt.Sprint("c", at+len(nodes))}}}}}
}

func TestProbeOfAPostGetsEveryRow(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		count  int
		body   string
		answer func(listCall, posted) any
		want   []string
	}{
		"no body at all":    {count: 437, answer: strictOffsets, want: []string{"method: POST", "{style: offset, param: offset}"}},
		"one record as yet": {count: 1, body: `{}`, answer: strictOffsets, want: []string{"{style: offset, param: offset}"}},
		"a pasted offset":   {body: `{"sort": "007", "limit": 20, "offset": 40}`, answer: strictOffsets, want: []string{`sort: "007"`, "limit: 20"}},
		"from and size":     {body: `{"from": 20, "query": {"range": {"n": {"from": 0}}}}`, answer: searchHits, want: []string{"records: hits.hits", "param: from", "hits.total.value", "size: 100"}},
		"a token and a time of change": {body: `{"after": "30", "properties": ["a", 1.5, null, true, 12345678901234567]}`, answer: func(c listCall, p posted) any {
			if fmt.Sprint(p["properties"]) != "[a 1.5 <nil> true 1.2345678901234568e+16]" {
				return http.StatusBadRequest
			}
			since, _ := p["updated_since"].(string)
			c = c.where(func(o object) bool { return fmt.Sprint(o["updated_at"]) >= since })
			at, _ := strconv.Atoi(fmt.Sprint(p["after"]))
			reply, size := object{"total": len(c.all), "results": c.cut(at, p.number("limit", 10))}, p.number("limit", 10)
			if next := c.next(at+size, "%d"); next != nil {
				reply["paging"] = object{"next": object{"after": next}}
			}
			return reply
		}, want: []string{"{style: token, param: after, field: paging.next.after}", "param: updated_since", "12345678901234567"}},
		"pages that must be numbered, nested": {body: `{"pagination": {"page": 3, "pageSize": 25}}`, answer: func(c listCall, p posted) any {
			page, size := p.below("pagination").number("page", 0), p.below("pagination").number("pageSize", 0)
			if page < 1 {
				return http.StatusBadRequest
			}
			return object{"items": c.cut((page-1)*size, size)}
		}, want: []string{"param: pagination.page, first: 1"}},
		"pages in the query": {body: `{"kind": "a"}`, answer: func(c listCall, _ posted) any { return c.page("page", 20) }, want: []string{"param: page, in: query"}},
		"graphql variables": {
			body:   `{"query": "query Things($n: Int, $cursor: String) { shop { things(first: $n, after: $cursor) { nodes {id} pageInfo { hasNextPage endCursor } } } }", "variables": {"n": 20, "cursor": "c40"}}`,
			answer: connection, want: []string{"param: variables.cursor"},
		},
		"graphql with its position written in": {body: `{"query": "{ shop { things(first: 20, after: \"c40\") { nodes {id} pageInfo { hasNextPage endCursor } } } }"}`, answer: connection},
		"graphql with no position":             {body: `{"query": "query Q { shop { things(first: 20) { nodes {id} pageInfo { hasNextPage endCursor } } } }"}`, answer: connection},
		"graphql with an offset written in": {body: `{"query": "{ things(limit: 20, offset: 40) { id } }"}`, answer: func(c listCall, p posted) any {
			if p["query"] != "query($offset: Int = 0) { things(limit: 20, offset: $offset) { id } }" {
				return http.StatusBadRequest
			}
			return object{"data": object{"things": c.cut(p.below("variables").number("offset", 0), 20)}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d, count := probingDesk(t), cmp.Or(c.count, 137)
			r := d.run("probe", "--curl", "curl -sSX POST "+servePost(t, count, c.answer)+" --data-raw '"+c.body+"'").succeeds()
			enginetest.WantWords(t, r.out, c.want...)
			d.wantThings(r.out, count)
		})
	}
}

func TestProbeOfALaterPageReadsFromTheStart(t *testing.T) {
	enginetest.Slow(t)
	linked := func(c listCall) any {
		at := c.number("leaf", 0)
		reply := object{"results": c.cut(at, 20), "next": c.next(at+20, "/v1/things?kind=a&leaf=%d")}
		if at > 0 {
			reply["previous"] = c.next(at-20, "/v1/things?kind=a&leaf=%d")
		}
		return reply
	}
	for query, answer := range map[string]func(listCall) any{
		"kind=a&leaf=40":  linked,
		"kind=a&leaf=120": linked,
		"from=2020&page=3": func(c listCall) any {
			if c.Get("from") != "2020" {
				c.all = c.all[100:]
			}
			return c.page("page", 20)
		},
		"start=40":         func(c listCall) any { return c.cut(c.number("start", 0)+(c.number("page", 1)-1)*20, 20) },
		"$skip=40&$top=20": func(c listCall) any { return c.cut(c.number("$skip", 0), c.number("$top", 0)) },
		"resume=a1b2c3d4e5f6a7b8c9d0e-40": func(c listCall) any {
			at, _ := strconv.Atoi(strings.TrimPrefix(c.Get("resume"), "a1b2c3d4e5f6a7b8c9d0e-"))
			return object{"items": c.cut(at, 20), "next_cursor": c.next(at+20, "a1b2c3d4e5f6a7b8c9d0e-%d")}
		},
	} {
		t.Run(query, func(t *testing.T) {
			d := probingDesk(t)
			r := d.run("probe", "--curl", `curl "`+serveList(t, 137, answer)+"?"+query+`"`).succeeds()
			if strings.Contains(r.errors, "before a sync") {
				t.Errorf("a position is taken for a secret:\n%s", r.errors)
			}
			d.wantThings(r.out, 137)
		})
	}
}

func TestProbeOfAPostOwnsUp(t *testing.T) {
	enginetest.Slow(t)
	for want, c := range map[string]struct {
		body   string
		answer func(listCall, posted) any
	}{
		"refuses from=1400":      {`{"query": {"range": {"n": {"from": 0}}}}`, searchHits},
		"as full as first":       {`{"query": "{ things(first: 7) { id } }"}`, func(c listCall, _ posted) any { return object{"data": object{"things": c.cut(0, 7)}} }},
		"as full as limit":       {`{"limit": 1}`, func(c listCall, _ posted) any { return c.cut(0, 1) }},
		"not start at the first": {`{"leaf": 3}`, func(c listCall, _ posted) any { return object{"data": c.cut(40, 7), "hasPreviousPage": true} }},
	} {
		d := probingDesk(t)
		r := d.run("probe", "--curl", "curl "+servePost(t, 1500, c.answer)+" --json '"+c.body+"'")
		r.fails(1, "unfinished", want)
		d.configure(r.out)
		d.run("sync").fails(2, "resources.things.")
	}
}

func TestProbeStopsAtAPostThatCreates(t *testing.T) {
	for _, c := range []struct {
		status      int
		reply, want string
	}{
		{200, `{"id": %d}`, "may change data"},
		{200, `{"data": [{"id": %d}]}`, "may change data"},
		{200, `{"ticket": {"id": %d, "tags": [{"id": 1}, {"id": 2}]}}`, "may change data"},
		{200, `{"records": [{"id": %d1}, {"id": %[1]d2}, {"id": %[1]d3}]}`, "may change data"},
		{201, `[{"id": %d1}, {"id": %[1]d2}]`, "may change data"},
		{202, `[{"id": %d1}, {"id": %[1]d2}]`, "may change data"},
		{502, `%d`, "502"},
	} {
		var calls atomic.Int64
		address := serveHandler(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = fmt.Fprintf(w, c.reply, calls.Add(1))
		})
		probingDesk(t).run("probe", "--curl", "curl "+address+`/things -d '{"name": "a", "items": [{}, {}, {}]}'`).fails(1, c.want)
		if calls.Load() != 1 {
			t.Errorf("%s was sent %d times", c.reply, calls.Load())
		}
	}
}

func TestProbeReadsLinesAndColumns(t *testing.T) {
	var lines, rows, column []string
	for i := range 37 {
		lines, rows, column = append(lines, fmt.Sprintf(`{"id": %d, "n": %[1]d}`, i)), append(rows, fmt.Sprintf("[%d, %[1]d]", i)), append(column, strconv.Itoa(i))
	}
	for _, reply := range []string{
		strings.Join(lines, "\n"),
		`{"results": [{"series": [{"columns": ["id", "n"], "values": [` + strings.Join(rows, ",") + `]}]}]}`,
		fmt.Sprintf(`{"zone": "UTC", "hourly": {"id": [%s], "n": [%[1]s]}}`, strings.Join(column, ",")),
	} {
		d := probingDesk(t)
		address := serveHandler(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) })
		d.wantThings(d.run("probe", address+"/things").succeeds().out, 37)
	}
}

func TestProbeOfAPastedCommandPrintsNoSecret(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent posted
		_ = json.NewDecoder(r.Body).Decode(&sent)
		user, password, _ := r.BasicAuth()
		session, _ := r.Cookie("session")
		got := fmt.Sprintln(r.URL.Path, user, password, session.Value, r.URL.Query().Get("api_key"), sent["auth"], r.Header.Get("X-Own"), r.Header.Get("If-None-Match"))
		if got != "/hush1a2b3c4d5e6f7a8b9c0d/things hush-user hush:word hush-cookie hush-query map[id:hush\"body] hush-shell \n" {
			http.Error(w, got, http.StatusUnauthorized)
			return
		}
		_ = json.NewEncoder(w).Encode(listCall{all: things(45)}.cut(sent.number("offset", 0), 20))
	}))
	t.Cleanup(server.Close)
	t.Setenv("OWN", "hush-shell")
	d := probingDesk(t)
	if err := os.WriteFile(d.path("ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(list string) result {
		command := "curl '" + server.URL + "/hush1a2b3c4d5e6f7a8b9c0d/" + list + `?api_key=hush-query' \
  -H 'if-none-match: "x"' -H "X-Own: $OWN" -u hush-user:hush:word --cacert ` + d.path("ca.pem") + ` \
  -b 'theme=dark; session=hush-cookie' --data-raw $'{"auth":{"id":"hush\\"body"}}' | jq .`
		var out, errors sharedBuffer
		code := cli.Run(t.Context(), []string{"probe", "--curl", "-"}, cli.System{In: strings.NewReader(command), Out: &out, Err: &errors, Clock: d.clock})
		if strings.Contains(out.String()+errors.String(), "hush") {
			t.Errorf("a secret is in\n%s%s", errors.String(), out.String())
		}
		return result{t: t, code: code, out: out.String(), errors: errors.String()}
	}
	run("other").fails(1, "HTTP 401")
	r := run("things").succeeds()
	enginetest.WantWords(t, r.out, "${OWN}", "ca_file")
	for name, value := range map[string]string{
		"API_PATH": "hush1a2b3c4d5e6f7a8b9c0d", "API_USERNAME": "hush-user", "API_PASSWORD": "hush:word", "API_KEY": "hush-query", "API_COOKIE": "theme=dark; session=hush-cookie", "API_ID": `hush"body`,
	} {
		enginetest.WantWords(t, r.errors, "set "+name+" to")
		t.Setenv(name, value)
	}
	d.wantThings(r.out, 45)
}

func TestProbeRefusesACommandWithoutRunningOrQuotingIt(t *testing.T) {
	address := serveHandler(t, func(http.ResponseWriter, *http.Request) { t.Error("a call was made") })
	d := probingDesk(t)
	for rest, want := range map[string]string{
		` -H "X-Key: hush$(touch ` + d.path("ran") + `)"`: "export its output",
		" -H \"X-Key: `touch " + d.path("ran") + "`\"":    "export its output",
		"; touch " + d.path("ran"):                        "more than one command",
		"?a=1&key=hush":                                   "URL in quotes",
		" -X DELETE -u hush:hush":                         "never changes data",
		" -XPUT -d a=hush":                                "never changes data",
		" --request patch":                                "never changes data",
		" -H 'X-HTTP-Method-Override: DELETE' -d {}":      "never changes data",
		"/things/delete -d {}":                            "may change data",
		" -F a=hush":                                      "uploads",
		` -d '{"query": "# all\nmutation { a(b: \"hush\") { id } }"}'`:    "mutation",
		` -d '{"query": "query A { a { id } } mutation B { b { id } }"}'`: "mutation",
		` -G --data-urlencode 'query=mutation { a { id } }'`:              "mutation",
		` -d '{"query": "{ a(skip: 5) { b(skip: 7) { id } } }"}'`:         "starts further on",
		" -d token=hush":            "add -G",
		` -d '{"token": "hush",}'`:  "not valid JSON",
		` -d '["hush"]'`:            "not a JSON object",
		" -d @hush.json":            "does not open",
		" -H @hush.txt":             "does not open",
		" -b hush.txt":              "does not open",
		" -K hush":                  "does not open",
		" --data-urlencode a@hush":  "does not open",
		" --cert a.pem:hush":        "has a password",
		" --digest -u hush:hush":    "--digest",
		" -H 'X-Key: hush":          "cut off",
		" -H":                       "ends before",
		` -H "X-Key: ${A:-hush}"`:   "more than a variable",
		` -H "X-Key: $NO_SUCH"`:     "NO_SUCH is not set",
		" ^\n -H ^\"X-Key: hush^\"": "Copy as cURL (bash)",
		" hush":                     "2 URLs",
	} {
		r := d.run("probe", "--curl", "curl "+address+rest)
		r.fails(2, want)
		if _, err := os.Stat(d.path("ran")); err == nil || strings.Contains(r.errors, "hush") {
			t.Errorf("%s was run or quoted: %s", rest, r.errors)
		}
	}
	d.run("probe", "--curl", "wget "+address).fails(2, "not a curl command")
	d.run("probe", "--curl", "-").fails(2, "not a curl command")
	d.run("probe", "--curl", "curl", address).fails(2, "whole command in quotes")
}
