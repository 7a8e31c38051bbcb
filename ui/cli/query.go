package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"tapdeck/storage"
)

func (p *program) queryCommand() *cobra.Command {
	var to output
	cmd := &cobra.Command{
		Use:     "query SQL",
		Short:   "Run read-only SQL on the file, even during a sync",
		Example: `  tapdeck query "SELECT * FROM marketo_leads" --output leads.parquet`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rows })
		},
	}
	to.addFlags(cmd)
	return cmd
}

// read runs the user's query.
func (p *program) read(ctx context.Context, path, query string, use func(*storage.Result) error) error {
	return missingTable(ctx, path, storage.Read(ctx, path, query, use))
}

// shieldComments keeps SQL that starts with a comment from being read as a flag, whose name has no space.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \n") && strings.Contains(arg, "\n") {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}
