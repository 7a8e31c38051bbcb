package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

// wizard leads a new user through set-up's forms.
type wizard struct {
	out   io.Writer
	log   *slog.Logger
	clock clock.Clock
}

// askForConfig returns the text of a config for the chosen types of source.
func (w wizard) askForConfig(ctx context.Context, chosen []sources.Connector) (string, error) {
	zone, err := askForZone(ctx)
	if err != nil {
		return "", err
	}
	entries := make([]entry, len(chosen))
	for i, connector := range chosen {
		if entries[i], err = w.askUntilAccepted(ctx, connector, zone); err != nil {
			return "", err
		}
	}
	if err := w.askWhereToKeep(ctx, entries); err != nil {
		return "", err
	}
	text := zoneLine(zone) + "\nsources:\n"
	for _, e := range entries {
		text += e.yaml()
	}
	return text, nil
}

// askUntilAccepted returns a source's part of the config once it works and its cost is accepted, or once the user wants it anyway.
func (w wizard) askUntilAccepted(ctx context.Context, connector sources.Connector, zone *time.Location) (entry, error) {
	if connector.Type == rest.Connector.Type {
		return w.askForAPI(ctx)
	}
	d := newDraft(connector)
	d.zone = zone
	for {
		if err := runForm(ctx, d.groups()...); err != nil {
			return entry{}, err
		}
		cfg, err := d.parse()
		if err == nil {
			_, _ = fmt.Fprint(w.out, "Testing ")
			err = checker(w).writeText(ctx, cfg)
		}
		if err == nil {
			if accepted, err := w.acceptCost(ctx, cfg); accepted || err != nil {
				return d.entry(), err
			}
			continue
		}
		again := true
		question := huh.NewConfirm().Title("That did not work.").Affirmative("Change my answers").Negative("Save them anyway").Value(&again)
		if err := runForm(ctx, huh.NewGroup(question)); err != nil || !again {
			return d.entry(), err
		}
	}
}

func (w wizard) acceptCost(ctx context.Context, cfg *config.Config) (bool, error) {
	accepted := true
	question := huh.NewConfirm().Title("The first sync: " + w.estimateFirstSync(ctx, cfg) + ".").Description("A later start date or fewer streams cost less.").
		Affirmative("Go on").Negative("Change my answers").Value(&accepted)
	err := runForm(ctx, huh.NewGroup(question))
	return accepted, err
}

// estimateFirstSync lists what each stream would cost a new file, and returns the total.
func (w wizard) estimateFirstSync(ctx context.Context, cfg *config.Config) string {
	const patience = 90 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the source took too long to say"))
	defer cancel()
	_, _ = fmt.Fprintln(w.out, "\nEstimating the cost of the first sync…")
	estimates, now := sync.EstimateAll(ctx, storage.Saved{}, engineSources(cfg), sync.Options{Clock: w.clock}), w.clock.Now().In(cfg.Timezone)
	for _, e := range estimates {
		e.Ends, e.Resets = (time.Time{}), 0
		if e.Err != nil {
			e.Err = cmp.Or(context.Cause(ctx), e.Err)
		}
		_, _ = fmt.Fprintln(w.out, show.Clean("  "+e.Stream+": "+wording.Estimate(e, now)))
	}
	_, _ = fmt.Fprintln(w.out)
	return wording.Estimate(sync.Total(estimates), now)
}

// askForAPI returns a source's part of the config once a probe has finished it and the user accepts it.
func (w wizard) askForAPI(ctx context.Context) (entry, error) {
	var address, header string
	target := func(header string) (*rest.Target, error) {
		return rest.NewTarget(address, slices.DeleteFunc([]string{strings.TrimSpace(header)}, func(text string) bool { return text == "" }))
	}
	for {
		err := runForm(ctx, huh.NewGroup(
			huh.NewInput().Title("Address of a list").Description("Such as https://git.example.com/api/v1/repos/acme/site/issues").Value(&address).
				Validate(func(string) error { _, err := target(""); return err }),
			huh.NewInput().Title("Header to sign in with, if any").Description("Such as Authorization: Bearer TOKEN; the token can be ${NAME} of an\nenvironment variable").
				EchoMode(huh.EchoModePassword).Value(&header).Validate(func(answer string) error { _, err := target(answer); return err }),
		).Title("Any JSON API"))
		if err != nil {
			return entry{}, err
		}
		_, _ = fmt.Fprintln(w.out, "Probing…")
		var draft rest.Draft
		probed, err := target(header)
		if err == nil {
			draft, err = rest.Probe(ctx, probed, w.log, w.clock)
		}
		if err != nil {
			_ = showFindings(w.out, []sources.Finding{{Subject: "probe", Err: err}})
			continue
		}
		unfinished := showFindings(w.out, draft.Findings)
		save := unfinished == nil
		question := huh.NewConfirm().Title("Save this as your config and start to sync?").Affirmative("Go on").Negative("Change my answers").Value(&save)
		if unfinished != nil {
			question.Title("The config would be unfinished.").Affirmative("Save it to edit")
		}
		if err := runForm(ctx, huh.NewGroup(question)); err != nil || save {
			return probedEntry(draft), err
		}
	}
}
