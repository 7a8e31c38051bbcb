package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/charmbracelet/huh"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/advice"
)

func (p *program) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a config: by asking on a terminal, or else as an example to edit",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(p.configFlag, config.FileName)
			if _, err := os.Lstat(path); err == nil {
				return usagef("%s already exists and is left as it is; edit it, or name a new file with --config", path)
			}
			if p.onTerminal() {
				return p.setUp(cmd.Context(), path)
			}
			zone := systemZone()
			if err := writeNew(path, bytes.Replace(p.ExampleConfig, []byte("# "+zoneLine(time.UTC)), []byte(zoneLine(zone)), 1)); err != nil {
				return err
			}
			_, err := fmt.Fprintf(p.Out, "Wrote %s, with this computer's time zone, %s. Fill in your sources, then run `tapdeck check`.\n", path, zone)
			return err
		},
	}
}

// writeNew never overwrites, and keeps the secrets from other users.
func writeNew(path string, content []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	}
	if err == nil {
		_, err = file.Write(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return usagef("cannot write the config: %v", err)
	}
	return nil
}

// setUp takes a new user from nothing to a first sync.
func (p *program) setUp(ctx context.Context, path string) error {
	chosen, err := askForSources(ctx)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return p.runDemo(ctx)
	}
	zone, err := askForZone(ctx)
	if err != nil {
		return err
	}
	entries := make([]entry, len(chosen))
	for i, connector := range chosen {
		if entries[i], err = p.askUntilAccepted(ctx, connector, zone); err != nil {
			return err
		}
	}
	if err := p.askWhereToKeep(ctx, entries); err != nil {
		return err
	}
	text := zoneLine(zone) + "\nsources:\n"
	for _, e := range entries {
		text += e.yaml()
	}
	if err := writeNew(path, []byte(text)); err != nil {
		return err
	}
	readers := "only you"
	if runtime.GOOS == "windows" {
		readers = "anybody with access to its folder"
	}
	_, _ = fmt.Fprintf(p.Out, "Wrote %s, which %s can read.\n", path, readers)
	p.configFlag = path
	return p.runApp(ctx)
}

func (p *program) acceptPrice(ctx context.Context, cfg *config.Config) (bool, error) {
	accepted := true
	question := huh.NewConfirm().Title("The first sync: " + p.firstPrice(ctx, cfg) + ".").Description("A later start date or fewer streams cost less.").
		Affirmative("Go on").Negative("Change my answers").Value(&accepted)
	err := runForm(ctx, huh.NewGroup(question))
	return accepted, err
}

// firstPrice lists what each stream would cost a new file, and returns the total.
func (p *program) firstPrice(ctx context.Context, cfg *config.Config) string {
	const patience = 90 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the source took too long to say"))
	defer cancel()
	_, _ = fmt.Fprintln(p.Out, "\nWorking out the price of the first sync…")
	quotes, now := sync.EstimateAll(ctx, storage.Saved{}, engineSources(cfg), sync.Options{Clock: p.Clock}), p.Clock.Now().In(cfg.Timezone)
	for _, q := range quotes {
		q.Ends, q.Resets = (time.Time{}), 0
		if q.Err != nil {
			q.Err = cmp.Or(context.Cause(ctx), q.Err)
		}
		_, _ = fmt.Fprintln(p.Out, show.Clean("  "+q.Stream+": "+advice.Estimate(q, now)))
	}
	_, _ = fmt.Fprintln(p.Out)
	return advice.Estimate(sync.Total(quotes), now)
}

// askUntilAccepted returns a source's part of the config once it works and its price is accepted, or once the user wants it anyway.
func (p *program) askUntilAccepted(ctx context.Context, connector sources.Connector, zone *time.Location) (entry, error) {
	if connector.Type == rest.Connector.Type {
		return p.askForAPI(ctx)
	}
	d := newDraft(connector)
	d.zone = zone
	for {
		if err := runForm(ctx, d.groups()...); err != nil {
			return entry{}, err
		}
		cfg, err := d.parse()
		if err == nil {
			_, _ = fmt.Fprint(p.Out, "Testing ")
			err = p.check(ctx, cfg)
		}
		if err == nil {
			if accepted, err := p.acceptPrice(ctx, cfg); accepted || err != nil {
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
