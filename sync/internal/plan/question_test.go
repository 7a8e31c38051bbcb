package plan

import (
	"testing"
	"time"

	"tapdeck/sources"
)

func TestASnapshotOfFormat1IsNoAnswerSinceItMayHaveBeenNarrowed(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	standing := &Bookmark{Kind: sources.Snapshot, StartAt: now, PassResult: PassResult{Complete: true, LastPass: now}}
	for _, want := range []bool{false, true} {
		if _, held := OpenWholeExtract(new(Bookmark), standing, sources.Plan{}, sources.Start{}, now, day, true); held != want {
			t.Errorf("held is %v, want %v", held, want)
		}
		EndWholeRead(standing, false, now, now)
	}
}
