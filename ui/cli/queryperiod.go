package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"tapdeck/internal/period"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

// periodFlags have a query answer for a period.
type periodFlags struct {
	during  periodFlag
	by      string
	compare bool
}

func (f *periodFlags) addFlags(cmd *cobra.Command) {
	f.during.addFlag(cmd)
	cmd.Flags().StringVar(&f.by, "by", "", "split the period by this `unit`: day, week, month, quarter or year")
	cmd.Flags().BoolVar(&f.compare, "compare", false, "add the figures of the period before, and the change")
	offer(cmd, "by", period.Units...)
}

func (f *periodFlags) given() bool { return f.during.given || f.by != "" || f.compare }

// queryDuring streams the rows of plain SQL. Those of an answer, or of several periods, are marked as complete or not.
func queryDuring(ctx context.Context, p *program, request query.Request, o queryOptions) error {
	switch {
	case request.Params["from"]+request.Params["to"] != "":
		return usagef("--during fills :from and :to, so give no --param for them")
	case o.periods.compare && !o.periods.during.given && o.periods.by == "":
		return usagef("say which period to compare, as in --during last-month")
	}
	now, err := localNow(p)
	if err != nil {
		return err
	}
	now = cmp.Or(request.AsOf, now).In(now.Location())
	split := answers.Split{Compare: o.periods.compare}
	if split.Period, err = o.periods.during.read(now); err != nil {
		return err
	}
	if o.periods.by != "" {
		if split.By, err = period.ParseUnit(o.periods.by); err != nil {
			return usagef("--by: %v", err)
		}
	}
	answer := answers.Read("", "", request.SQL)
	if answer.Totals == "" && split.By == "" && !split.Compare {
		request.Params = request.Params.During(split.Period.Range)
		return writeResult(ctx, p, request, o.sql.file, o.to, unshaped)
	}
	database, err := p.databasePath()
	if err != nil {
		return err
	}
	w, err := newResultWriter(p, o.to, database, o.sql.file)
	if err != nil {
		return err
	}
	table, err := answers.File{Path: database, Now: now, AsOf: request.AsOf}.Table(ctx, answer, request.Params, split)
	if err != nil {
		return fileError(missingTable(ctx, database, err))
	}
	_, err = w.writeRows(table.Stream(), nil, table.Warnings)
	if errors.Is(err, query.ErrInput) {
		return fileError(err)
	}
	return err
}
