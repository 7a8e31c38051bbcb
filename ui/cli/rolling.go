package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
	"tapdeck/storage/rolling"
)

// rollingFlags say which windows to take, and what to find in them.
type rollingFlags struct {
	window                      int
	trailing, every, period, by string
	figures                     []string
}

func (p *program) rollingCommand() *cobra.Command {
	var to output
	var asked rollingFlags
	cmd := &cobra.Command{
		Use:   "rolling SQL (--window N | --trailing D | --every D --period D)",
		Short: "Find the rolling min, max, sum or mean of a query's last column",
		Long: `Find the rolling min, max, sum or mean of a query's last column. Nulls are skipped.

With --window, each row gains the figures of the last N rows. Otherwise the first column
is the time, in order. With --trailing, each row gains those of the time up to its own.
With --every and --period, there is one row for each window of time. Days and months
are those of the config's timezone.`,
		Example: `  tapdeck rolling "SELECT at, stream, duration_ms FROM _requests ORDER BY 1" --trailing 1h --by stream --agg mean,max`,
		RunE: func(cmd *cobra.Command, args []string) error {
			shape, err := asked.shape(cmd.Flags().Changed)
			if err != nil {
				return err
			}
			return p.answer(cmd.Context(), args[0], to, shape)
		},
	}
	to.addFlags(cmd)
	flags := cmd.Flags()
	flags.IntVar(&asked.window, "window", 0, "`number` of rows in a window")
	_ = flags.SetAnnotation("window", forTime, []string{"it counts rows, so for a window of time use --trailing 7d, or --every and --period, as in --every 1d --period 7d"})
	flags.StringVar(&asked.trailing, "trailing", "", "`time` that each row looks back on, such as 7d or 1mo")
	flags.StringVar(&asked.every, "every", "", "`time` from one window's start to the next, such as 1h")
	flags.StringVar(&asked.period, "period", "", "`time` that a window lasts, such as 5d")
	flags.StringVar(&asked.by, "by", "", "`column` whose values each have windows of their own")
	flags.StringSliceVar(&asked.figures, "agg", nil, "`figures` to find, among "+strings.Join(rolling.FigureNames, ",")+" (default min,max)")
	offer(cmd, "agg", rolling.FigureNames...)
	return p.takingSQL(cmd)
}

func (f rollingFlags) shape(given func(flag string) bool) (func(query.Rows) query.Rows, error) {
	figures, err := rolling.ParseFigures(f.figures)
	options := rolling.Options{Figures: figures, By: f.by}
	byRows, trailing, stepped := given("window"), given("trailing"), f.every != "" || f.period != ""
	switch {
	case byRows == (trailing || stepped) || (trailing && stepped) || (f.every == "") != (f.period == ""):
		return nil, usagef("give either --window, or --trailing, or both --every and --period")
	case err != nil:
		return nil, usagef("--agg %v", err)
	case given("agg") && len(figures) == 0:
		return nil, usagef("--agg is empty; name some of %s", strings.Join(rolling.FigureNames, ","))
	case given("by") && f.by == "":
		return nil, usagef("--by is empty; name a column of the result")
	case byRows && (f.window < 1 || f.window > rolling.MaxWindow):
		return nil, usagef("--window is from 1 to %d rows", rolling.MaxWindow)
	case byRows:
		return func(rows query.Rows) query.Rows { return rolling.OverRows(rows, f.window, options) }, nil
	case trailing:
		length, err := lengthOf("--trailing", f.trailing)
		options.IfDays = notMinutes("--trailing", f.trailing)
		return func(rows query.Rows) query.Rows { return rolling.Trailing(rows, length, inZoneOf(rows, options)) }, err
	default:
		every, everyErr := lengthOf("--every", f.every)
		period, periodErr := lengthOf("--period", f.period)
		options.IfDays = cmp.Or(notMinutes("--every", f.every), notMinutes("--period", f.period))
		return func(rows query.Rows) query.Rows {
			return rolling.OverTime(rows, every, period, inZoneOf(rows, options))
		}, cmp.Or(everyErr, periodErr, checkMonths(every, period))
	}
}

func inZoneOf(rows query.Rows, options rolling.Options) rolling.Options {
	if result, ok := rows.(*query.Result); ok {
		options.Zone = result.Zone()
	}
	return options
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
