package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
)

// serveAPI serves a document at /docs/api, and lists by their paths. Nothing but a GET may reach it.
func serveAPI(t *testing.T, document string, answer func(path string, c listCall) any) string {
	return serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s was sent", r.Method, r.URL.Path)
		} else if r.URL.Path == "/docs/api" {
			_, _ = w.Write([]byte(strings.ReplaceAll(document, "HOST", r.Host)))
			return
		}
		body := answer(r.URL.Path, listCall{r.URL.Query(), w.Header(), things(127)})
		if status, failed := body.(int); failed {
			w.WriteHeader(status)
		}
		_ = json.NewEncoder(w).Encode(body)
	})
}

// thingsDocument has one list, with these parameters.
func thingsDocument(head, path, parameters string) string {
	return head + "\npaths:\n  " + path + ":\n    post: {responses: {201: {}}}\n    get:\n      parameters: [" + parameters + "]\n      responses: {200: {}}\n"
}

func inQuery(names ...string) string {
	var listed []string
	for _, name := range names {
		listed = append(listed, "{in: query, name: "+name+"}")
	}
	return strings.Join(listed, ", ")
}

// unlessAsked hides the records from the 100th on, which are past the first page.
func (c listCall) unlessAsked(asked bool) listCall {
	return c.where(func(o object) bool { return asked || o["n"].(int) < 100 })
}

func TestAnOpenAPIDocumentGivesAConfigThatGetsEveryRow(t *testing.T) {
	enginetest.Slow(t)
	var shuffles atomic.Int64
	for name, c := range map[string]struct {
		head, base, path, parameters string
		answer                       func(listCall) any
		want, absent                 []string
	}{
		"like Django REST": {
			head: "openapi: 3.0.3", path: "/api/things/",
			parameters: inQuery("page", "ordering", "status, schema: {type: string, enum: [active, archived, any], default: active}"),
			answer: func(c listCall) any {
				c = c.unlessAsked(c.Get("status") == "any")
				if rows := c.page("page", 20); len(rows) > 0 {
					var next any
					if c.number("page", 1)*20 < len(c.all) {
						c.Set("page", strconv.Itoa(c.number("page", 1)+1))
						next = "/api/things/?" + c.Encode()
					}
					return object{"count": len(c.all), "next": next, "results": rows}
				}
				return http.StatusNotFound
			}, want: []string{"status: any", "ordering: id"},
		},
		"like Spring": {
			head: "openapi: 3.0.1\nservers: [{url: 'http://localhost:1/shop'}]\ncomponents: {schemas: {Pageable: {properties: {page: {type: integer, minimum: 0}, size: {type: integer}, sort: {type: array}}}}}",
			base: "/shop", path: "/things",
			parameters: inQuery("pageable, required: true, schema: {$ref: '#/components/schemas/Pageable'}", "includeArchived, schema: {type: boolean, default: false}", "includeSecrets, schema: {type: boolean}"),
			answer: func(c listCall) any {
				c = c.unlessAsked(c.Get("includeArchived") == "true")
				if c.Has("includeSecrets") {
					t.Error("secrets were asked for")
				}
				return object{"content": c.cut(c.number("page", 0)*c.number("size", 20), c.number("size", 20)), "totalElements": len(c.all)}
			}, want: []string{"includeArchived", "first: 0", "sort: id"},
		},
		"like PostgREST, in no order unless asked": {
			head: "swagger: '2.0'\nhost: 0.0.0.0:3000\nbasePath: /\nparameters: {o: {in: query, name: order, type: string}}", path: "/things",
			parameters: inQuery("status, type: string", "limit, type: string", "offset, type: string") + ", {$ref: '#/parameters/o'}",
			answer: func(c listCall) any {
				if c.Has("status") {
					return http.StatusBadRequest
				} else if by := int(shuffles.Add(31)) % len(c.all); c.Get("order") != "id" {
					c.all = slices.Concat(c.all[by:], c.all[:by])
				}
				return c.cut(c.number("offset", 0), min(c.number("limit", 50), 50))
			}, want: []string{"order: id"}, absent: []string{"status"},
		},
		"with names of its own, required, and a templated server": {
			head: "openapi: 3.1.0\nservers: [{url: 'http://HOST/{version}', variables: {version: {default: r2}}}]", base: "/r2", path: "/things",
			parameters: inQuery("result_offset, required: true, schema: {type: integer}", "result_limit, required: true, schema: {type: integer}", "active_only, schema: {anyOf: [{type: boolean}, {type: 'null'}], default: true}"),
			answer: func(c listCall) any {
				if !c.Has("result_offset") || !c.Has("result_limit") {
					return http.StatusUnprocessableEntity
				}
				return c.unlessAsked(c.Get("active_only") == "false").cut(c.number("result_offset", 0), c.number("result_limit", 0))
			}, want: []string{"active_only", "param: result_offset"},
		},
		"with a switch that would pick other records": {
			head: "openapi: 3.0.0\nservers: [{url: ../v1}]", base: "/v1", path: "/things",
			parameters: inQuery("page", "archived, schema: {type: boolean}", "state, schema: {enum: [new, old]}"),
			answer: func(c listCall) any {
				return c.where(func(o object) bool {
					return (c.Get("archived") != "true" && !c.Has("state")) || o["n"].(int) > 60
				}).page("page", 20)
			}, absent: []string{"archived", "state"},
		},
		"with a switch that adds records at the end, and a view": {
			head: "openapi: 3.0.0", path: "/things",
			parameters: inQuery("page", "archived, schema: {type: boolean, default: false}", "view, schema: {enum: [active, everything], default: active}"),
			answer: func(c listCall) any {
				return c.unlessAsked(c.Get("archived") == "true" && c.Get("view") == "everything").page("page", 20)
			},
		},
		"with a switch that would pick some of the records": {
			head: "openapi: 3.0.0", path: "/things", parameters: inQuery("page", "archived, schema: {type: boolean}"),
			answer: func(c listCall) any {
				return c.where(func(o object) bool {
					return !c.Has("archived") || (o["n"].(int)%2 == 0) == (c.Get("archived") == "true")
				}).page("page", 20)
			}, absent: []string{"archived"},
		},
		"with a list of states": {
			head: "openapi: 3.0.0", path: "/things",
			parameters: inQuery("page", "status, schema: {type: array, default: [live], items: {enum: [live, ended]}}"),
			answer: func(c listCall) any {
				asked := c.Values["status"]
				if asked == nil {
					asked = []string{"live"}
				} else if strings.Contains(asked[0], ",") {
					return http.StatusUnprocessableEntity
				}
				return c.where(func(o object) bool {
					return slices.Contains(asked, map[bool]string{true: "live", false: "ended"}[o["n"].(int) < 100])
				}).page("page", 20)
			}, want: []string{"status: [live, ended]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			address := serveAPI(t, thingsDocument(c.head, c.path, c.parameters), func(path string, call listCall) any {
				if path != c.base+c.path {
					return http.StatusNotFound
				}
				return c.answer(call)
			})
			d := probingDesk(t)
			enginetest.WantWords(t, d.run("probe", "--openapi", address+"/docs/api").succeeds().out, "GET  "+c.path)
			yaml := d.run("probe", "--openapi", address+"/docs/api", "--path", c.path).succeeds().out
			enginetest.WantWords(t, yaml, c.want...)
			for _, word := range c.absent {
				if strings.Contains(yaml, word) {
					t.Errorf("the config has %s:\n%s", word, yaml)
				}
			}
			d.wantThings(yaml, 127)
		})
	}
}

