package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage"
	"tapdeck/ui/internal/rolling"
)

func (p *program) rollingCommand() *cobra.Command {
	var to output
	var window int
	var every, period string
	cmd := &cobra.Command{
		Use:   "rolling SQL (--window N | --every D --period D)",
		Short: "Find the rolling min and max of a query's last column",
		Long: `Find the rolling min and max of a query's last column. Nulls are skipped.

With --window, each row gains those of the last N rows. With --every and --period, the
first column is the time, in order, and there is one row for each window of time.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch byRows := cmd.Flags().Changed("window"); {
			case byRows == (every != "" || period != "") || (every == "") != (period == ""):
				return usagef("give either --window, or both --every and --period")
			case byRows && (window < 1 || window > rolling.MaxWindow):
				return usagef("--window is from 1 to %d rows", rolling.MaxWindow)
			case byRows:
				return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rolling.OverRows(rows, window) })
			}
			step, everyErr := lengthOf("--every", every)
			length, periodErr := lengthOf("--period", period)
			if err := cmp.Or(everyErr, periodErr); err != nil {
				return err
			}
			return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rolling.OverTime(rows, step, length) })
		},
	}
	to.addFlags(cmd)
	cmd.Flags().IntVar(&window, "window", 0, "`number` of rows in a window")
	_ = cmd.Flags().SetAnnotation("window", forTime, []string{"it counts rows, so for a window of time use --every and --period, as in --every 1d --period 7d"})
	cmd.Flags().StringVar(&every, "every", "", "`time` from one window's start to the next, such as 1h")
	cmd.Flags().StringVar(&period, "period", "", "`time` that a window lasts, such as 5d")
	return cmd
}

func lengthOf(flag, text string) (time.Duration, error) {
	length, err := parse.Duration(text)
	if err != nil {
		return 0, usagef("%s %v", flag, err)
	}
	if length <= 0 || length%time.Millisecond != 0 {
		return 0, usagef("%s must be whole milliseconds, and more than none", flag)
	}
	return length, nil
}
