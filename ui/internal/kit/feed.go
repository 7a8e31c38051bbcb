package kit

import (
	"fmt"

	"tapdeck/internal/ring"
)

// Feed shows the end of a ring, and holds still while the user reads it.
type Feed[T any] struct {
	Source *ring.Ring[T]
	List   List
	// kept is the ring as of when added items had come; Shown is the part that passes the filter.
	kept, Shown []T
	added       int
	filterKey   string
	Frozen      bool
}

// Sift filters again only if the items or the filter, which filterKey stands for, have changed.
func (f *Feed[T]) Sift(filterKey string, passes func(T) bool) {
	items, added := f.Source.Items()
	grown := !f.Frozen && added != f.added
	if grown {
		f.kept, f.added = items, added
	}
	if grown || filterKey != f.filterKey {
		f.Shown = f.Shown[:0]
		for _, item := range f.kept {
			if passes(item) {
				f.Shown = append(f.Shown, item)
			}
		}
		f.filterKey, f.List.Count, f.List.Cursor = filterKey, len(f.Shown), len(f.Shown)-1
	}
}

// Follow goes to the end and stays there.
func (f *Feed[T]) Follow() { f.Frozen, f.List.Cursor = false, len(f.Shown)-1 }

// Actions hold the feed once the cursor leaves its end.
func (f *Feed[T]) Actions(verb string) []Action {
	return f.List.Actions(verb, func() { f.Frozen = f.List.Cursor < f.List.Count-1 })
}

// Selected is the item under the cursor.
func (f *Feed[T]) Selected() (item T, found bool) {
	if f.List.Cursor < 0 || f.List.Cursor >= len(f.Shown) {
		return item, false
	}
	return f.Shown[f.List.Cursor], true
}

// FrozenNote says how to go on, or is empty if the feed is live.
func (f *Feed[T]) FrozenNote() string {
	if !f.Frozen {
		return ""
	}
	_, added := f.Source.Items()
	return fmt.Sprintf("frozen, %d new, G follows", added-f.added)
}
