// Command tapdeck pulls Marketo and Pendo into one SQLite file while you watch and steer.
package main

import (
	"context"
	_ "embed"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/ui/cli"
)

//go:embed config.example.yaml
var exampleConfig []byte

// version is set by the release build.
var version string

// patience is how long the program has to end by itself after a signal.
const patience = 7 * time.Second

// spareHeapPercent is half of Go's own. Rows travel in buffers that are reused, so collections stay rare.
const spareHeapPercent = 50

func main() {
	debug.SetGCPercent(spareHeapPercent)
	if info, built := debug.ReadBuildInfo(); version == "" && built {
		version = info.Main.Version
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A write to a pipe that nobody reads never returns. Nothing is lost by leaving, as after a kill.
	context.AfterFunc(ctx, func() { time.AfterFunc(patience, func() { os.Exit(cli.ExitInterrupted) }) })
	code := cli.Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Clock: clock.Real{}, Version: version, ExampleConfig: exampleConfig})
	stop()
	os.Exit(code)
}
