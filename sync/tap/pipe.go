package tap

import (
	"context"
	"errors"
	"io"
	"os"
)

// ErrClosed is the cause of a run that ended because its output did.
var ErrClosed = errors.New("stdout was closed or cannot be written; the next run resumes from the last state that the target kept")

// Watch returns a context that ends with ErrClosed once a write fails or the
// reader of a pipe has gone, even while there is nothing to write.
func Watch(ctx context.Context, out io.Writer) (_ context.Context, _ io.Writer, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if file, isFile := out.(*os.File); isFile {
		watchReader(ctx, file, func() { cancel(ErrClosed) })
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
