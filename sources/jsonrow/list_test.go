package jsonrow_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"tapdeck/sources/jsonrow"
)

func readList(list jsonrow.List, body string) (records string, envelope jsonrow.Envelope, err error) {
	envelope, err = list.Each(strings.NewReader(body), func(object []byte) error {
		records += string(object)
		return nil
	})
	return records, envelope, err
}

func TestEveryShapeOfAListGivesTheSameRecords(t *testing.T) {
	const want = `{"id":1,"n":"a"}{"id":2,"n":null}`
	hasID := func(object []byte) bool { return jsonrow.Member(object, "id") != nil }
	for _, c := range []struct{ name, at, body string }{
		{"an array", "", `[{"id":1,"n":"a"},{"id":2,"n":null}]`},
		{"lines", "", "{\"id\":1,\"n\":\"a\"}\r\n\r\n{\"id\":2,\"n\":null}"},
		{"lines, each named a record", ".", "{\"id\":1,\"n\":\"a\"}\n{\"id\":2,\"n\":null}\n"},
		{"lines that wrap a record", "result", "{\"result\":{\"id\":1,\"n\":\"a\"}}\n{\"result\":{\"id\":2,\"n\":null}}\n"},
		{"names, then rows", "rows", `{"columns":["id","n"],"rows":[[1,"a"],[2, null]]}`},
		{"rows, then names", "data.rows", `{"data":{"rows":[[1,"a"],[2,null]],"cols":[{"name":"id"},{"name":"n"}]}}`},
		{"names further up", "data.rows", `{"data":{"rows":[[1,"a"],[2,null]]},"schema":{"fields":[{"name":"id"},{"name":"n"}]}}`},
		{"every series", "results.series.values", `{"results":[{"series":[{"columns":["id","n"],"values":[[1,"a"]]},{"values":[[2,null]],"columns":["id","n"]}]}]}`},
		{"one item", "1.list", `[{"list":[{"id":9}]},{"list":[{"id":1,"n":"a"},{"id":2,"n":null}]}]`},
		{"an array for each field", "daily", `{"unit":"x","daily":{"id":[1,2],"n":["a",null]}}`},
		{"a record in place of an array", "groups.item", `{"groups":[{"item":{"id":1,"n":"a"}},{"item":[{"id":2,"n":null}]}]}`},
		{"a name with a dot", "odata.value", `{"odata.value":[{"id":1,"n":"a"},{"id":2,"n":null}]}`},
	} {
		if got, envelope, err := readList(jsonrow.List{At: c.at, IsRecord: hasID}, c.body); got != want || err != nil || !envelope.Found {
			t.Errorf("%s: %s, found %t, %v", c.name, got, envelope.Found, err)
		}
	}
}

func TestRowsWithoutFittingNamesAreRefused(t *testing.T) {
	for _, body := range []string{`{"rows":[[1,2]]}`, `{"rows":[[1,2]],"columns":[1,2]}`, `{"rows":[3]}`} {
		if got, _, err := readList(jsonrow.List{At: "rows"}, body); got != "" || !errors.Is(err, jsonrow.ErrNotObject) {
			t.Errorf("%s gave %s, %v", body, got, err)
		}
	}
	if _, _, err := readList(jsonrow.List{At: "rows"}, `{"columns":["a"],"rows":[[1,2]]}`); err == nil || !strings.Contains(err.Error(), "2 values under 1") {
		t.Errorf("a long row gave %v", err)
	}
	if got, _, _ := readList(jsonrow.List{At: "rows"}, `{"columns":["a","a"],"rows":[[1,2]]}`); got != `{"a":1,"a_2":2}` {
		t.Errorf("a repeated name gave %s", got)
	}
}

func TestLinesMayBeNoneButNotBroken(t *testing.T) {
	if _, envelope, err := readList(jsonrow.List{Lines: true}, "\n"); err != nil || !envelope.Found {
		t.Errorf("no lines: found %t, %v", envelope.Found, err)
	}
	for _, body := range []string{"", "{\"id\":1}\n{\"id\":", "{\"id\":1}\nfailed", "[][]"} {
		_, _, err := readList(jsonrow.List{}, body)
		if _, broken := errors.AsType[*jsonrow.SyntaxError](err); !broken {
			t.Errorf("%q gave %v", body, err)
		}
	}
}

func TestAWantedMemberIsKeptWhereverItStands(t *testing.T) {
	var crowd strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&crowd, `"u%d":{"a":{"b":1}},`, i)
	}
	long := `"` + strings.Repeat("t", 100<<10) + `"`
	for path, c := range map[string]struct{ member, want string }{
		"a.b.c.d.e.f.g.h": {`"a":{"b":{"c":{"d":{"e":{"f":{"g":{"h":7}}}}}}}`, "7"},
		"links.1.href":    {`"links":[{"href":"x"},{"href":"y"}]`, `"y"`},
		"token":           {`"token":` + long, long},
	} {
		_, got, err := readList(jsonrow.List{At: "data", Wanted: []string{path}}, `{"users":{`+crowd.String()+`"z":1},"data":[],`+c.member+`}`)
		if string(got.Members[path]) != c.want || err != nil {
			t.Errorf("%s is %.20q, %v", path, got.Members[path], err)
		}
	}
	const deep = "a.b.c.d.e.f."
	_, got, _ := readList(jsonrow.List{At: deep + "nodes"}, `{"users":{`+crowd.String()+`"z":1},"a":{"b":{"c":{"d":{"e":{"f":{"nodes":[],"pageInfo":{"hasNextPage":true}}}}}}}}`)
	if string(got.Members[deep+"pageInfo.hasNextPage"]) != "true" {
		t.Error("what stands beside deep records was dropped")
	}
}
