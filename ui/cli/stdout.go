package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/term"
)

// checkedWriter is stdout. It remembers its first failure, so that no command exits 0 without its output.
type checkedWriter struct {
	io.Writer
	failure atomic.Pointer[error]
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

func (w *checkedWriter) err() error {
	failure := w.failure.Load()
	if failure == nil {
		return nil
	}
	return fmt.Errorf("cannot write the output: %w; check where it goes, and the disk's free space", cmp.Or(errors.Unwrap(*failure), *failure))
}

// fileOf returns the file behind stdin, stdout or stderr, if there is one.
func fileOf[Stream any](stream Stream) (*os.File, bool) {
	if checked, wrapped := any(stream).(*checkedWriter); wrapped {
		return fileOf(checked.Writer)
	}
	file, isFile := any(stream).(*os.File)
	return file, isFile
}

func isTerminal[Stream any](stream Stream) bool {
	file, isFile := fileOf(stream)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// widthOf is 0 unless out is a terminal that knows its width.
func widthOf(out io.Writer) (width int) {
	if file, isFile := fileOf(out); isFile {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0)
}
