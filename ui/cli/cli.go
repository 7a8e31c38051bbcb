// Package cli is the command line: it wires connectors, file, engine and screen
// together, and turns errors into messages and exit codes.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/marketo"
	"tapdeck/sources/pendo"
	"tapdeck/sources/rest"
	"tapdeck/sources/singer"
)

// connectors are the values that a source's `type` can take.
var connectors = []sources.Connector{marketo.Connector, pendo.Connector, rest.Connector, singer.Connector}

// allStreams are those of every connector.
func allStreams() (streams []sources.Stream) {
	for _, connector := range connectors {
		streams = append(streams, config.Streams(connector)...)
	}
	return streams
}

// System is the world outside the program.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Clock    clock.Clock
	// Version is the program's, and ExampleConfig what `init` writes off a terminal.
	Version       string
	ExampleConfig []byte
}

// Run carries out a command line and returns the exit code.
func Run(ctx context.Context, args []string, system System) int {
	out := &checkedWriter{Writer: system.Out}
	system.Out = out
	p := &program{System: system, log: slog.New(logs.NewText(system.Err, slog.LevelInfo))}
	root := newRootCommand(p)
	root.SetArgs(shieldComments(fillBareFlag(args)))
	root.SetIn(system.In)
	root.SetOut(system.Out)
	root.SetErr(system.Err)
	command, err := root.ExecuteContextC(ctx)
	// A command is noted only once cobra has accepted its arguments.
	if err != nil && p.command == "" && out.err() == nil {
		if !strings.HasSuffix(err.Error(), "?") {
			err = fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
		}
		err = usageError{err}
	}
	// Runners of taps look for the log's last line, and some give the tap a terminal.
	p.logIsRead = p.logIsRead || command.Name() == "tap"
	return exit(ctx, p, cmp.Or(err, out.err()))
}

func newRootCommand(p *program) *cobra.Command {
	var same sameAccount
	root := &cobra.Command{
		Use:   "tapdeck [FILE]",
		Short: "Pull Marketo, Pendo and other APIs into one SQLite file while you watch and steer",
		Long: `Pull Marketo, Pendo and other APIs into one SQLite file while you watch and steer.

With no command, tapdeck opens the terminal app. Try "tapdeck demo" first:
it needs no account. With a FILE, it opens that tapdeck or SQLite file
read-only, with no config and no network.

Exit codes: 0 complete, 1 a stream failed, 2 bad usage or config,
3 stopped by a daily budget, 4 verify found a difference,
5 status --check found a failure, a gap or stale data, 130 interrupted.`,
		Version:       p.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          fileOrNothing,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			p.command = cmd.CommandPath()
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runApp(cmd.Context(), p, same, args) },
	}
	root.SuggestionsMinimumDistance = 2
	root.SetFlagErrorFunc(flagError)
	flags := root.PersistentFlags()
	flags.StringVar(&p.configFlag, "config", "", "config `file` (default ./tapdeck.yaml, then the user's config folder)")
	flags.StringVar(&p.dbFlag, "db", "", "database `file` (default: the config's database)")
	same.addFlag(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Every day:", newDemoCommand(p), newSyncCommand(p), newStatusCommand(p), newQueryCommand(p), newDashboardCommand(p), newExtractCommand(p))
	group("Setting up:", newInitCommand(p), newCheckCommand(p), newStreamsCommand(p), newPlanCommand(p), newProbeCommand(p), newKeychainCommand(p))
	group("Working with the data:", newChangesCommand(p), newImportCommand(p), newExportCommand(p), newRollingCommand(p))
	group("Looking after the file:", newVerifyCommand(p), newBackupCommand(p), newForgetCommand(p), newReportCommand(p))
	root.AddCommand(newTapCommand(p), newSimCommand(p))
	return root
}
