// Command tapdeck pulls Marketo and Pendo into one SQLite file while you watch and steer.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"tapdeck/internal/cli"
	"tapdeck/internal/clock"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Clock: clock.Real{}})
	stop()
	os.Exit(code)
}
