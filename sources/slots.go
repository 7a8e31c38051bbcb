package sources

import (
	"context"
	"slices"
	"sync"
)

// Slots is a first-come, first-served semaphore that can be resized while in use.
type Slots struct {
	// Reason tells the user what a stream in the queue is waiting for.
	Reason string

	mu    sync.Mutex
	size  int
	used  int
	queue []*Ticket
}

// Ticket is a place in the queue and then a slot.
type Ticket struct {
	// Ready is closed when the slot is granted.
	Ready chan struct{}

	slots *Slots
	holds bool
}

// NewSlots returns size free slots.
func NewSlots(size int, reason string) *Slots { return &Slots{size: size, Reason: reason} }

// Take joins the queue. The ticket must be released, granted or not.
func (s *Slots) Take() *Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &Ticket{Ready: make(chan struct{}), slots: s}
	s.queue = append(s.queue, t)
	s.grant()
	return t
}

// Acquire waits for a slot and shows the wait. The ticket must be released, whatever the error.
func (s *Slots) Acquire(ctx context.Context, w Watcher, cause Cause) (*Ticket, error) {
	ticket := s.Take()
	if !ticket.Granted() {
		defer w.Waiting(Wait{Cause: cause, Reason: s.Reason})()
	}
	select {
	case <-ticket.Ready:
	case <-ctx.Done():
	}
	return ticket, ctx.Err()
}

// Resize changes the number of slots. Those in use stay so until released.
func (s *Slots) Resize(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size = size
	s.grant()
}

// Usage returns how many slots are taken and how many there are.
func (s *Slots) Usage() (used, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used, s.size
}

// Granted reports whether Ready is closed.
func (t *Ticket) Granted() bool {
	select {
	case <-t.Ready:
		return true
	default:
		return false
	}
}

// Release frees the slot or leaves the queue. It is harmless to repeat.
func (t *Ticket) Release() {
	s := t.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.holds {
		t.holds = false
		s.used--
	}
	s.queue = slices.DeleteFunc(s.queue, func(queued *Ticket) bool { return queued == t })
	s.grant()
}

func (s *Slots) grant() {
	for s.used < s.size && len(s.queue) > 0 {
		next := s.queue[0]
		s.queue = s.queue[1:]
		s.used++
		next.holds = true
		close(next.Ready)
	}
}

func (s *Slots) isEmpty() bool {
	_, size := s.Usage()
	return size < 1
}
