package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/clock"
	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

// wizard leads a user through set-up's forms, on a first run or to add a source.
type wizard struct {
	out   io.Writer
	clock clock.Clock
	// path and zone are the config's. taken is nil if that is yet to be written.
	path  string
	zone  *time.Location
	taken *takenNames
	// variables were not set, and stand in the environment while the forms last.
	variables []typedSecret
}

// askForConfig returns the text of a new config with the chosen sources.
func (w *wizard) askForConfig(ctx context.Context, chosen []asker) (text string, err error) {
	defer w.forgetVariables()
	if w.zone, err = askForZone(ctx); err != nil {
		return "", err
	}
	entries, notes, err := w.askForEntries(ctx, chosen)
	for _, note := range notes {
		_, _ = fmt.Fprintln(w.out, note)
	}
	return configOf(w.zone, entries...), err
}

// askForEntries ends by keeping the secrets, so that leaving any form leaves nothing behind. notes say where they went.
func (w *wizard) askForEntries(ctx context.Context, chosen []asker) (entries []entry, notes []string, err error) {
	for _, ask := range chosen {
		e, err := ask(w, ctx)
		if err != nil {
			return nil, nil, err
		}
		e.adopt(w.variables)
		entries = append(entries, e)
	}
	w.forgetVariables()
	notes, err = w.askWhereToKeep(ctx, entries)
	return entries, notes, err
}

// parse returns the config as it would be with the entry, narrowed to that source.
func (w *wizard) parse(e entry) (cfg *config.Config, err error) {
	if w.taken == nil {
		cfg, err = config.Parse([]byte(configOf(w.zone, e)), filepath.Dir(w.path), connectors)
	} else {
		cfg, err = config.LoadWith(w.path, e.yaml(), connectors)
	}
	if err != nil {
		return nil, err
	}
	cfg.Sources = cfg.Sources[len(cfg.Sources)-1:]
	if w.taken != nil {
		if err := w.taken.checkAccount(cfg.Sources[0]); err != nil {
			return nil, err
		}
	}
	return cfg, nil
}

// askForVendor returns a source's entry once it works and its cost is accepted, or once the user wants it anyway.
func (w *wizard) askForVendor(ctx context.Context, connector sources.Connector) (_ entry, err error) {
	d := newDraft(connector)
	d.zone = w.zone
	if d.name, err = w.askForName(ctx, d.name); err != nil {
		return entry{}, err
	}
	for {
		if err := runForm(ctx, d.groups()...); err != nil {
			return entry{}, err
		}
		if err := w.askForVariables(ctx, d.answers...); err != nil {
			return entry{}, err
		}
		e := d.entry()
		cfg, failure := w.parse(e)
		if failure != nil {
			w.showFailure(failure)
		} else if err := w.wait(ctx, "Testing "+d.name, func(ctx context.Context, out io.Writer, log *slog.Logger) {
			failure = checker{out: out, log: log, clock: w.clock}.writeText(ctx, cfg)
		}); err != nil {
			return entry{}, err
		}
		var accepted bool
		if failure == nil {
			accepted, err = w.acceptCost(ctx, cfg)
		} else {
			accepted, err = w.acceptFailure(ctx, cfg != nil)
		}
		if accepted || err != nil {
			return e, err
		}
	}
}

func (w *wizard) showFailure(err error) { writeBeside(w.out, "FAILED: ", secret.Scrub(err.Error())) }

// acceptFailure offers to save what did not work. A config that is in use takes only what is valid.
func (w *wizard) acceptFailure(ctx context.Context, valid bool) (bool, error) {
	if !valid && w.taken != nil {
		return false, nil
	}
	again := true
	question := huh.NewConfirm().Title("That did not work.").Affirmative("Change my answers").Negative("Save them anyway").Value(&again)
	err := runForm(ctx, huh.NewGroup(question))
	return !again, err
}

