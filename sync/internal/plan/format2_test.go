package plan_test

import (
	"testing"

	"tapdeck/internal/span"
	"tapdeck/sync/internal/plan"
)

func TestAFormat2ExtractsCoverageMovesToItsOwnBookmark(t *testing.T) {
	synced := newStream("a", "b")
	synced.rules.Start.At = march(10)
	synced.run(20)
	b, old := synced.book, &plan.Bookmark{}
	old.Wanted, old.Parts = between(2, 5), []string{"a", "c"}
	b.Format2Extract, b.Covered["a"], b.Covered["c"] = old, days(2, 5, 10, 20), days(2, 5)

	strays := plan.FindStrays(b, b.Parts, b.Wanted)
	want(t, "strays", strays, plan.Strays{Partial: days(2, 5), Wider: true, Foreign: days(2, 5)})
	extract := new(plan.Bookmark).Clone()
	plan.Inherit(extract, b, old.Parts, strays.Partial)
	b.Disown(strays, b.Parts)
	want(t, "the extract's", extract.Covered, map[string]span.Ranges{"a": days(2, 5), "c": days(2, 5)})
	want(t, "the sync's", b.Covered, map[string]span.Ranges{"a": days(10, 20), "b": days(10, 20)})
}
