package jsonrow_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// standardRows is what encoding/json finds, if the body has the expected shape.
func standardRows(body []byte) (rows []string, valid bool) {
	var reply map[string]json.RawMessage
	var results []json.RawMessage
	if json.Unmarshal(body, &reply) != nil || json.Unmarshal(reply["results"], &results) != nil {
		return nil, false
	}
	for _, row := range results {
		rows = append(rows, string(row))
	}
	return rows, !slices.ContainsFunc(rows, func(row string) bool { return row[0] != '{' })
}

func TestRowsAreCutAsTheStandardLibraryReadsThem(t *testing.T) {
	const reply = ` { "a\"]" : -1.5e3 , "results" : [ {"s":"}\\","t":"\\\"{[","u":[{"v":null},[]]} ,{},{"":"","n":12,"b":true}], "z":{"y":"]"} , "last":false }` + "\n"
	const damage = `"\{}[],: 1n`
	random, whole := rand.New(rand.NewPCG(1, 2)), 0
	for try := range 3000 {
		body := []byte(reply)
		for range try % 3 {
			at := random.IntN(len(body))
			body = slices.Replace(body, at, at+random.IntN(2), []byte(damage[random.IntN(len(damage)):][:random.IntN(2)])...)
		}
		want, valid := standardRows(body)
		var got []string
		checked := jsonrow.Each(iotest.OneByteReader(bytes.NewReader(body)), "results", "results", func(row []byte) error {
			got = append(got, string(row))
			return nil
		})
		rows := jsonrow.NewDecoder(&counter{}, jsonrow.Layout{})
		decoded := jsonrow.EachUnchecked(bytes.NewReader(body), "results", "results", rows.Object)
		if (checked == nil) != valid || (decoded == nil) != valid || (valid && !slices.Equal(got, want)) {
			t.Fatalf("%s\ngave %q (%v; decoded: %v), want %q (valid: %t)", body, got, checked, decoded, want, valid)
		} else if valid {
			whole++
		}
	}
	if whole < 1100 || whole > 2200 {
		t.Errorf("%d bodies were valid, so one side was hardly tried", whole)
	}
}

type cellCounter struct {
	row.Output
	cells int
}

func (c *cellCounter) Write(_ context.Context, batch *row.Batch) error {
	for i := range batch.Len() {
		c.cells += len(batch.Row(i))
	}
	return nil
}

func TestABrokenObjectLeavesNothingInTheNextRow(t *testing.T) {
	out := &cellCounter{}
	rows := jsonrow.NewDecoder(out, jsonrow.Layout{})
	read := func(body string) error {
		return jsonrow.EachUnchecked(strings.NewReader(body), "", "", func(row []byte) error { return rows.Row(t.Context(), row) })
	}
	_, broken := errors.AsType[*jsonrow.SyntaxError](read(`[{"a":1},{"b":2,"c":oops}]`))
	if err := errors.Join(read(`[{"a":1}]`), rows.Flush(t.Context())); !broken || err != nil || out.cells != 2 {
		t.Errorf("broken: %t, then %v, and %d values in two rows of one", broken, err, out.cells)
	}
}
