package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui"
)

// adder takes a source from set-up's forms into the config and the running engine.
type adder struct {
	p *program
	// cfg is what is running.
	cfg    config.Config
	engine *sync.Engine
	db     *storage.DB
	log    *slog.Logger
}

func (a *adder) add(ctx context.Context) (*ui.Added, error) {
	e, notes, err := a.ask(ctx)
	if errors.Is(err, errSetUpLeft) {
		return nil, nil //nolint:nilnil // Leaving is no failure.
	} else if err != nil {
		return nil, fmt.Errorf("no source was added: %w", err)
	}
	saved, err := config.Add(a.cfg.Path, e.yaml(), connectors)
	if err != nil {
		return nil, fmt.Errorf("no source was added: %w", err)
	}
	saved.Sources = saved.Sources[len(saved.Sources)-1:]
	source := saved.Sources[0]
	err = a.engine.Add(ctx, engineSources(saved)[0], func() (storage.Saved, error) {
		if err := newRunner(a.p, nil).bind(a.db, source, configMark(a.cfg.Path), false); err != nil {
			return storage.Saved{}, err
		}
		return storage.Inspect(a.cfg.Database)
	})
	if err != nil {
		return nil, fmt.Errorf("%s is saved in %s, but did not start: %w", source.Name, a.cfg.Path, err)
	}
	a.cfg.Sources = append(slices.Clip(a.cfg.Sources), source)
	notes = append([]string{fmt.Sprintf("Added %s to %s.", source.Name, filepath.Base(a.cfg.Path))}, notes...)
	for _, note := range notes {
		a.log.Info(note)
	}
	toDo := slices.DeleteFunc(notes, func(note string) bool { return strings.HasPrefix(note, "Stored ") })
	return &ui.Added{Source: source, Recipes: recipesFor(&a.cfg), Note: strings.Join(toDo, " ")}, nil
}

// ask returns the source, and notes on where its secrets went. It begins with what would keep any answers from being saved.
func (a *adder) ask(ctx context.Context) (e entry, notes []string, err error) {
	written, err := config.Load(a.cfg.Path, connectors)
	if err == nil {
		err = config.CheckWritable(a.cfg.Path)
	}
	if err != nil {
		return e, nil, err
	}
	taken, err := namesTaken(a.cfg.Database, slices.Concat(a.cfg.Sources, written.Sources))
	if err != nil {
		return e, nil, err
	}
	w := &wizard{out: a.p.Out, clock: a.p.Clock, path: a.cfg.Path, zone: a.cfg.Timezone, taken: taken}
	defer w.forgetVariables()
	_, _ = fmt.Fprint(w.out, "\nThe sync goes on meanwhile. Esc goes back to it, and changes nothing.\n\n")
	chosen, err := askForSources(ctx, false)
	if err != nil {
		return e, nil, err
	}
	entries, notes, err := w.askForEntries(ctx, chosen)
	if err != nil {
		return e, nil, err
	}
	return entries[0], notes, nil
}
