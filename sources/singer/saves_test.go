package singer

import (
	"slices"
	"testing"
)

func TestATapThatNeverPausesIsSavedAsItsLinesDouble(t *testing.T) {
	var saved []int
	line := 0
	s := newSaves(nil, func() error {
		saved = append(saved, line/1000)
		return nil
	})
	for ; line < 400_000; line++ {
		if s.dueAfterLine() {
			_ = s.save()
		}
	}
	if want := []int{20, 40, 80, 160, 320}; !slices.Equal(saved, want) {
		t.Errorf("saved after %v thousand lines, want %v", saved, want)
	}
}
