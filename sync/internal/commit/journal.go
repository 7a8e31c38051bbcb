package commit

import (
	"sync"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/storage"
)

// mostUnwritten bounds each kind of entry while the file cannot be written.
const mostUnwritten = 5000

// Journal gathers requests and log lines for the sink. Adding never blocks, so the writer itself may log.
type Journal struct {
	news wake.Bell

	mu      sync.Mutex
	pending storage.Journal
}

// NewJournal returns a journal that writes nothing until it is kept.
func NewJournal() *Journal { return &Journal{news: wake.NewBell()} }

func (j *Journal) add(change func(*storage.Journal)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	p := &j.pending
	change(p)
	p.Requests, p.Logs = p.Requests[max(len(p.Requests)-mostUnwritten, 0):], p.Logs[max(len(p.Logs)-mostUnwritten, 0):]
	p.Usage = p.Usage[max(len(p.Usage)-mostUnwritten, 0):]
	j.news.Ring()
}

// AddRequest is for `_requests`.
func (j *Journal) AddRequest(r sources.Request) {
	j.add(func(p *storage.Journal) { p.Requests = append(p.Requests, r) })
}

// AddLog is for `_logs`.
func (j *Journal) AddLog(e logs.Entry) {
	j.add(func(p *storage.Journal) { p.Logs = append(p.Logs, e) })
}

// AddUsage is for `_usage`.
func (j *Journal) AddUsage(source string, d sources.DayUsage) {
	j.add(func(p *storage.Journal) { p.Usage = append(p.Usage, storage.SourceUsage{Source: source, DayUsage: d}) })
}

// Keep writes the news at most once a second, until the run's result is given.
func (j *Journal) Keep(w *Writer, command string, clk clock.Clock) (end func(result string, cause error)) {
	run := storage.Run{Command: command, Started: clk.Now()}
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for wake.Awaits(j.news, ending) && wake.Awaits(time.After(time.Second), ending) {
			j.write(w, run)
		}
	}()
	return func(result string, cause error) {
		close(ending)
		<-ended
		run.Ended, run.Result = clk.Now(), result
		if cause != nil {
			run.Error = cause.Error()
		}
		j.write(w, run)
	}
}

func (j *Journal) write(w *Writer, run storage.Run) {
	j.mu.Lock()
	news := j.pending
	j.pending = storage.Journal{}
	j.mu.Unlock()
	news.Run = run
	news.Run.Rows = w.loaded.Load()
	// Whatever stops this write stops the streams' too, and they report it.
	if w.CommitAlone(func(sink Sink) error { return sink.Record(news) }) != nil {
		j.add(func(p *storage.Journal) {
			p.Requests, p.Logs = append(news.Requests, p.Requests...), append(news.Logs, p.Logs...)
			p.Usage = append(news.Usage, p.Usage...)
		})
	}
}
