package tap

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// ErrClosed is the cause of a run that ended because its output did.
var ErrClosed = errors.New("stdout was closed or cannot be written; the next run resumes from the last state that the target kept")

// Watch returns a context that ends with ErrClosed once a write fails or the
// reader of a pipe has gone, even while there is nothing to write.
func Watch(ctx context.Context, out io.Writer) (_ context.Context, _ io.Writer, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if file, isFile := out.(*os.File); isFile {
		// Otherwise the signal would end the program without a word.
		signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
		polled := []unix.PollFd{{Fd: int32(file.Fd())}}
		go func() {
			const milliseconds = 200
			for ctx.Err() == nil && polled[0].Revents&unix.POLLNVAL == 0 {
				if _, _ = unix.Poll(polled, milliseconds); polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
					cancel(ErrClosed)
				}
			}
		}()
	}
	return ctx, watched{out, cancel}, func() { cancel(nil) }
}

type watched struct {
	io.Writer
	cancel context.CancelCauseFunc
}

func (w watched) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.cancel(ErrClosed)
	}
	return n, err
}
