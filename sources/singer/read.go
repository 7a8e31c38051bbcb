package singer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"tapdeck/sources"
)

// read runs the tap once, from its saved state.
func (t tap) read(ctx context.Context, task sources.Task) error {
	c, err := t.catalog(ctx, task.Watcher)
	if err != nil {
		return err
	}
	chosen, err := t.choose(c)
	if err != nil {
		return err
	}
	choices, err := t.applyOverrides(c, chosen)
	if err != nil {
		return err
	}
	dir, remove, err := makeFolder(task.Watcher.Log())
	if err != nil {
		return err
	}
	defer remove()
	catalogFile, stateFile := filepath.Join(dir, "catalog.json"), filepath.Join(dir, stateName)
	var entries []map[string]any
	for _, e := range c.Streams {
		entries = append(entries, e.withSelection(chosen[e]))
	}
	in := &receiver{tap: t, task: task, catalog: c, chosen: chosen, tables: t.recallTables(c), streams: map[string]*streamDecoder{}, ignored: map[string]bool{}}
	in.comparison = t.compareWithLastRun(c, task)
	saved := task.Position
	if in.comparison.foreign {
		saved = nil
	}
	in.start = t.planStart(c, choices, in.tables, saved)
	encoded, err := json.Marshal(map[string]any{"streams": entries})
	if err = errors.Join(err, os.WriteFile(catalogFile, encoded, 0o600), os.WriteFile(stateFile, in.start.state, 0o600)); err != nil {
		return err
	}

	task.Watcher.Phase("load")
	run := func(flag string) error {
		var args []string
		if entries != nil {
			args = append(args, flag, catalogFile)
		}
		if hasState(in.start.state) {
			args = append(args, "--state", stateFile)
		}
		return in.finish(ctx, t.run(ctx, task.Watcher, args, func(out io.Reader) error { return in.readAll(ctx, out) }))
	}
	if t.flag != "auto" || entries == nil {
		return run(t.flag)
	}
	// An older tap refuses --catalog, or takes it and finds nothing selected.
	first := run(catalogFlag)
	if len(in.streams) > 0 || (first != nil && !complainsOf(first, "catalog", "properties")) {
		return first
	}
	task.Watcher.Log().Info("the tap did nothing with " + catalogFlag + "; trying " + propertiesFlag)
	in.lines = 0
	second := run(propertiesFlag)
	// Unless the second run got further, the one to believe is the one whose flag was understood.
	if len(in.streams) > 0 || (!complainsOf(second, "-properties") && (first == nil || complainsOf(first, "-catalog", "-properties"))) {
		return second
	}
	return first
}
