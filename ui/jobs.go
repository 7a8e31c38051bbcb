package ui

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"
)

// finished carries a job's result back to the screen's goroutine.
type finished func()

// job is work on the file that must not hold up the keys. The zero value is idle.
type job struct {
	// doing names the work while it runs.
	doing  string
	cancel context.CancelFunc
}

func (j *job) stop() {
	if j.cancel != nil {
		j.cancel()
	}
	*j = job{}
}

// start runs work in the background in place of the job's last, and then done, unless it was stopped.
func start[Result any](m *Model, j *job, doing string, work func(context.Context) (Result, error), done func(Result, error)) {
	j.stop()
	ctx, cancel := context.WithCancel(m.ctx)
	*j = job{doing: doing, cancel: cancel}
	outcome := make(chan finished, 1)
	m.working.Go(func() {
		var result Result
		var err error
		defer func() {
			// A panic here would leave the terminal raw.
			if value := recover(); value != nil {
				err = fmt.Errorf("internal error: %v", value)
			}
			outcome <- func() {
				if ctx.Err() == nil {
					j.stop()
					done(result, err)
				}
			}
		}()
		result, err = work(ctx)
	})
	m.awaited = append(m.awaited, func() tea.Msg { return <-outcome })
}