func TestAFilterThatCannotBeWidenedLeavesTheConfigUnfinished(t *testing.T) {
	enginetest.Slow(t)
	for _, schema := range []string{"{type: boolean, default: false}", "{type: boolean}", "{enum: ['true', 'false']}"} {
		document := thingsDocument("openapi: 3.0.0", "/things", inQuery("page", "archived, schema: "+schema))
		address := serveAPI(t, document, func(_ string, c listCall) any {
			return c.where(func(o object) bool { return (o["n"].(int) > 30) == (c.Get("archived") == "true") }).page("page", 20)
		})
		d, args := probingDesk(t), []string{"probe", "--openapi", address + "/docs/api", "--path", "/things"}
		unfinished := d.run(args...)
		unfinished.fails(1, "archived=true", "--set archived=")
		d.configure(unfinished.out)
		d.run("sync").fails(2, "unfinished")
		d.wantThings(d.run(append(args, "--set", "archived=false")...).succeeds().out, 31)
	}
}

func TestAChildGetsTheFieldThatNamesItsParent(t *testing.T) {
	enginetest.Slow(t)
	const document = `{"openapi": "3.0.0", "paths": {"/boxes": {"get": {}}, "/boxes/{ref}": {"get": {}}, "/boxes/{boxId}/things": {"get": {}},
		"/things": {"get": {"parameters": [{"in": "query", "name": "box_id", "required": true}]}}}}`
	// Each box's id is another's code.
	boxes := []object{{"id": 1, "code": 2}, {"id": 2, "code": 3}, {"id": 3, "code": 1}}
	address := serveAPI(t, document, func(path string, c listCall) any {
		parts := strings.Split(path+"/", "/")
		code, _ := strconv.Atoi(cmp.Or(parts[2], c.Get("box_id")))
		switch {
		case path == "/boxes":
			return boxes
		case len(parts) == 4:
			return boxes[(code+1)%3]
		}
		return c.where(func(o object) bool { return (code == 1 && o["n"].(int) > 0) || (code == 3 && o["n"] == 0) }).page("page", 20)
	})
	for path, want := range map[string]string{"/boxes/{boxId}/things": "/boxes/{code}/things", "/things": `box_id: "{id}"`} {
		d := probingDesk(t)
		yaml := d.run("probe", "--openapi", address+"/docs/api", "--path", path).succeeds().out
		enginetest.WantWords(t, yaml, "parent: boxes", want)
		d.wantThings(yaml, 127)
	}
}

