package paging

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// mostHeld bounds the bytes that the fetches of one read hold for their turns.
	mostHeld = 32 << 20
	// usualHeld is where they stop making calls, which leaves room for the replies that are under way.
	usualHeld = mostHeld / 2
	// stepBytes is about what a held step takes beside its record.
	stepBytes = 64
)

var errTooLarge = errors.New("the reply is too large to keep until its turn, and will be asked for again then")

// Turn is a fetch's place in the order of a read. What the fetch does through it waits until
// all earlier fetches are done, and from then on is done at once. A nil Turn has come.
type Turn struct {
	now func() time.Time
	// allHeld is shared by the turns of one read.
	allHeld *atomic.Int64
	come    chan struct{}

	mu      sync.Mutex
	steps   []func() error
	arrived time.Time
	// held is the size of the steps, and size that of all there have been.
	held, size int64
	overflowed bool
}

// HasCome means that the fetch alone may use the read's rows and state.
func (t *Turn) HasCome() bool {
	if t == nil {
		return true
	}
	select {
	case <-t.come:
		return true
	default:
		return false
	}
}

// Await returns once the turn has come. It must not be called while a reply is being read.
func (t *Turn) Await(ctx context.Context) error {
	if t.HasCome() {
		return nil
	}
	select {
	case <-t.come:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// AwaitRoom goes between a fetch's calls. It awaits the turn if much is held already.
func (t *Turn) AwaitRoom(ctx context.Context) error {
	if t.HasCome() || t.allHeld.Load() < usualHeld {
		return nil
	}
	return t.Await(ctx)
}

// Do runs a step in its turn. size is how many bytes the step keeps alive. The fetch must return any error.
// It never waits for another fetch, which may need the place at the gate that this one has.
func (t *Turn) Do(size int, step func() error) error {
	if t == nil {
		return step()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	bytes := int64(size + stepBytes)
	t.size += bytes
	switch {
	case t.HasCome():
		return step()
	case t.overflowed:
		return errTooLarge
	case t.allHeld.Load()+bytes > mostHeld:
		t.overflowed = true
		t.drop()
		return errTooLarge
	}
	if size > 0 && t.arrived.IsZero() {
		t.arrived = t.now()
	}
	t.steps, t.held = append(t.steps, step), t.held+bytes
	t.allHeld.Add(bytes)
	return nil
}

// Then runs a step that cannot fail in its turn.
func (t *Turn) Then(step func()) {
	// A fetch that has overflowed is made again.
	_ = t.Do(0, func() error { step(); return nil })
}

// Each returns a function that gives records to use in their turn.
func (t *Turn) Each(use func(record []byte) error) func(record []byte) error {
	if t == nil {
		return use
	}
	return func(record []byte) error {
		if !t.HasCome() {
			record = bytes.Clone(record)
		}
		return t.Do(len(record), func() error { return use(record) })
	}
}

// drop needs the lock.
func (t *Turn) drop() {
	t.allHeld.Add(-t.held)
	t.steps, t.held = nil, 0
}
