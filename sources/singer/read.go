package singer

import (
	"cmp"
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
	secrets := t.addSecrets()
	task.Position = secrets.unseal(task.Position)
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
	stateFile := filepath.Join(dir, stateName)
	parse := &parser{log: task.Watcher.Log()}
	in := &receiver{
		task: task, memory: t.Memory, selection: selection{c, chosen, t.patterns()}, tables: t.recallTables(c),
		parser: parse, batches: batchFiles{resolve: t.path, parser: parse}, writer: &writer{out: task.Output, secrets: secrets}, ignored: map[string]bool{},
	}
	in.comparison = t.compareWithLastRun(c, task)
	saved := task.Position
	if in.comparison.foreign {
		saved = nil
	}
	in.start = t.planStart(c, choices, in.tables, saved)
	catalogFile, err := writeCatalog(dir, c, chosen)
	if err = errors.Join(err, os.WriteFile(stateFile, in.start.state, 0o600)); err != nil {
		return err
	}

	task.Watcher.Phase("load")
	run := func(flag string) error {
		var args []string
		if len(c.Streams) > 0 {
			args = append(args, flag, catalogFile)
		}
		if hasState(in.start.state) {
			args = append(args, "--state", stateFile)
		}
		err := in.finish(ctx, t.run(ctx, task.Watcher, args, func(out io.Reader) error { return in.readAll(ctx, out) }))
		if in.metStreams() {
			err = cmp.Or(err, t.noteAccountKeys(ctx))
		}
		return err
	}
	if t.flag != "auto" || len(c.Streams) == 0 {
		return run(t.flag)
	}
	// An older tap refuses --catalog, or takes it and finds nothing selected.
	first := run(catalogFlag)
	if in.metStreams() || (first != nil && !complainsOf(first, "catalog", "properties")) {
		return first
	}
	task.Watcher.Log().Info("the tap did nothing with " + catalogFlag + "; trying " + propertiesFlag)
	parse.lines = 0
	second := run(propertiesFlag)
	// Unless the second run got further, the one to believe is the one whose flag was understood.
	if in.metStreams() || (!complainsOf(second, "-properties") && (first == nil || complainsOf(first, "-catalog", "-properties"))) {
		return second
	}
	return first
}

// writeCatalog makes the file that tells the tap which streams to send.
func writeCatalog(dir string, c Catalog, chosen map[*Entry]bool) (path string, err error) {
	var entries []map[string]any
	for _, e := range c.Streams {
		entries = append(entries, e.withSelection(chosen[e]))
	}
	encoded, err := json.Marshal(map[string]any{"streams": entries})
	path = filepath.Join(dir, "catalog.json")
	return path, errors.Join(err, os.WriteFile(path, encoded, 0o600))
}
