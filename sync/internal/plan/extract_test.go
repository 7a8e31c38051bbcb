package plan

import (
	"testing"
	"time"

	"tapdeck/sources"
)

func TestASnapshotOfFormat1IsNotReusedSinceItMayHaveBeenNarrowed(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	synced := &Bookmark{Kind: sources.Snapshot, StartAt: now, PassResult: PassResult{Complete: true, LastPass: now}}
	for _, want := range []bool{false, true} {
		if _, reused := OpenWholeExtract(new(Bookmark), synced, sources.Plan{}, sources.Start{}, now, day, true); reused != want {
			t.Errorf("reused is %v, want %v", reused, want)
		}
		EndWholeRead(synced, false, now, now)
	}
}
