package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tapdeck/storage/answers"
	"tapdeck/storage/dashboard"
)

type dashboardOptions struct {
	during periodFlag
	output string
}

func newDashboardCommand(p *program) *cobra.Command {
	o := dashboardOptions{during: periodFlag{text: "last-month", given: true}}
	cmd := &cobra.Command{
		Use:   "dashboard --output FILE",
		Short: "Write a period's answers as a page or a workbook to send",
		Long: `Write a period's answers as a page (.html) or a workbook (.xlsx) to send, even during a sync.

It has each ready-made answer that the file allows, with its change from the period before,
and each saved query that opens with the line "-- dashboard". It needs no network.`,
		Example: `  tapdeck dashboard --output last-month.html
  tapdeck dashboard --db colleague.db --during 2026-Q4 --output q4.xlsx`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDashboard(cmd.Context(), p, o) },
	}
	o.during.addFlag(cmd)
	cmd.Flags().StringVar(&o.output, "output", "", "write to this `file`, which appears only when it is complete")
	return cmd
}

func runDashboard(ctx context.Context, p *program, o dashboardOptions) error {
	if isStdout(o.output) {
		return usagef("a dashboard needs the name of a file, as in --output dashboard.html")
	}
	database, err := p.databasePath()
	if err != nil {
		return err
	}
	now, err := localNow(p)
	if err != nil {
		return err
	}
	request := dashboard.Request{File: answers.File{Path: database, Now: now}, Output: o.output, Inputs: p.inputs(database)}
	if request.Period, err = o.during.read(now); err != nil {
		return err
	}
	if !request.Period.From.Before(now) {
		return usagef("%s has not begun; choose an earlier period", request.Period.Title())
	}
	if err := request.Check(); err != nil {
		return usageError{err}
	}
	request.Recipes = recipesNaming(sourcesIn(ctx, database))
	made, err := dashboard.Save(ctx, request)
	if err != nil && made.Sections == nil {
		return fileError(err)
	} else if err != nil {
		return err
	}
	for _, s := range made.Sections {
		if problem := dashboard.Problem(s); problem != "" {
			p.log.Warn("@" + s.Name + " is left out: it " + problem)
		} else if !s.Coverage.Whole() {
			p.log.Warn("@" + s.Name + " is incomplete: " + s.Coverage.Note)
		}
	}
	p.log.Info("wrote the dashboard for "+request.Period.Title(), "file", o.output)
	return nil
}
