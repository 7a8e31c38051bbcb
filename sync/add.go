package sync

import (
	"context"
	"fmt"
	"slices"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// addition is a source on its way into a running engine.
type addition struct {
	source  Source
	prepare func() (storage.Saved, error)
	done    chan error
}

// Add starts one more source in a Continuous run, while the others go on. The file must hold nothing under its name.
// prepare is called first, with the file to itself, and returns what that holds by now.
func (e *Engine) Add(ctx context.Context, source Source, prepare func() (storage.Saved, error)) error {
	a := addition{source, prepare, make(chan error)}
	select {
	case e.additions <- a:
		return <-a.done
	case <-ctx.Done():
		return ctx.Err()
	}
}

// add is for Run's own goroutine, which keeps the writer alive.
func (e *Engine) add(ctx context.Context, a addition) error {
	if e.source(a.source.Name) != nil {
		return fmt.Errorf("the source %s is running already; choose another name", a.source.Name)
	}
	// Whether it is another source's account again depends on what those hold by now.
	var saved storage.Saved
	err := e.writer.CommitAlone(func(commit.Sink) (err error) {
		saved, err = a.prepare()
		return err
	})
	if err != nil {
		return err
	}
	src := openSource(a.source, e.options, e.writer, e.journal, saved, e.held)
	chosen, _ := sources.Select(src.Streams, a.source.Settings.Streams)
	if err := e.owners.admit(src, chosen); err != nil {
		return err
	}
	all := append(slices.Clip(e.opened()), src)
	src.account.secondName.configured = all
	entries, err := e.maker.newEntries(src, chosen, src.Streams, nil)
	if err != nil {
		return err
	}
	e.streams.add(entries)
	e.sources.Store(&all)
	e.start(ctx, entries)
	e.serveUsage(ctx, src)
	return nil
}
