//go:build unix

package singer_test

import (
	"fmt"
	"strings"
	"testing"

	"tapdeck/sources/singer"
)

func TestFieldsFollowReferencesAndCombinations(t *testing.T) {
	c, err := singer.ReadCatalog(strings.NewReader(`{"streams":[{"stream":"s",
		"schema":{"$ref":"#/$defs/s","allOf":[{"properties":{"c":{}}}],"$defs":{"s":{"properties":{"a":{},"b":{}}}}},
		"metadata":[{"breadcrumb":["properties","b"],"metadata":{"selected":false}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(c.Streams[0].Fields()); got != "map[a:true b:false c:true]" {
		t.Error(got)
	}
}
