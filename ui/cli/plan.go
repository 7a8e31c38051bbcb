package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/logs"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/advice"
)

func (p *program) planCommand() *cobra.Command {
	var streams []string
	var asJSON, restart bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Say what a sync would fetch and cost, and when it would end",
		Long: `Say what a sync would fetch and cost, and when it would end.

It makes a few calls for each stream, but starts no export and writes nothing,
and it works beside a running sync. A size comes from earlier exports or from
a cheap count. Without either it is unknown, and the figures say "at least".`,
		Example: "  tapdeck plan\n  tapdeck plan --stream marketo_activities --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := p.loadStreams(streams, &sync.Options{})
			if err != nil {
				return err
			}
			return p.printPrice(cmd.Context(), cfg, sync.Options{RestartBackfill: restart}, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&streams, "stream", nil, "price only this `stream`, selected or not; repeat it or use a glob for more")
	flags.BoolVar(&restart, "restart-backfill", false, "price reading everything again")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	return cmd
}

func (p *program) printPrice(ctx context.Context, cfg *config.Config, options sync.Options, asJSON bool) error {
	quotes, err := p.quotes(ctx, cfg, options)
	if err != nil {
		return err
	}
	if asJSON {
		return cmp.Or(writePlanJSON(p.Out, quotes), unpriced(quotes))
	}
	return cmp.Or(writePlan(p.Out, quotes, p.Clock.Now().In(cfg.Timezone)), unpriced(quotes))
}

// quotes only reads the file, and takes one that is not there yet for empty.
func (p *program) quotes(ctx context.Context, cfg *config.Config, options sync.Options) ([]sync.Estimate, error) {
	saved, err := storedFor(cfg)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fileError(err)
	}
	options.Clock, options.Log = p.Clock, slog.New(logs.NewText(p.Err, slog.LevelWarn))
	return sync.EstimateAll(ctx, saved, engineSources(cfg), options), ctx.Err()
}

// storedFor leaves out what a sync would forget because the host has changed, and refuses what it would refuse.
func storedFor(cfg *config.Config) (storage.Saved, error) {
	saved, err := storage.Inspect(cfg.Database)
	for i := 0; err == nil && i < len(cfg.Sources); i++ {
		var moved bool
		source := cfg.Sources[i]
		moved, err = storage.Moved(cfg.Database, source.Name, source.Open(sources.Env{}).Host)
		if moved {
			delete(saved.Memory, source.Name)
			maps.DeleteFunc(saved.Bookmarks, func(_ string, b storage.Bookmark) bool { return b.Source == source.Name })
		}
	}
	return saved, err
}

func unpriced(quotes []sync.Estimate) error {
	var failed []sync.Estimate
	for _, q := range quotes {
		if q.Err != nil {
			failed = append(failed, q)
		}
	}
	if failed == nil {
		return nil
	}
	return fmt.Errorf("%s could not be priced; %s: %w", show.Plural(int64(len(failed)), "stream"), failed[0].Stream, failed[0].Err)
}

func writePlan(out io.Writer, quotes []sync.Estimate, now time.Time) error {
	text := listing{zone: now.Location()}
	for _, q := range quotes {
		text.heading(q.Stream + ": " + advice.Estimate(q, now))
		text.ranges("fetch", q.Ranges, "")
		text.ranges("count", q.Checked, "")
	}
	total := sync.Total(quotes)
	text.heading("")
	text.heading("In all: " + advice.Estimate(total, now) + ".")
	if total.Exports > 0 && total.Bytes == nil {
		text.heading("A first export will show the unknown sizes. A large stream takes more exports, and may take days.")
	}
	if total.Resets > 0 {
		text.heading("`tapdeck sync --wait` sleeps through the resets; so does the app.")
	}
	return text.writeTo(out)
}

// priceReport is a stream, or the total, in `plan --json`. Its keys are public, and null means unknown.
type priceReport struct {
	Stream    string       `json:"stream,omitempty"`
	Source    string       `json:"source,omitempty"`
	Kind      sources.Kind `json:"kind,omitempty"`
	Exports   *int         `json:"exports"`
	Calls     *int         `json:"calls"`
	Bytes     *int64       `json:"bytes"`
	Megabytes *float64     `json:"megabytes"`
	Rows      *int64       `json:"rows"`
	Ranges    span.Ranges  `json:"ranges"`
	Counted   span.Ranges  `json:"counted"`
	EndsAt    *time.Time   `json:"ends_at"`
	Resets    int          `json:"quota_resets"`
	// AtLeast names the keys whose values are only floors.
	AtLeast []string `json:"at_least"`
	Error   string   `json:"error,omitempty"`
}

func reportOfPrice(q sync.Estimate) priceReport {
	r := priceReport{
		Stream: q.Stream, Source: q.Source, Kind: q.Kind, Bytes: q.Bytes, Rows: q.Rows,
		Ranges: orEmpty(q.Ranges), Counted: orEmpty(q.Checked), Resets: q.Resets, AtLeast: []string{},
	}
	if q.Err != nil {
		r.Error = q.Err.Error()
		return r
	}
	r.Exports = &q.Exports
	if !q.Opaque {
		r.Calls = &q.Calls
	}
	if !q.Ends.IsZero() {
		r.EndsAt = new(q.Ends.UTC().Round(time.Second))
	}
	if q.Bytes != nil {
		r.Megabytes = new(float64(*q.Bytes) / 1e6)
	}
	if q.MoreExports {
		r.AtLeast = append(r.AtLeast, "exports")
	}
	if q.MoreExports && q.Bytes != nil {
		r.AtLeast = append(r.AtLeast, "bytes", "megabytes")
	}
	if q.MoreCalls {
		r.AtLeast = append(r.AtLeast, "calls")
	}
	if q.MoreCalls || (q.Exports > 0 && q.Bytes == nil) {
		r.AtLeast = append(r.AtLeast, "ends_at")
	}
	return r
}

func writePlanJSON(out io.Writer, quotes []sync.Estimate) error {
	report := struct {
		Streams []priceReport `json:"streams"`
		Total   priceReport   `json:"total"`
	}{Streams: []priceReport{}, Total: reportOfPrice(sync.Total(quotes))}
	for _, q := range quotes {
		report.Streams = append(report.Streams, reportOfPrice(q))
	}
	return writeJSON(out, report)
}
