package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

type backupOptions struct {
	force bool
}

func newBackupCommand(p *program) *cobra.Command {
	var o backupOptions
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the file, even during a sync",
		Long: `Write a consistent copy of the file, even during a sync. A plain cp loses what is in the WAL.

The copy has mode 0600 and appears only when it is complete. A file that exists is
refused unless you give --force; the config, the database and its side files always are.`,
		Args: oneArgument("the name of the copy, as in `tapdeck backup copy.db`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runBackup(cmd.Context(), p, o, args[0])
		},
	}
	cmd.Flags().BoolVar(&o.force, "force", false, "replace FILE if it exists")
	return cmd
}

func runBackup(ctx context.Context, p *program, o backupOptions, target string) error {
	if target == "" || target == "-" {
		return usagef("a backup needs the name of a file, such as backup.db")
	}
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	size, err := query.Backup(ctx, path, target, p.inputs(path), o.force)
	if err != nil {
		return fileError(err)
	}
	p.log.Info("backup complete: wrote "+show.Bytes(size), "database", path, "copy", target)
	return nil
}
