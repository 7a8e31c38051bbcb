package kit

import (
	"context"
	"fmt"
)

// Finished carries a job's result back to the screen's goroutine.
type Finished func()

// Job is work on the file that must not hold up the keys. The zero value is idle.
type Job struct {
	// Doing names the work while it runs.
	Doing  string
	cancel func()
}

// Stop cancels the work and drops its result.
func (j *Job) Stop() {
	if j.cancel != nil {
		j.cancel()
	}
	*j = Job{}
}

// Start runs work in the background in place of the job's last, and then done, unless it was stopped.
func Start[Result any](h Host, j *Job, doing string, work func(context.Context) (Result, error), done func(Result, error)) {
	j.Stop()
	j.Doing, j.cancel = doing, h.Background(func(ctx context.Context) (finish Finished) {
		var result Result
		var err error
		defer func() {
			// A panic here would leave the terminal raw.
			if value := recover(); value != nil {
				err = fmt.Errorf("internal error: %v; please report this bug", value)
			}
			finish = func() {
				if ctx.Err() == nil {
					j.Stop()
					done(result, err)
				}
			}
		}()
		result, err = work(ctx)
		return finish
	})
}
