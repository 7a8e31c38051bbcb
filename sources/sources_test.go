package sources_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources"
)

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"marketoGUID": "marketo_guid", "Merge IDs": "merge_ids", "SFDCType": "sfdc_type", "leadScore__c": "lead_score_c",
		"metadata.auto.lastupdated": "metadata_auto_lastupdated", "address2": "address2", "_x": "x", "Größe": "größe", "%": "field",
	} {
		if got := names.SnakeCase(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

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

func TestRangesAgreeWithASetOfSeconds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var ranges span.Ranges
		var model [30]bool
		for range 8 {
			from, to, adding := random.IntN(len(model)), random.IntN(len(model)), random.IntN(2) == 0
			if r := (span.Range{From: time.Unix(int64(from), 0), To: time.Unix(int64(to), 0)}); adding {
				ranges = ranges.With(r)
			} else {
				ranges = ranges.Without(r)
			}
			for second := from; second < to; second++ {
				model[second] = adding
			}
		}
		var got [30]bool
		for i, r := range ranges {
			if r.Empty() || (i > 0 && !ranges[i-1].To.Before(r.From)) {
				t.Fatalf("not merged: %v", ranges)
			}
			for second := r.From.Unix(); second < r.To.Unix(); second++ {
				got[second] = true
			}
		}
		if got != model {
			t.Fatalf("%v, want %v", got, model)
		}
	}
}
