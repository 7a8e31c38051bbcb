package ui

import (
	"fmt"

	"tapdeck/internal/ring"
)

// feed shows the end of a ring, and holds still while the user reads it.
type feed[T any] struct {
	source *ring.Ring[T]
	list   list
	// kept is the ring as of when added items had come; shown is the part that passes the filter.
	kept, shown []T
	added       int
	filterKey   string
	held        bool
}

// sift filters again only if the items or the filter, which filterKey stands for, have changed.
func (f *feed[T]) sift(filterKey string, passes func(T) bool) {
	items, added := f.source.Items()
	grown := !f.held && added != f.added
	if grown {
		f.kept, f.added = items, added
	}
	if grown || filterKey != f.filterKey {
		f.shown = f.shown[:0]
		for _, item := range f.kept {
			if passes(item) {
				f.shown = append(f.shown, item)
			}
		}
		f.filterKey, f.list.count, f.list.cursor = filterKey, len(f.shown), len(f.shown)-1
	}
}

func (f *feed[T]) follow() { f.held, f.list.cursor = false, len(f.shown)-1 }

// actions hold the feed once the cursor leaves its end.
func (f *feed[T]) actions(verb string) []action {
	return f.list.actions(verb, func() { f.held = f.list.cursor < f.list.count-1 })
}

func (f *feed[T]) selected() (item T, found bool) {
	if f.list.cursor < 0 || f.list.cursor >= len(f.shown) {
		return item, false
	}
	return f.shown[f.list.cursor], true
}

// heldNote says how to go on, or is empty if the feed is live.
func (f *feed[T]) heldNote() string {
	if !f.held {
		return ""
	}
	_, added := f.source.Items()
	return fmt.Sprintf("frozen, %d new, G follows", added-f.added)
}
