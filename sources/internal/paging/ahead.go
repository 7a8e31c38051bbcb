package paging

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Gate is what reading ahead needs of the way to a server.
type Gate interface {
	Pace() sources.Pace
	LocalNow() time.Time
}

// Ahead makes fetches side by side, and takes them in the order in which they were started.
// One goroutine uses it, and ends with Stop.
type Ahead[Key, Result any] struct {
	Gate Gate
	// Rows, if set, is where the fetches write. It learns when the rows that waited had arrived.
	Rows *row.Rows
	// Fetch runs beside others, so it uses what they share only through its turn.
	Fetch func(context.Context, Key, *Turn) (Result, error)
	// InTurn, if set, picks the keys whose fetch does not begin before its turn.
	InTurn func(Key) bool

	queue   []*fetch[Key, Result]
	running *sources.Slots
	all     sync.WaitGroup
	held    atomic.Int64
	// usualSize is that of the largest of the latest fetches.
	usualSize int64
}

type fetch[Key, Result any] struct {
	key  Key
	turn *Turn
	// cancel and done are nil if it has not begun.
	cancel func()
	done   chan struct{}
	result Result
	err    error
}

// Len is how many fetches have been started and not taken.
func (a *Ahead[Key, Result]) Len() int { return len(a.queue) }

// Next is the key of the fetch that Take would take.
func (a *Ahead[Key, Result]) Next() Key { return a.queue[0].key }

// HasRoom reports whether another may be started. Nearly twice as many as may run keep the gate
// busy when replies are uneven, and are the most that a failure or a pause can waste.
func (a *Ahead[Key, Result]) HasRoom() bool {
	return len(a.queue) < 2*a.Gate.Pace().Concurrency-1 && int64(len(a.queue))*a.usualSize < usualHeld
}

// Start adds a fetch to the queue.
func (a *Ahead[Key, Result]) Start(ctx context.Context, key Key) {
	f := &fetch[Key, Result]{key: key, turn: a.newTurn()}
	a.queue = append(a.queue, f)
	if a.InTurn != nil && a.InTurn(key) {
		return
	}
	if a.running == nil {
		a.running = sources.NewSlots(0, "")
	}
	a.running.Resize(a.Gate.Pace().Concurrency)
	ticket := a.running.Take()
	ctx, f.cancel = context.WithCancel(ctx)
	f.done = make(chan struct{})
	a.all.Go(func() {
		defer close(f.done)
		defer ticket.Release()
		select {
		case <-ticket.Ready:
		case <-ctx.Done():
		}
		f.err = guard.Run(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			f.result, err = a.Fetch(ctx, key, f.turn)
			return err
		})
	})
}

func (a *Ahead[Key, Result]) newTurn() *Turn {
	return &Turn{now: a.Gate.LocalNow, allHeld: &a.held, come: make(chan struct{})}
}

// Take gives the first fetch its turn, and returns when it has ended.
func (a *Ahead[Key, Result]) Take(ctx context.Context) (result Result, err error) {
	f := a.queue[0]
	a.queue[0], a.queue = nil, a.queue[1:]
	defer func() { a.usualSize = max(f.turn.size, a.usualSize/2) }()
	if f.done != nil {
		err := a.catchUp(ctx, f)
		if err != nil || f.turn.overflowed {
			f.cancel()
		}
		<-f.done
		f.cancel()
		if err != nil {
			return result, err
		} else if !f.turn.overflowed {
			return f.result, f.err
		}
		f.turn = a.newTurn()
	}
	close(f.turn.come)
	return a.Fetch(ctx, f.key, f.turn)
}

// catchUp runs the steps that have waited, and lets the turn come unless the fetch is to be made again.
func (a *Ahead[Key, Result]) catchUp(ctx context.Context, f *fetch[Key, Result]) (err error) {
	t := f.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.drop()
	if t.overflowed {
		return nil
	}
	run := func() error {
		for _, step := range t.steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}
	if a.Rows == nil || t.arrived.IsZero() {
		err = run()
	} else {
		err = a.Rows.ArrivedAt(ctx, t.arrived, run)
	}
	if err == nil {
		close(t.come)
	}
	return err
}

// Stop drops the fetches that were not taken, and returns when none runs. More may be started afterwards.
func (a *Ahead[Key, Result]) Stop() {
	for _, f := range a.queue {
		if f.cancel != nil {
			f.cancel()
		}
	}
	a.all.Wait()
	a.queue = nil
	a.held.Store(0)
}

// Each fetches all the keys, and calls then for one after the other, with its fetch's result and error.
func (a *Ahead[Key, Result]) Each(ctx context.Context, keys []Key, then func(Key, Result, error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer a.Stop()
	defer cancel()
	started := 0
	for _, key := range keys {
		for ; started < len(keys) && a.HasRoom(); started++ {
			a.Start(ctx, keys[started])
		}
		result, err := a.Take(ctx)
		if err := then(key, result, err); err != nil {
			return err
		}
	}
	return nil
}