func TestADocumentCannotSendCredentialsElsewhere(t *testing.T) {
	var calls atomic.Int64
	other := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if r.Header.Get("X-Shop-Key") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_ = json.NewEncoder(w).Encode(things(3))
	})
	document := thingsDocument("openapi: 3.0.0\nservers: [{url: '"+other+"/v1'}]\ncomponents: {securitySchemes: {k: {type: apiKey, in: header, name: X-Shop-Key}}}",
		"/things", "{$ref: '"+other+"/more.yaml#/page'}")
	address := serveAPI(t, document, func(string, listCall) any { return http.StatusNotFound })
	d, args := probingDesk(t), []string{"probe", "--openapi", address + "/docs/api", "--path", "/things"}
	signedIn := append(slices.Clone(args), "-H", "X-Shop-Key: ${SHOP_KEY}")
	t.Setenv("SHOP_KEY", "k-for-the-shop")
	d.run(signedIn...).fails(1, "--endpoint "+other+"/v1")
	if calls.Load() > 0 {
		t.Fatal("the other host was called")
	}
	d.run(args...).fails(1, "-H 'X-Shop-Key: ${KEY}'")
	d.wantThings(d.run(append(signedIn, "--endpoint", other)...).succeeds().out, 3)
}

func TestWhatIsNoUsableDocumentIsRefused(t *testing.T) {
	d := probingDesk(t)
	for text, words := range map[string]string{
		"":                             "not an OpenAPI",
		"<!doctype html>":              "web page",
		`[{"id": 1}]`:                  "no openapi or swagger key",
		"\x00\x01{":                    "neither JSON nor YAML",
		"openapi: 3.0.0\npaths: 7":     "no paths",
		"openapi: 3.0.0\npaths: {a: }": "looks like a list",
	} {
		d.write("api.yaml", text)
		d.run("probe", "--openapi", d.path("api.yaml")).fails(1, words)
	}
	if err := os.Truncate(d.path("api.yaml"), 32<<20+1); err != nil {
		t.Fatal(err)
	}
	d.run("probe", "--openapi", d.path("api.yaml")).fails(1, "larger than 32 MiB")

	d.write("api.yaml", thingsDocument("openapi: 3.0.0", "/shops/{shop}/things", inQuery("kind, required: true")))
	probe := func(args string) result {
		return d.run(append([]string{"probe", "--openapi", d.path("api.yaml")}, strings.Fields(args)...)...)
	}
	probe("--path /shops/a/things").fails(1, "/shops/{shop}/things", "--set")
	probe("--path /shops/{shop}/things --set shpo=a").fails(1, "shpo", "shop")
	probe("--path /shops/{shop}/things --set shop=a").fails(1, "--set kind=VALUE")
	probe("--path /shops/{shop}/things --set kind=a").fails(1, "--set shop=VALUE")
	probe("--path /shops/{shop}/things --set kind=a --set shop=a").fails(1, "--endpoint")
	probe("--set kind").fails(2, "NAME=VALUE")
	d.run("probe", "--path", "/things").fails(2, "--openapi")
}

func TestATangledDocumentIsRead(t *testing.T) {
	var text strings.Builder
	text.WriteString("swagger: 2.0\nswagger: 2.0\nloop: &loop [*loop]\nl0: &l0 [x]\n")
	for i := 1; i < 60; i++ {
		fmt.Fprintf(&text, "l%d: &l%[1]d [*l%d, *l%[2]d]\ns%[1]d: {allOf: [{$ref: '#/s%d'}, {$ref: '#/s%[3]d'}]}\n", i, i-1, i+1)
	}
	text.WriteString(`s60: {allOf: [{$ref: '#/s1'}], properties: {data: {type: array, items: {$ref: '#/s1'}}}}
reply: &reply {responses: {200: {schema: {$ref: '#/s1'}}}}
paths:
  /self: {$ref: '#/paths/~1self'}
  /tree: {get: {<<: *reply, summary: "Tree\e[2J", parameters: [7, {$ref: '#/reply/none'}]}}
  /tree/delete: {post: *reply}
`)
	d := probingDesk(t)
	d.write("api.yaml", text.String())
	if out := d.run("probe", "--openapi", d.path("api.yaml")).succeeds().out; !strings.HasPrefix(out, "GET  /tree ") || strings.Count(out, "\n") != 1 || strings.Contains(out, "\x1b") {
		t.Errorf("it lists %q", out)
	}
}
