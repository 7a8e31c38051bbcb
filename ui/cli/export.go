package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tapdeck/storage"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

func newExportCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "export DIR",
		Short: "Write every table as typed Parquet, by day, and later only what changed",
		Long: `Write every table as typed Parquet, as of one moment, even during a sync.

A stream with a time column goes to DIR/TABLE/day=YYYY-MM-DD/data.parquet, by UTC days, and any
other table to DIR/TABLE/data.parquet. Views and tables whose names start with _ are left out.

A later run rewrites the files whose rows changed and removes those whose rows are gone. A folder
that holds another database's export is refused. Files that tapdeck did not write are never touched.`,
		Args: oneArgument("a folder to write into, as in `tapdeck export lake`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runExport(cmd.Context(), p, args[0])
		},
	}
}

func runExport(ctx context.Context, p *program, dir string) error {
	if dir == "" || dir == "-" {
		return usagef("an export needs the name of a folder, such as lake")
	}
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	// These come first, so that a table which fills up during the export is not called complete.
	warnings, err := tableCaveats(path, p.Clock.Now())
	if err != nil {
		return fileError(err)
	}
	dump, err := query.OpenDump(path, allStreams())
	if err != nil {
		return fileError(err)
	}
	defer dump.Close()
	for _, name := range dump.LeftOut {
		warnings = append(warnings, name+" is left out, as are all virtual tables and names that start with _; `tapdeck query` can write it")
	}
	warn(p.log, warnings)
	done, err := export.ToFolder(ctx, dir, dump, func(warning string) { p.log.Warn(warning) })
	if errors.Is(err, export.ErrBadFolder) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	p.log.Info(fmt.Sprintf("export complete: %s rows", humanize.Comma(done.Rows)),
		"tables", len(dump.Tables), "files_written", done.Written, "unchanged", done.Unchanged, "removed", done.Removed, "folder", dir)
	return nil
}

func tableCaveats(path string, now time.Time) ([]string, error) {
	relations, err := query.Catalog(path)
	if err != nil {
		return nil, err
	}
	var tables []string
	for _, r := range relations {
		if !r.IsView && !storage.IsExtract(r.Name) {
			tables = append(tables, r.Name)
		}
	}
	return incomplete(tables, func() (storage.Saved, []string, error) { return query.SavedOf(path, tables) }, now), nil
}
