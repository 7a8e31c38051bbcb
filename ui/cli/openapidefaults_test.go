package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
)

func TestNoDefaultOfADocumentHidesRecords(t *testing.T) {
	first := func(c listCall, count int) any {
		c.all = c.cut(0, count)
		return c.cut(c.number("skip", 0), 12)
	}
	for name, c := range map[string]struct {
		schema, refusal string
		answer          func(listCall) any
	}{
		"scope": {schema: `"type": "string", "enum": ["mine", "company", "team"], "default": "mine"`, answer: func(c listCall) any {
			return first(c, map[string]int{"": 14, "team": 27, "company": 41}[c.Get("scope")])
		}},
		"days": {schema: `"type": "integer", "default": 7`, answer: func(c listCall) any { return first(c, 2*c.number("days", 7)) }},
		"status": {schema: `"type": "string", "default": "todo"`, answer: func(c listCall) any {
			return first(c, map[string]int{"todo": 14, "all": 41}[cmp.Or(c.Get("status"), "todo")])
		}},
		"state": {schema: `"type": "string", "default": "todo"`, refusal: "--set state=", answer: func(c listCall) any {
			if c.Has("state") {
				return []object{}
			}
			return first(c, 14)
		}},
		"purge": {schema: `"type": "string", "enum": ["none", "all"], "default": "none"`, answer: func(c listCall) any {
			if c.Has("purge") {
				t.Error("a parameter that changes data was sent")
			}
			return first(c, 41)
		}},
		"seite": {schema: `"type": "integer"`, answer: func(c listCall) any { return c.page("seite", 12) }},
		"before_id": {schema: `"type": "integer"`, answer: func(c listCall) any {
			return c.where(func(o object) bool { return o["id"].(int) > c.number("before_id", 0) }).cut(0, 12)
		}},
		"limit": {schema: `"type": "integer", "default": 12`, refusal: "usual size", answer: func(c listCall) any { return c.cut(0, 12) }},
	} {
		t.Run(name, func(t *testing.T) {
			address := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/things" {
					_ = json.NewEncoder(w).Encode(c.answer(listCall{r.URL.Query(), w.Header(), things(41)}))
					return
				}
				_, _ = fmt.Fprintf(w, `{"openapi": "3.0.0", "paths": {"/things": {"get": {"parameters": [{"name": %q, "in": "query", "schema": {%s}}],
					"responses": {"200": {"content": {"application/json": {"schema": {"type": "array", "items": {"type": "object"}}}}}}}}}}`, name, c.schema)
			})
			d := probingDesk(t)
			if r := d.run("probe", "--openapi", address+"/openapi.json", "--path", "/things"); c.refusal != "" {
				r.fails(1, c.refusal)
			} else {
				d.wantThings(r.succeeds().out, 41)
			}
		})
	}
}
