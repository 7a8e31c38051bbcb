package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"tapdeck/internal/logs"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
)

// The exit codes, which scripts rely on.
const (
	exitComplete    = 0
	exitFailed      = 1
	exitUsage       = 2
	exitBudget      = 3
	exitDiffers     = 4
	exitUnhealthy   = 5
	ExitInterrupted = 130
)

// usageError is a mistake in what the user asked for: running it again will not help.
type usageError struct{ error }

func (u usageError) Unwrap() error { return u.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exit writes a failing run's last line and chooses its code. Scripts get that line as a log's, and people get it plain.
func exit(ctx context.Context, p *program, err error) int {
	if err == nil {
		return exitComplete
	}
	code, lead, message := exitCode(err), "Error: ", strings.Join(strings.Fields(err.Error()), " ")
	if ctx.Err() != nil {
		code, lead, message = ExitInterrupted, "", "interrupted; everything stored is kept, and the next run carries on from there"
	}
	log := p.log
	if isTerminal(p.Err) && !p.logIsRead {
		log = slog.New(logs.NewHandler(logs.LevelCritical, func(e logs.Entry) { _, _ = fmt.Fprintln(p.Err, lead+e.Message) }))
	}
	log.Log(ctx, logs.LevelCritical, message)
	return code
}

func exitCode(err error) int {
	_, badUsage := errors.AsType[usageError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	incomplete, unfinished := errors.AsType[*sync.Incomplete](err)
	switch {
	case badUsage || badConfig || errors.Is(err, config.ErrNoConfig) || errors.Is(err, sync.ErrNameTaken):
		return exitUsage
	case unfinished && slices.ContainsFunc(incomplete.Failed, func(s sync.StreamStatus) bool { return s.Failure.OtherAccount }):
		return exitUsage
	case errors.Is(err, errSetUpLeft):
		return ExitInterrupted
	case unfinished && len(incomplete.Failed) == 0:
		return exitBudget
	case errors.Is(err, errDiffers):
		return exitDiffers
	case errors.Is(err, errUnhealthy):
		return exitUnhealthy
	default:
		return exitFailed
	}
}

// fileError counts the wrong file as bad usage, and a file that is busy or full as a failure.
func fileError(err error) error {
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	}
	return usageError{err}
}
