package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

type changesOptions struct {
	since, until string
	during       periodFlag
	columns      []string
	to           outputFlags
}

func newChangesCommand(p *program) *cobra.Command {
	var o changesOptions
	cmd := &cobra.Command{
		Use:   "changes TABLE (--since TIME | --during PERIOD)",
		Short: "List what was added, changed, deleted or merged in a table",
		Long: `List what syncs saw change in a table, oldest first: one row for each changed
value, and one for each row that was added, deleted or merged.`,
		Example: `  tapdeck changes marketo_leads --since 7d
  tapdeck changes marketo_leads --since 2026-12-01 --until 2026-12-31 --column lead_status --output moves.xlsx`,
		Args:              oneArgument("a table, as in `tapdeck changes marketo_leads --since 7d`"),
		ValidArgsFunction: p.completeStreams,
		RunE:              func(cmd *cobra.Command, args []string) error { return runChanges(cmd.Context(), p, o, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.since, "since", "", "from this `time`: the start of a day, a time, or an age such as 7d")
	flags.StringVar(&o.until, "until", "", "through this `time`; a day counts whole (default: the last sync)")
	flags.StringArrayVar(&o.columns, "column", nil, "list only the changed values of this `column`; repeat it for each")
	o.during.addFlag(cmd)
	o.to.addFlags(cmd)
	return cmd
}

func runChanges(ctx context.Context, p *program, o changesOptions, table string) (err error) {
	changes := query.Changes{Table: table, Columns: o.columns}
	if changes.After, changes.Through, err = o.bounds(p); err != nil {
		return err
	}
	database, err := p.databasePath()
	if err != nil {
		return err
	}
	sql, begins, err := changes.SQL(database)
	if err != nil {
		return fileError(err)
	}
	if changes.After.Before(begins) {
		earliest := begins.Format(time.RFC3339)
		if !changes.Through.IsZero() && changes.Through.Before(begins) {
			return usagef("the period ends before the history of %s begins; the earliest time is %s", table, earliest)
		}
		p.log.Warn("the history of " + table + " begins at " + earliest + ", so these are the changes since then")
	}
	return writeResult(ctx, p, query.Request{SQL: sql}, "", o.to, unshaped)
}

// bounds are the moment after which changes count, and the last at which they do, if there is one.
func (o changesOptions) bounds(p *program) (after, through time.Time, err error) {
	if o.during.given && o.since+o.until != "" {
		return after, through, errDuringAndDates
	} else if o.during.given {
		now, err := localNow(p)
		if err != nil {
			return after, through, err
		}
		during, err := o.during.read(now)
		if during.To.Before(now.Truncate(time.Second)) {
			through = during.To.Add(-time.Millisecond)
		}
		return during.From.Add(-time.Millisecond), through, err
	}
	if o.since == "" {
		return after, through, usagef("say from when to list changes, as in --since 7d or --during last-week")
	}
	after, err = readMoment(p, "--since", o.since, parse.After)
	if err != nil || o.until == "" {
		return after, through, err
	}
	through, err = readMoment(p, "--until", o.until, parse.Through)
	if err == nil && through.Before(after) {
		err = usagef("--until is before --since; swap them")
	}
	return after, through, err
}

// readMoment reads a flag's time in the zone of the file's days.
func readMoment(p *program, flag, text string, read func(string, time.Time) (time.Time, error)) (time.Time, error) {
	now, err := localNow(p)
	if err != nil {
		return now, err
	}
	t, err := read(text, now)
	if err != nil {
		return t, usagef("%s: %v", flag, err)
	}
	// The zero time would stand for none.
	if t.IsZero() {
		t = t.Add(time.Millisecond)
	}
	return t, nil
}
