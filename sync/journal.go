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
	j.add(func(p *storage.Journal) { p.Requests = latest(append(p.Requests, r)) })
}

func (j *journal) addLog(e logs.Entry) {
	j.add(func(p *storage.Journal) { p.Logs = latest(append(p.Logs, e)) })
}

func latest[Entry any](entries []Entry) []Entry { return entries[max(len(entries)-mostUnwritten, 0):] }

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
	if e.writer.commitAlone(func(sink Sink) error { return sink.Record(news) }) != nil {
		e.journal.add(func(p *storage.Journal) {
			p.Requests, p.Logs = latest(append(news.Requests, p.Requests...)), latest(append(news.Logs, p.Logs...))
		})
	}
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
