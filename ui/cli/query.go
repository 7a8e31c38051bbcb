package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tapdeck/storage/query"
)

type queryOptions struct {
	sql  sqlFlags
	to   outputFlags
	list bool
}

func (o *queryOptions) addFlags(cmd *cobra.Command) {
	o.to.addFlags(cmd)
	o.sql.addFlags(cmd)
	cmd.Flags().BoolVar(&o.list, "list", false, "list the saved and ready-made queries, which run as @name")
}

func newQueryCommand(p *program) *cobra.Command {
	var o queryOptions
	cmd := &cobra.Command{
		Use:   "query (SQL | @NAME | -f FILE | --list)",
		Short: "Run read-only SQL on the file, even during a sync",
		Example: `  tapdeck query "SELECT * FROM marketo_leads" --output leads.parquet
  tapdeck query -f weekly.sql --param since=2026-01-01
  tapdeck query @funnel --param "steps=Visit Webpage > Fill Out Form"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runQuery(cmd.Context(), p, o, args)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runQuery(ctx context.Context, p *program, o queryOptions, args []string) (err error) {
	var request query.Request
	switch {
	case !o.list:
		request, err = o.sql.request(ctx, p, args)
	case len(args) > 0 || o.sql.file != "" || len(o.sql.params) > 0:
		err = usagef("--list takes no query and no --param")
	default:
		request, err = listQueries(ctx, p)
	}
	if err != nil {
		return err
	}
	return writeResult(ctx, p, request, o.sql.file, o.to, unshaped)
}