func (w *wizard) acceptCost(ctx context.Context, cfg *config.Config) (bool, error) {
	var cost string
	err := w.wait(ctx, "Estimating the cost of the first sync", func(ctx context.Context, out io.Writer, _ *slog.Logger) {
		_, _ = fmt.Fprintln(out)
		cost = w.estimateFirstSync(ctx, out, cfg)
	})
	if source := cheapestToSample(cfg.Sources[0]); err == nil && len(source.Settings.Streams) > 0 {
		_, err = w.showSample(ctx, source)
	}
	if err != nil {
		return false, err
	}
	return askToGoOn(ctx, "The first sync: "+cost+".", "A later start date or fewer streams cost less.")
}

// cheapestToSample narrows a vendor to a few plain lists, as its other streams may spend an export quota.
func cheapestToSample(source config.Source) config.Source {
	const most = 4
	all := source.Open(sources.Env{}).Streams
	selected, _ := sources.Select(all, source.Settings.Streams)
	source.Settings.Streams = nil
	for _, stream := range slices.Concat(selected, all) {
		if cmp.Or(stream.Kind, sources.Snapshot) == sources.Snapshot && stream.Entity && stream.Discover == nil && stream.Abandon == nil &&
			len(source.Settings.Streams) < most && !slices.Contains(source.Settings.Streams, stream.Name) {
			source.Settings.Streams = append(source.Settings.Streams, stream.Name)
		}
	}
	return source
}

// showSample reports whether the source could be read.
func (w *wizard) showSample(ctx context.Context, source config.Source) (works bool, err error) {
	const usualWidth = 80
	var rows *sample
	var failure error
	err = w.wait(ctx, "Reading some rows", func(ctx context.Context, _ io.Writer, log *slog.Logger) {
		rows, failure = takeSample(ctx, source, w.clock, log)
	})
	switch {
	case err != nil:
		return false, err
	case failure != nil:
		w.showFailure(failure)
	default:
		_, _ = fmt.Fprintln(w.out, rows.draw(cmp.Or(widthOf(w.out), usualWidth)))
	}
	return failure == nil, nil
}

// acceptRows shows an entry's first rows, unless it is unfinished, and asks whether to save it.
func (w *wizard) acceptRows(ctx context.Context, e entry, unfinished error) (bool, error) {
	cfg, err := w.parse(e)
	if err != nil && unfinished == nil {
		w.showFailure(err)
	}
	if err != nil || unfinished != nil {
		return w.acceptFailure(ctx, err == nil)
	}
	if works, err := w.showSample(ctx, cfg.Sources[0]); err != nil {
		return false, err
	} else if !works {
		return w.acceptFailure(ctx, true)
	}
	if w.taken == nil {
		return askToGoOn(ctx, "Save this as your config and start to sync?", "")
	}
	return askToGoOn(ctx, fmt.Sprintf("Add %s to %s and start to sync?", e.name, show.Clean(filepath.Base(w.path))), "")
}

func askToGoOn(ctx context.Context, title, help string) (bool, error) {
	yes := true
	err := runForm(ctx, huh.NewGroup(huh.NewConfirm().Title(title).Description(help).Affirmative("Go on").Negative("Change my answers").Value(&yes)))
	return yes, err
}

// estimateFirstSync lists what each stream would cost a new file, and returns the total.
func (w *wizard) estimateFirstSync(ctx context.Context, out io.Writer, cfg *config.Config) string {
	const patience = 90 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the source took too long to say"))
	defer cancel()
	estimates, now := sync.EstimateAll(ctx, storage.Saved{}, engineSources(cfg), sync.Options{Clock: w.clock}), w.clock.Now().In(cfg.Timezone)
	for _, e := range estimates {
		e.Ends, e.Resets = (time.Time{}), 0
		if e.Err != nil {
			e.Err = cmp.Or(context.Cause(ctx), e.Err)
		}
		_, _ = fmt.Fprintln(out, show.Clean("  "+e.Stream+": "+wording.Estimate(e, now)))
	}
	_, _ = fmt.Fprintln(out)
	return wording.Estimate(sync.Total(estimates), now)
}
