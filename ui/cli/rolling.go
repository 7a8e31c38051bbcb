package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
	"tapdeck/storage/rolling"
)

type rollingOptions struct {
	sql                         sqlFlags
	to                          outputFlags
	window                      int
	trailing, every, period, by string
	figures                     []string
	given                       func(flag string) bool
}

func (o *rollingOptions) addFlags(cmd *cobra.Command) {
	o.sql.addFlags(cmd)
	o.to.addFlags(cmd)
	flags := cmd.Flags()
	o.given = flags.Changed
	flags.IntVar(&o.window, "window", 0, "`number` of rows in a window")
	_ = flags.SetAnnotation("window", forTime, []string{"it counts rows, so for a window of time use --trailing 7d, or --every and --period, as in --every 1d --period 7d"})
	flags.StringVar(&o.trailing, "trailing", "", "`time` that each row looks back on, such as 7d or 1mo")
	flags.StringVar(&o.every, "every", "", "`time` from one window's start to the next, such as 1h")
	flags.StringVar(&o.period, "period", "", "`time` that a window lasts, such as 5d")
	flags.StringVar(&o.by, "by", "", "`column` whose values each have windows of their own")
	flags.StringSliceVar(&o.figures, "agg", nil, "`figures` to find, among "+strings.Join(rolling.FigureNames, ",")+" (default min,max)")
	offer(cmd, "agg", rolling.FigureNames...)
}

func newRollingCommand(p *program) *cobra.Command {
	var o rollingOptions
	cmd := &cobra.Command{
		Use:   "rolling SQL (--window N | --trailing D | --every D --period D)",
		Short: "Find the rolling min, max, sum or mean of a query's last column",
		Long: `Find the rolling min, max, sum or mean of a query's last column. Nulls are skipped.

With --window, each row gains the figures of the last N rows. Otherwise the first column
is the time, in order. With --trailing, each row gains those of the time up to its own.
With --every and --period, there is one row for each window of time. Days and months
are those of the config's timezone.`,
		Example: `  tapdeck rolling "SELECT at, stream, duration_ms FROM _requests ORDER BY 1" --trailing 1h --by stream --agg mean,max`,
		Args:    oneQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRolling(cmd.Context(), p, o, args)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runRolling(ctx context.Context, p *program, o rollingOptions, args []string) error {
	request, err := o.sql.request(ctx, p, args)
	if err != nil {
		return err
	}
	shape, err := o.shape()
	if err != nil {
		return err
	}
	return writeResult(ctx, p, request, o.sql.file, o.to, shape)
}

func (o *rollingOptions) shape() (shaper, error) {
	figures, err := rolling.ParseFigures(o.figures)
	options := rolling.Options{Figures: figures, By: o.by}
	byRows, trailing, stepped := o.given("window"), o.given("trailing"), o.every != "" || o.period != ""
	switch {
	case byRows == (trailing || stepped) || (trailing && stepped) || (o.every == "") != (o.period == ""):
		return nil, usagef("give either --window, or --trailing, or both --every and --period")
	case err != nil:
		return nil, usagef("--agg %v", err)
	case o.given("agg") && len(figures) == 0:
		return nil, usagef("--agg is empty; name some of %s", strings.Join(rolling.FigureNames, ","))
	case o.given("by") && o.by == "":
		return nil, usagef("--by is empty; name a column of the result")
	case byRows && (o.window < 1 || o.window > rolling.MaxWindow):
		return nil, usagef("--window is from 1 to %d rows", rolling.MaxWindow)
	case byRows:
		return func(rows *query.Result) query.Rows { return rolling.OverRows(rows, o.window, options) }, nil
	case trailing:
		length, err := lengthOf("--trailing", o.trailing)
		options.IfDays = notMinutes("--trailing", o.trailing)
		return func(rows *query.Result) query.Rows {
			options.Zone = rows.Zone()
			return rolling.Trailing(rows, length, options)
		}, err
	default:
		every, everyErr := lengthOf("--every", o.every)
		period, periodErr := lengthOf("--period", o.period)
		options.IfDays = cmp.Or(notMinutes("--every", o.every), notMinutes("--period", o.period))
		return func(rows *query.Result) query.Rows {
			options.Zone = rows.Zone()
			return rolling.OverTime(rows, every, period, options)
		}, cmp.Or(everyErr, periodErr, checkMonths(every, period))
	}
}

func lengthOf(flag, text string) (parse.Span, error) {
	span, err := parse.ReadSpan(text)
	if err != nil {
		return span, usagef("%s %v", flag, err)
	}
	if span.Nominal() <= 0 || span.Length%time.Millisecond != 0 {
		return span, usagef("%s must be whole milliseconds, and more than none", flag)
	}
	return span, nil
}

func notMinutes(flag, text string) error {
	if err := parse.NotMinutes(text); err != nil {
		return fmt.Errorf("the first column has days, and %s %w", flag, err)
	}
	return nil
}

func checkMonths(every, period parse.Span) error {
	switch {
	case every.Months > 0 && every.Length > 0:
		return usagef("--every cannot mix months with other units; give one of them")
	case period.Months > 0 && !rolling.OnCalendar(every):
		return usagef("a --period of months needs an --every of whole days or months, such as 1d or 1mo")
	default:
		return nil
	}
}
