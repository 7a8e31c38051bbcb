// Package commit is the one writer, and what goes through it: each stream's tables and bookmark, and the journal.
package commit

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/storage"
)

const (
	// queuedWrites bounds the batches between readers and the writer, and so the memory.
	queuedWrites = 4
	// commitEvery is how long rows stay uncommitted when no bookmark follows them.
	commitEvery = 200 * time.Millisecond
)

// ErrRolledBack tells a read that its rows went down with another's failed
// write, and that it should go again from its last checkpoint.
var ErrRolledBack = errors.New("rows were rolled back")

// Writer is the one goroutine that touches the sink. Writes of all streams
// share a transaction, and a bookmark commits it, so no bookmark can be
// durable before the rows that it covers.
type Writer struct {
	// File is the sink, if that is a file. With any other, nobody asks whose account it is or what was edited.
	// Only a job may call it, save for Privacy.Forgotten.
	File *storage.DB

	sink     Sink
	spoolDir string
	jobs     chan job
	// uncommitted are the reads with rows in the open transaction.
	uncommitted map[*Status]bool
	// undo restores what the open transaction has already shown on screen.
	undo []func()
	// loaded counts the rows read in the whole run.
	loaded atomic.Int64
}

// Status follows one read's writes. Once one is lost, all later ones are refused.
type Status struct {
	// Added counts the rows that were new to their table.
	Added atomic.Int64
	lost  atomic.Pointer[error]
	ordering
}

// Err is why a write was lost, if one was.
func (s *Status) Err() error {
	if s == nil || s.lost.Load() == nil {
		return nil
	}
	return *s.lost.Load()
}

func (s *Status) lose(err error) {
	if s != nil {
		s.lost.CompareAndSwap(nil, &err)
	}
}

type job struct {
	status *Status
	apply  func(Sink) error
	// done, if set, asks for a commit and takes its result.
	done      chan error
	committed func()
	// alone commits earlier writes first, so that this one's failure costs no rows.
	alone bool
}

// NewWriter returns a writer that takes jobs once it is started. Rows that are being sorted wait in spoolDir.
func NewWriter(sink Sink, spoolDir string) *Writer {
	return &Writer{File: sink.File(), sink: sink, spoolDir: spoolDir, jobs: make(chan job, queuedWrites), uncommitted: map[*Status]bool{}}
}

// Queue hands over a write without waiting for it. A failure shows in the status.
func (w *Writer) Queue(ctx context.Context, s *Status, apply func(Sink) error) error {
	if err := errors.Join(ctx.Err(), s.Err()); err != nil {
		return err
	}
	select {
	case w.jobs <- job{status: s, apply: apply}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Commit returns once the write and all before it are durable.
func (w *Writer) Commit(s *Status, apply func(Sink) error) error { return w.commit(s, apply, nil) }

// commit has the writer itself call committed, so those calls come in commit order.
func (w *Writer) commit(s *Status, apply func(Sink) error, committed func()) error {
	if err := s.Release(context.Background()); err != nil {
		return err
	}
	done := make(chan error)
	w.jobs <- job{status: s, apply: apply, done: done, committed: committed}
	return <-done
}

// CommitAlone is Commit for a write that belongs to no read.
func (w *Writer) CommitAlone(apply func(Sink) error) error {
	done := make(chan error)
	w.jobs <- job{apply: apply, done: done, alone: true}
	return <-done
}

// Start runs the writer until stop, which commits what is left.
func (w *Writer) Start() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// C's allocator keeps a pool for each thread, so a cache that is filled from many takes its size several times.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		w.serve()
	}()
	return func() {
		close(w.jobs)
		<-stopped
	}
}

func (w *Writer) serve() {
	var due <-chan time.Time
	for {
		select {
		case j, open := <-w.jobs:
			if !open {
				_ = w.flush() // No bookmark covers these rows, so they will be read again.
				return
			}
			err := w.do(j)
			if j.done != nil {
				j.done <- err
			}
		case <-due:
			_ = w.flush() // The statuses carry a failure to the reads.
		}
		if len(w.uncommitted) == 0 {
			due = nil
		} else if due == nil {
			due = time.After(commitEvery)
		}
	}
}

func (w *Writer) do(j job) error {
	if err := j.status.Err(); err != nil {
		return err
	}
	if j.alone {
		_ = w.flush() // The statuses carry a failure to the reads.
	}
	w.uncommitted[j.status] = true
	if err := guard.Run(func() error { return j.apply(w.sink) }); err != nil {
		j.status.lose(err)
		w.rollBack(ErrRolledBack)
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

func (w *Writer) flush() error {
	if err := guard.Run(w.sink.Commit); err != nil {
		w.rollBack(err)
		return err
	}
	clear(w.uncommitted)
	w.undo = nil
	return nil
}

func (w *Writer) rollBack(cause error) {
	if err := guard.Run(w.sink.Rollback); err != nil {
		cause = err
	}
	for s := range w.uncommitted {
		s.lose(cause)
	}
	clear(w.uncommitted)
	for i := len(w.undo) - 1; i >= 0; i-- {
		w.undo[i]()
	}
	w.undo = nil
}
