package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/sources/config"
	"tapdeck/ui/internal/demo"
)

type simOptions struct {
	account                demo.Account
	marketoRate, pendoRate string
	exportMB               float64
}

func (o *simOptions) addFlags(cmd *cobra.Command) {
	flags, a, m := cmd.Flags(), &o.account, &o.account.Marketo
	flags.IntVar(&a.MarketoPort, "marketo-port", 0, "`port` for Marketo (default: any free one)")
	flags.IntVar(&a.PendoPort, "pendo-port", 0, "`port` for Pendo (default: any free one)")
	flags.IntVar(&a.Days, "days", 90, "`days` of data")
	flags.IntVar(&a.RowsPerDay, "rows-per-day", 400, "`number` of activities and of guide events a day")
	flags.BoolVar(&a.Awkward, "awkward", false, "add the values that break careless clients")
	flags.StringVar(&o.marketoRate, "rate-limit", "100/20s", "Marketo's `rate` limit")
	flags.IntVar(&m.Concurrency, "concurrency", 10, "Marketo's limit on `calls` at once")
	flags.IntVar(&m.DailyCalls, "daily-calls", 50_000, "Marketo's limit on `calls` a day")
	flags.Float64Var(&o.exportMB, "daily-export-mb", 500, "Marketo's limit on exported `MB` a day")
	flags.IntVar(&m.Neighbour.Calls, "neighbour", 0, "`calls` that another Marketo integration makes in each rate window")
	flags.DurationVar(&m.JobTime, "job-time", 2*time.Second, "`time` that an export takes")
	flags.BoolVar(&m.NoUpdatedAt, "no-updated-at", false, "refuse Marketo's updatedAt filter")
	flags.StringVar(&o.pendoRate, "pendo-rate-limit", "100/1s", "Pendo's `rate` limit")
	flags.DurationVar(&a.Pendo.MaxSpan, "pendo-max-span", 720*time.Hour, "`time` past which a Pendo query times out")
	flags.DurationVar(&m.Latency, "latency", 50*time.Millisecond, "`time` before each answer")
	flags.Float64Var(&m.FaultRate, "fault-rate", 0, "`share` of calls, from 0 to 1, that meet a passing fault")
	flags.Uint64Var(&m.Seed, "seed", 0, "`number` that picks the faults")
}

func newSimCommand(p *program) *cobra.Command {
	var o simOptions
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Serve the simulators on loopback, and print a config for them",
		Long: `Serve the Marketo and Pendo simulators on loopback until interrupted, and print a config for them:

  tapdeck sim --rate-limit 20/5s --neighbour 15 > sim.yaml
  tapdeck --config sim.yaml      # in another terminal`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runSim(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runSim(ctx context.Context, p *program, o simOptions) error {
	marketo, err := config.ParseRate(o.marketoRate)
	if err != nil {
		return usagef("--rate-limit %v", err)
	}
	pendo, err := config.ParseRate(o.pendoRate)
	if err != nil {
		return usagef("--pendo-rate-limit %v", err)
	}
	a := o.account
	a.Marketo.RateLimit, a.Marketo.RateWindow, a.Pendo.RateLimit, a.Pendo.RateWindow = marketo.Calls, marketo.Per, pendo.Calls, pendo.Per
	a.Marketo.DailyBytes = int64(o.exportMB * 1e6)
	a.Now, a.Marketo.Clock, a.Pendo.Clock = p.Clock.Now(), p.Clock, p.Clock
	a.Pendo.Latency, a.Pendo.FaultRate, a.Pendo.Seed = a.Marketo.Latency, a.Marketo.FaultRate, a.Marketo.Seed
	servers, err := demo.Serve(a)
	if err != nil {
		return usageError{err}
	}
	defer servers.Close()
	if _, err := fmt.Fprint(p.Out, servers.Config); err != nil {
		return err
	}
	p.log.Info("serving the simulators; ctrl+c stops them")
	<-ctx.Done()
	return nil
}
