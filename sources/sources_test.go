package sources_test

import (
	"fmt"
	"testing"

	"tapdeck/sources"
)

func TestSelectKeepsTheOrderOfThePatterns(t *testing.T) {
	streams := []sources.Stream{{Name: "leads"}, {Name: "lists"}, {Name: "activities"}, {Name: "custom_*"}}
	chosen, unmatched := sources.Select(streams, []string{"lists", "custom_car", "l*", "nope"})
	var names []string
	for _, stream := range chosen {
		names = append(names, stream.Name)
	}
	if got := fmt.Sprint(names, unmatched); got != "[lists custom_* leads] [nope]" {
		t.Error(got)
	}
}
