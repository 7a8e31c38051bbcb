package storage

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/storage/internal/file"
)

const (
	// flushEvery is how many bytes of rows go between two syncs of the WAL.
	flushEvery = 4 << 20
	// flushInterval takes its place where the bytes cannot be counted.
	flushInterval = 10 * time.Millisecond
	// The WAL is copied to the file once it has leastPages, and made to start again at mostPages.
	leastPages, mostPages = 256, 8192
)

// flusher does the disk's share of writing while the writer goes on with rows. It syncs
// the WAL ahead of a commit, which then finds little to wait for, and copies what is
// committed into the file. It adds speed only: each commit still syncs for itself, and
// a checkpoint that fails here is tried again, at the latest when the file is closed.
type flusher struct {
	conn               *file.Conn
	syncs, checkpoints chan struct{}
	running            sync.WaitGroup
	// unflushed belongs to the writer.
	unflushed int
	room      walRoom

	// checkpointing guards the session. pages is the length of the WAL at the last look.
	checkpointing sync.Mutex
	pages         atomic.Int64
}

func startFlusher(path string) (*flusher, error) {
	// SQLite keeps the WAL beside a link's target.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	f := &flusher{conn: &file.Conn{Path: path}, syncs: make(chan struct{}, 1), checkpoints: make(chan struct{}, 1), room: walRoom{path: path + "-wal"}}
	if err := f.conn.Connect("mode=rw&_synchronous=FULL&_cache_size=-64"); err != nil {
		return nil, errors.Join(err, f.conn.Close())
	}
	f.running.Go(func() {
		for range f.syncs {
			// SQLite keeps no lock on the WAL, so closing another descriptor of it does no harm.
			if wal, err := os.OpenFile(path+"-wal", os.O_WRONLY, 0); err == nil {
				_, _ = wal.Sync(), wal.Close()
			}
		}
	})
	f.running.Go(func() {
		for range f.checkpoints {
			f.checkpoint()
		}
	})
	return f, nil
}

func wake(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}

// wrote needs the write lock, without which another program may write or truncate the WAL.
func (f *flusher) wrote(bytes int) {
	f.unflushed += bytes
	if f.unflushed >= flushEvery {
		f.unflushed = 0
		wake(f.syncs)
	}
	if bytes >= roomBytes/16 {
		f.room.keep()
	}
}

// keepSyncing syncs the WAL while long statements fill it.
func (f *flusher) keepSyncing() (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(flushInterval); ; {
			select {
			case <-ticks:
				wake(f.syncs)
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// committed makes the writer wait for a checkpoint when the WAL is long: it starts again only once all of it is copied.
func (f *flusher) committed() {
	if f.pages.Load() < mostPages {
		wake(f.checkpoints)
		return
	}
	f.checkpoint()
	f.pages.Store(0)
}

func (f *flusher) checkpoint() {
	f.checkpointing.Lock()
	defer f.checkpointing.Unlock()
	var busy, pages, copied int64
	run := func(mode string) {
		_ = f.conn.Scan("PRAGMA wal_checkpoint("+mode+")", nil, &busy, &pages, &copied)
		f.pages.Store(pages)
	}
	run("NOOP")
	if pages-copied >= leastPages || pages >= mostPages {
		run("PASSIVE")
	}
}

func (f *flusher) stop() error {
	if f == nil {
		return nil
	}
	close(f.syncs)
	close(f.checkpoints)
	f.running.Wait()
	f.room.close()
	return f.conn.Close()
}
