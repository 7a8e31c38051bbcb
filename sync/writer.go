package sync

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	// queuedWrites bounds the batches between readers and the writer, and so the memory.
	queuedWrites = 8
	// commitEvery is how long rows stay uncommitted when no bookmark follows them.
	commitEvery = 200 * time.Millisecond
)

// errRolledBack tells a read that its rows went down with another's failed
// write, and that it should go again from its last checkpoint.
var errRolledBack = errors.New("rows were rolled back")

// writer is the one goroutine that touches the sink. Writes of all streams
// share a transaction, and a bookmark commits it, so no bookmark can be
// durable before the rows that it vouches for.
type writer struct {
	sink Sink
	jobs chan job
	// uncommitted are the reads with rows in the open transaction.
	uncommitted map[*ledger]bool
	// undo restores what the open transaction has already shown on screen.
	undo []func()
}

// ledger follows one read's writes. Once one is lost, all later ones are refused.
type ledger struct {
	lost atomic.Pointer[error]
}

func (l *ledger) err() error {
	if l == nil || l.lost.Load() == nil {
		return nil
	}
	return *l.lost.Load()
}

func (l *ledger) lose(err error) {
	if l != nil {
		l.lost.CompareAndSwap(nil, &err)
	}
}

type job struct {
	ledger *ledger
	apply  func(Sink) error
	// done, if set, asks for a commit and takes its result.
	done      chan error
	committed func()
	// alone commits earlier writes first, so that this one's failure costs no rows.
	alone bool
}

func newWriter(sink Sink) *writer {
	return &writer{sink: sink, jobs: make(chan job, queuedWrites), uncommitted: map[*ledger]bool{}}
}

// queue hands over a write without waiting for it. A failure lands in the ledger.
func (w *writer) queue(ctx context.Context, l *ledger, apply func(Sink) error) error {
	if err := errors.Join(ctx.Err(), l.err()); err != nil {
		return err
	}
	select {
	case w.jobs <- job{ledger: l, apply: apply}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// commit returns once the write and all before it are durable. The writer
// itself calls committed, so those calls come in commit order.
func (w *writer) commit(l *ledger, apply func(Sink) error, committed func()) error {
	done := make(chan error)
	w.jobs <- job{ledger: l, apply: apply, done: done, committed: committed}
	return <-done
}

func (w *writer) commitAlone(apply func(Sink) error) error {
	done := make(chan error)
	w.jobs <- job{apply: apply, done: done, alone: true}
	return <-done
}

func (w *writer) start() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.serve()
	}()
	return func() {
		close(w.jobs)
		<-stopped
	}
}

func (w *writer) serve() {
	var due <-chan time.Time
	for {
		select {
		case j, open := <-w.jobs:
			if !open {
				_ = w.flush() // No bookmark vouches for these rows, so they will be read again.
				return
			}
			err := w.do(j)
			if j.done != nil {
				j.done <- err
			}
		case <-due:
			_ = w.flush() // The ledgers carry a failure to the reads.
		}
		if len(w.uncommitted) == 0 {
			due = nil
		} else if due == nil {
			due = time.After(commitEvery)
		}
	}
}

func (w *writer) do(j job) error {
	if err := j.ledger.err(); err != nil {
		return err
	}
	if j.alone {
		_ = w.flush() // The ledgers carry a failure to the reads.
	}
	w.uncommitted[j.ledger] = true
	if err := guard(func() error { return j.apply(w.sink) }); err != nil {
		j.ledger.lose(err)
		w.rollBack(errRolledBack)
		return err
	}
	if j.done == nil {
		return nil
	}
	err := w.flush()
	if err == nil && j.committed != nil {
		j.committed()
	}
	return err
}

func (w *writer) flush() error {
	if err := guard(w.sink.Commit); err != nil {
		w.rollBack(err)
		return err
	}
	clear(w.uncommitted)
	w.undo = nil
	return nil
}

func (w *writer) rollBack(cause error) {
	if err := guard(w.sink.Rollback); err != nil {
		cause = err
	}
	for l := range w.uncommitted {
		l.lose(cause)
	}
	clear(w.uncommitted)
	for i := len(w.undo) - 1; i >= 0; i-- {
		w.undo[i]()
	}
	w.undo = nil
}
