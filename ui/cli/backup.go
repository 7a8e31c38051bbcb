package cli

import (
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

func (p *program) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the file, even during a sync",
		Long: `Write a consistent copy of the file, even during a sync. A plain cp loses what is in the WAL.

The copy has mode 0600 and appears only when it is complete. A file that exists is
refused unless you give --force; the config, the database and its side files always are.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" || args[0] == "-" {
				return usagef("a backup needs the name of a file, such as backup.db")
			}
			path, err := p.databasePath()
			if err != nil {
				return err
			}
			size, err := query.Backup(cmd.Context(), path, args[0], p.inputs(path), force)
			if err != nil {
				return fileError(err)
			}
			p.log.Info("backup complete: wrote "+show.Bytes(size), "database", path, "copy", args[0])
			return nil
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}
