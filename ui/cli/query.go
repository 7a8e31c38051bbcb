package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

type queryOptions struct {
	sql     sqlFlags
	to      outputFlags
	list    bool
	asOf    string
	periods periodFlags
}

func (o *queryOptions) addFlags(cmd *cobra.Command) {
	o.to.addFlags(cmd)
	o.sql.addFlags(cmd)
	o.periods.addFlags(cmd)
	cmd.Flags().StringVar(&o.asOf, "as-of", "", "read the tables as they were at this `time`: the end of a day, a time, or an age such as 7d")
	cmd.Flags().BoolVar(&o.list, "list", false, "list the saved and ready-made queries, which run as @name")
}

func newQueryCommand(p *program) *cobra.Command {
	var o queryOptions
	cmd := &cobra.Command{
		Use:   "query (SQL | @NAME | -f FILE | --list)",
		Short: "Run read-only SQL on the file, even during a sync",
		Example: `  tapdeck query "SELECT * FROM marketo_leads" --output leads.parquet
  tapdeck query "SELECT count(*) FROM marketo_leads" --as-of 2026-12-01
  tapdeck query @emails --during 2026-Q4 --by month --compare
  tapdeck query -f weekly.sql --param since=2026-01-01
  tapdeck query @funnel --param "steps=Visit Webpage > Fill Out Form"`,
		Args: oneQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset variable in a script must not give today's rows.
			if cmd.Flags().Changed("as-of") && o.asOf == "" {
				return usagef("--as-of is empty; give a day, a time or an age, such as 2026-12-01 or 7d")
			}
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
	case len(args) > 0 || o.sql.file != "" || len(o.sql.params) > 0 || o.asOf != "" || o.periods.given():
		err = usagef("--list takes no query, no --param, no --as-of and no period")
	default:
		request, err = listQueries(ctx, p)
	}
	if err != nil {
		return err
	}
	if o.asOf != "" {
		if request.AsOf, err = readMoment(p, "--as-of", o.asOf, parse.Through); err != nil {
			return err
		}
	}
	if o.periods.given() {
		return queryDuring(ctx, p, request, o)
	}
	return writeResult(ctx, p, request, o.sql.file, o.to, unshaped)
}
