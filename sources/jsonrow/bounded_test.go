package jsonrow_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"tapdeck/sources/jsonrow"
)

// endlessObject sends numbered members for ever, and counts its bytes.
type endlessObject struct {
	member        string
	rest          strings.Reader
	members, sent int
}

func (o *endlessObject) Read(p []byte) (int, error) {
	if o.rest.Len() == 0 {
		o.members++
		o.rest.Reset(fmt.Sprintf(o.member, o.members))
	}
	n, err := o.rest.Read(p)
	o.sent += n
	return n, err
}

func TestEndlessMembersAreRefusedEarly(t *testing.T) {
	for name, member := range map[string]string{
		"huge names":  `"%d` + strings.Repeat("k", 1<<20) + `":1,`,
		"long names":  `"%d` + strings.Repeat("k", 60<<10) + `":1,`,
		"long values": `"%d":"` + strings.Repeat("v", 60<<10) + `",`,
		"many":        `"%d` + strings.Repeat("k", 300) + `":1,`,
	} {
		body := &endlessObject{member: member}
		_, err := jsonrow.List{At: "data"}.Each(io.MultiReader(strings.NewReader("{"), io.LimitReader(body, 64<<20)), nil)
		if err == nil || !strings.Contains(err.Error(), "past the limit") || body.sent > 33<<20 {
			t.Errorf("%s: %.200v after %d bytes", name, err, body.sent)
		}
	}
}

func TestTheNextPageIsFoundBehindManyMembers(t *testing.T) {
	var body strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&body, `"u%d":1,`, i)
	}
	got, err := jsonrow.List{At: "data"}.Each(strings.NewReader(`{"data":[],"counts":{`+body.String()+`"z":1},"next":"p2"}`), nil)
	if next := string(got.Members["next"]); err != nil || next != `"p2"` {
		t.Errorf("next is %q, %v", next, err)
	}
}
