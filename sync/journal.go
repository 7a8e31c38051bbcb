package sync

import (
	"context"
	"errors"
	"sync"
	"time"

	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/storage"
)

// mostUnwritten bounds each kind of entry while the file cannot be written.
const mostUnwritten = 5000

// journal gathers requests and log lines for the sink. Adding never blocks, so the writer itself may log.
type journal struct {
	news chan struct{}

	mu      sync.Mutex
	pending storage.Journal
}

func (j *journal) add(change func(*storage.Journal)) {
	j.mu.Lock()
	change(&j.pending)
	j.mu.Unlock()
	select {
	case j.news <- struct{}{}:
	default:
	}
}

func (j *journal) addRequest(r sources.Request) {
	j.add(func(p *storage.Journal) { p.Requests = append(p.Requests[max(len(p.Requests)-mostUnwritten, 0):], r) })
}

func (j *journal) addLog(e logs.Entry) {
	j.add(func(p *storage.Journal) { p.Logs = append(p.Logs[max(len(p.Logs)-mostUnwritten, 0):], e) })
}

// keepJournal writes the news at most once a second, until the run's result is given.
func (e *Engine) keepJournal() (end func(result string, cause error)) {
	run := storage.Run{Command: e.options.Command, Started: e.options.Clock.Now()}
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for awaits(e.journal.news, ending) && awaits(time.After(time.Second), ending) {
			e.writeJournal(run)
		}
	}()
	return func(result string, cause error) {
		close(ending)
		<-ended
		if run.Ended, run.Result = e.options.Clock.Now(), result; cause != nil {
			run.Error = cause.Error()
		}
		e.writeJournal(run)
	}
}

func awaits[Event any](event <-chan Event, ending <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-ending:
		return false
	}
}

func (e *Engine) writeJournal(run storage.Run) {
	e.journal.mu.Lock()
	news := e.journal.pending
	e.journal.pending = storage.Journal{}
	e.journal.mu.Unlock()
	news.Run = run
	news.Run.Rows = e.loaded.Load()
	// Whatever stops this write stops the streams' too, and they report it.
	_ = e.writer.commitAlone(func(sink Sink) error { return sink.Record(news) })
}

// resultOf is the word for a run in `_runs`.
func resultOf(err error) string {
	incomplete, _ := errors.AsType[*Incomplete](err)
	switch {
	case err == nil:
		return "complete"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case incomplete != nil && len(incomplete.Failed) == 0:
		return "budget"
	default:
		return "failed"
	}
}
