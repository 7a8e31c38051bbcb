//go:build unix

package tap

import (
	"context"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// watchReader calls gone if the pipe loses its reader before ctx ends.
func watchReader(ctx context.Context, pipe *os.File, gone func()) {
	// Otherwise the signal would end the program without a word.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	polled := []unix.PollFd{{Fd: int32(pipe.Fd())}}
	go func() {
		const milliseconds = 200
		for ctx.Err() == nil && polled[0].Revents&unix.POLLNVAL == 0 {
			_, _ = unix.Poll(polled, milliseconds)
			if polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
				gone()
			}
		}
	}()
}
