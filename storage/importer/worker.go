package importer

// batchBytes is about how much passes between two goroutines at a time.
const batchBytes = 256 << 10

// worker takes batches in order, on a goroutine of its own, and gives each back to be filled again.
type worker[T any] struct {
	// batch is the one to fill.
	batch      *T
	full, free chan *T
	// failed is closed once err is set.
	failed, done chan struct{}
	err          error
	// waiting counts the batches that have not come back.
	waiting int
}

const waitingBatches = 4

func startWorker[T any](work func(*T) error) *worker[T] {
	w := &worker[T]{batch: new(T), full: make(chan *T, waitingBatches), free: make(chan *T, waitingBatches), failed: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for batch := range w.full {
			if w.err = work(batch); w.err != nil {
				close(w.failed)
				return
			}
			w.free <- batch
		}
	}()
	return w
}

// send passes the batch on, and puts another in its place. It waits for one that is far too large, and lets go of its memory.
func (w *worker[T]) send(size int) error {
	w.full <- w.batch
	w.waiting++
	huge := size > 8*batchBytes
	for w.waiting >= waitingBatches || (huge && w.waiting > 0) {
		select {
		case w.batch = <-w.free:
			w.waiting--
		case <-w.failed:
			w.batch = new(T)
			return w.err
		}
		if !huge {
			return nil
		}
	}
	w.batch = new(T)
	return nil
}

// finish waits for the batches that were sent.
func (w *worker[T]) finish() error {
	close(w.full)
	<-w.done
	return w.err
}
