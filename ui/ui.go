// Package ui is the terminal app. It draws snapshots of the engine, which it
// pulls on a timer, and turns keys into the engine's commands.
package ui

import (
	"context"
	"errors"
	"runtime"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/logs"
	"tapdeck/internal/recipes"
	"tapdeck/internal/ring"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/extract"
	"tapdeck/ui/internal/limits"
	"tapdeck/ui/internal/noquery"
	"tapdeck/ui/internal/streams"
)

func init() { noquery.Restore() }

// framesPerSecond answers a key at once, and lets an idle app sleep.
const framesPerSecond = 20

// Engine is what the screen watches and steers. Only the methods that take a context may block.
type Engine interface {
	Snapshot() sync.Snapshot
	streams.Engine
	limits.Engine
	extract.Engine
	Reconfigure(source sync.Source, stream string)
}

// Options is what the app shows.
type Options struct {
	// Engine is nil for a file that is open read-only. Stored then gives its streams, and must not block.
	Engine   Engine
	Stored   func() sync.Snapshot
	Logs     *ring.Ring[logs.Entry]
	Requests *ring.Ring[sources.Request]
	// Database is the file's path, and Size its size in bytes.
	Database string
	Size     func() int64
	Recipes  []recipes.Recipe
	// History is the file that keeps the SQL editor's history, if any.
	History string
	// Config is the file in which changes to settings are saved, if any.
	Config string
	// Inputs are the files that no export may replace, besides Database and Config.
	Inputs query.Inputs
	// Sources are the config's, for extracts and changes of selection.
	Sources []config.Source
	// SavePace, if set, puts a source's pace in the config at path.
	SavePace func(path, source string, rate sources.Rate, concurrency int) error
	// Report, if set, writes the page for an admin.
	Report func(path string) error
	// AddSource is nil without a config to add to.
	AddSource AddSource
	// Timezone is that of the times on screen. Nil is UTC.
	Timezone *time.Location
	// Demo has the app point to the answers although the file was synced before.
	Demo bool
}

// Run shows the app until the user quits or ctx ends, and restores the terminal.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	model := New(ctx, options)
	// An export that is cut short gets to remove its temporary file.
	defer model.working.Wait()
	defer cancel()
	settings := []tea.ProgramOption{tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(framesPerSecond), tea.WithContext(ctx), tea.WithoutSignalHandler()}
	if runtime.GOOS == "windows" {
		settings = append(settings, tea.WithFilter(fromWindowsConsole))
	}
	program := tea.NewProgram(model, settings...)
	go retakeTerminal(ctx, program)
	_, err := program.Run()
	if ctx.Err() != nil && errors.Is(err, tea.ErrProgramKilled) {
		return nil
	}
	return err
}
