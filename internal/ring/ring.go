// Package ring keeps the latest items of an endless sequence.
package ring

import (
	"slices"
	"sync"
)

// Ring is safe for concurrent use.
type Ring[T any] struct {
	mu    sync.Mutex
	size  int
	items []T
	added int
}

// New returns a ring that keeps size items.
func New[T any](size int) *Ring[T] { return &Ring[T]{size: size} }

// Add appends an item and forgets the oldest if the ring is full.
func (r *Ring[T]) Add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Items are never overwritten, so a slice that was handed out stays as it was.
	r.items = append(r.items[max(len(r.items)-r.size+1, 0):], item)
	r.added++
}

// Items returns what is kept, oldest first, and how many were ever added.
// It copies nothing: the caller must not change the items.
func (r *Ring[T]) Items() (items []T, added int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.items), r.added
}
