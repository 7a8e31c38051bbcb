package singer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
)

// grace is how long a tap has to end after SIGTERM.
const grace = time.Second

// run starts the tap without a shell, and has read take its stdout. It returns once the tap and
// all its children have ended, which they are made to if read returns before the output does.
func (t tap) run(ctx context.Context, w sources.Watcher, args []string, read func(io.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	if t.configPath != "" {
		args = slices.Insert(args, 0, "--config", t.configPath)
	}
	cmd := exec.CommandContext(running, t.command[0], slices.Concat(t.command[1:], args)...)
	cmd.Dir, cmd.WaitDelay = t.dir, grace

	// A pipe of our own, because Wait would close the one from StdoutPipe while it still holds messages.
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }()
	t.addSecrets()
	log := &tapLog{log: w.Log(), excluded: t.settings.Exclude.Mention(), observe: func(line string) { t.observeMetric(w, line) }}
	quiet := &silence{}
	cmd.Stdout, cmd.Stderr = in, io.MultiWriter(quiet, log)
	w.Log().Debug("running the tap", "program", t.command[0], "flags", strings.Join(args, " "))
	endGroup, err := startGroup(w.Log(), cmd)
	_ = in.Close()
	if err != nil {
		return &problem.Problem{What: fmt.Sprintf("cannot run the tap (%v)", err), Next: "check command: a list of the program and its arguments, run without a shell"}
	}

	var ended sync.WaitGroup
	var exit, silent error
	alive, gone := context.WithCancel(running)
	defer gone()
	ended.Go(func() {
		silent = quiet.watch(alive, w, time.Tick(silenceStep(t.longestSilence)), t.longestSilence)
		if silent != nil {
			stop()
		}
	})
	stdout := &output{file: out, quiet: quiet}
	ended.Go(func() {
		exit = cmd.Wait()
		gone()
		endGroup()
		stdout.orphan()
	})
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()
	err = read(stdout)
	quiet.closed.Store(true)
	quiet.busy.Store(false)
	// Half a line may be the tap's crash, and then its own words say more.
	if err != nil && !errors.Is(err, errCutOff) {
		stop()
	}
	ended.Wait()
	log.flush()
	_, failed := errors.AsType[*exec.ExitError](exit)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case silent != nil:
		return silent
	case failed && running.Err() == nil:
		return log.failure(cmd.ProcessState)
	default:
		return err
	}
}

// output is the tap's stdout. Once the tap has exited, silence ends it: a helper that it detached may hold it open for good.
type output struct {
	file     *os.File
	quiet    *silence
	orphaned atomic.Bool
}

func (o *output) orphan() {
	o.orphaned.Store(true)
	_ = o.file.SetReadDeadline(time.Now().Add(grace))
}

func (o *output) Read(p []byte) (int, error) {
	if o.orphaned.Load() {
		o.orphan()
	}
	o.quiet.busy.Store(false)
	n, err := o.file.Read(p)
	o.quiet.busy.Store(true)
	o.quiet.heard.Store(true)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}
