package jsonrow_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// FuzzRows has encoding/json as its judge: each way to read an array of objects accepts the same bodies, and finds the same rows.
func FuzzRows(f *testing.F) {
	for _, seed := range []string{
		` [ {"s":"}\\","t":"\\\"{[\u00e9","u":[{"v":null},[]]} ,{},{"":"","n":12,"b":true}]`,
		`[{"i":-1,"n":"0.12345678901234567890","t":1700000000000,"d":"2024-01-02","m":{"g":{"f":1.5e3}}}]`,
		`{"results":[{"a":1}],"next":{"page":[2]}}`,
		`""{"":`, `[{"a":1}][{"a":2},`,
	} {
		f.Add([]byte(seed))
	}
	layout := jsonrow.Layout{Flatten: "m", Time: "t", Identifies: func(name string) bool { return name != "s" }, Columns: []row.Column{
		{Name: "i", Type: row.Integer}, {Name: "n", Type: row.Number}, {Name: "t", Type: row.TimeMillis}, {Name: "d", Type: row.Date}, {Name: "b", Type: row.Boolean},
	}}
	f.Fuzz(func(t *testing.T, body []byte) {
		if len(body) > 2000 || bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) >= row.MaxDepth {
			return // The limits have tests of their own.
		}
		var got []string
		collect := func(object []byte) error {
			got = append(got, string(object))
			return nil
		}
		if jsonrow.Each(bytes.NewReader(body), "results", "results", collect) == nil && !json.Valid(body) {
			t.Fatal("broken JSON is accepted as a wrapped list")
		}
		want, valid := standardRows(slices.Concat([]byte(`{"results":`), body, []byte("}")))
		valid = valid && json.Valid(body) && bytes.TrimSpace(body)[0] == '['
		judge := func(how string, accepted bool) {
			if accepted != valid || (valid && !slices.Equal(got, want)) {
				t.Fatalf("%s gave %q (accepted: %t), want %q (valid: %t)", how, got, accepted, want, valid)
			}
			got = nil
		}
		got = nil
		judge("Each", jsonrow.Each(iotest.OneByteReader(bytes.NewReader(body)), "", "", collect) == nil)
		envelope, err := jsonrow.List{At: ""}.Each(iotest.OneByteReader(bytes.NewReader(body)), collect)
		judge("List.Each", err == nil && envelope.Found && bytes.TrimSpace(body)[0] == '[')
		if err == nil && !json.Valid(body) {
			t.Fatal("List.Each accepts broken JSON")
		}
		out := &counter{}
		rows := jsonrow.NewDecoder(out, layout)
		err = jsonrow.EachUnchecked(bytes.NewReader(body), "", "", func(object []byte) error {
			got = append(got, string(object))
			return rows.Row(t.Context(), object)
		})
		judge("Decoder", err == nil)
		if err := rows.Flush(t.Context()); valid && (err != nil || out.rows != len(want)) {
			t.Fatalf("%d of %d rows were written: %v", out.rows, len(want), err)
		}
		for _, object := range want {
			var spaced bytes.Buffer
			if json.Indent(&spaced, []byte(object), "", " ") == nil && utf8.ValidString(object) && jsonrow.IdentityOf(spaced.Bytes()) != jsonrow.IdentityOf([]byte(object)) {
				t.Fatalf("spaces change the identity of %s", object)
			}
		}
	})
}
