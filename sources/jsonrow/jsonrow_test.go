package jsonrow_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
	"tapdeck/sync/enginetest"
)

// counter is an output that only counts rows.
type counter struct {
	row.Output
	rows int
}

func (c *counter) Write(_ context.Context, batch *row.Batch) error {
	c.rows += batch.Len()
	batch.Release()
	return nil
}

// endless is a body whose nth piece a function gives.
type endless struct {
	piece  func(n int) string
	unread string
	pieces int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.unread == "" {
		e.unread = e.piece(e.pieces)
		e.pieces++
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

func load(t *testing.T, out row.Output, start string, body *endless) error {
	rows := jsonrow.NewDecoder(out, jsonrow.Layout{})
	return jsonrow.Each(io.MultiReader(strings.NewReader(`{"results":[`+start), body), "results", "results", func(object []byte) error { return rows.Row(t.Context(), object) })
}

func TestAPageIsPassedOnWhileItArrives(t *testing.T) {
	out, mostHeld := &counter{}, 0
	body := &endless{piece: func(n int) string {
		mostHeld = max(mostHeld, n-out.rows)
		if n == 50_000 {
			return "]"
		}
		return fmt.Sprintf(`{"id":%d,"url":%q},`, n, strings.Repeat("x", 500))
	}}
	if _, broken := errors.AsType[*jsonrow.SyntaxError](load(t, out, "", body)); !broken || out.rows < 49_000 || mostHeld > 1000 {
		t.Errorf("%d rows came, and as many as %d were held; broken JSON noticed: %t", out.rows, mostHeld, broken)
	}
}

func TestWhatHasNoEndIsRefusedAtAStatedLimit(t *testing.T) {
	repeat := func(text string) func(int) string { return func(int) string { return strings.Repeat(text, 1000) } }
	for _, c := range []struct {
		start string
		piece func(int) string
		want  string
	}{
		{`{"a":"`, repeat("xxxx"), "16 MB"},
		{`{"a":[`, repeat("1,"), "16 MB"},
		{`{"a":`, repeat("["), "200 levels"},
		{`{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "},", repeat("{},"), "200 levels"},
		{`{"` + strings.Repeat("n", 2000) + `":1},`, repeat("{},"), "limit of 1024"},
		{"", func(n int) string { return fmt.Sprintf(`{"field%d":1},`, n) }, "20000 different field names"},
	} {
		enginetest.WantWords(t, fmt.Sprint(load(t, &counter{}, c.start, &endless{piece: c.piece})), c.want)
	}
}

func identity(t *testing.T, object string) string {
	rows := jsonrow.NewDecoder(&counter{}, jsonrow.Layout{Identifies: func(field string) bool { return field != "measure" }})
	if err := rows.Object([]byte(object)); err != nil {
		t.Fatal(err)
	}
	hash := rows.Identity().Bytes()
	return hex.EncodeToString(hash[:])
}

func TestIdentityIgnoresSpellingAndNothingElse(t *testing.T) {
	const plain = `{"a":"é","b":{"x":1,"y":[1,2]}}`
	want := identity(t, plain)
	if want != "b38eeb19a7df49929700256ac466de32" {
		t.Errorf("the identity is %s; stored keys are made from it, so it must not change", want)
	}
	for object, same := range map[string]bool{
		`{ "b": {"y": [1, 2], "x": 1}, "a": "\u00e9" }`:                      true,
		`{"a":"é","b":{"x":1,"y":[1,2]},"c":null,"d":"","e":{},"measure":5}`: true,
		`{"a":"é","b":{"x":"1","y":[1,2]}}`:                                  false,
		`{"a":"é","b":{"x":1,"y":[2,1]}}`:                                    false,
		`{"a":"é","b":{"y":1,"x":[1,2]}}`:                                    false,
		`{"a":"é","b":{"x":1,"y":[1,2],"z":null}}`:                           false,
	} {
		if (identity(t, object) == want) != same {
			t.Errorf("%s against %s: want the same identity to be %t", object, plain, same)
		}
	}
}
