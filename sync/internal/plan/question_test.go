package plan

import (
	"testing"
	"time"

	"tapdeck/sources"
)

func TestASnapshotOfFormat1IsNoAnswerSinceItMayHaveBeenNarrowed(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	standing := &Bookmark{Kind: sources.Snapshot, StartAt: now, Complete: true, LastPass: now}
	for _, want := range []bool{false, true} {
		if _, held := new(Bookmark).Ask(standing, sources.Plan{}, sources.Start{}, now, day, true); held != want {
			t.Errorf("held is %v, want %v", held, want)
		}
		standing.Answered(false, now, now)
	}
}
