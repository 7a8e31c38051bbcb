package singer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

const identityMemory = "tap"

// identity is what is remembered of the tap that ran last, whose state is the saved one. Its JSON is part of the file format.
type identity struct {
	Program string `json:"program"`
	// Streams are the ids that it discovered.
	Streams []string `json:"streams,omitempty"`
}

// describeAccess changes with the command and with any file that it names. Sizes and times stand in for contents, which may be secret.
func (t tap) describeAccess() string {
	onPath, _ := exec.LookPath(t.command[0])
	var access strings.Builder
	for _, word := range append([]string{onPath, t.configPath, t.catalogPath}, t.command...) {
		fmt.Fprintf(&access, "%q", word)
		if file, err := os.Stat(t.path(word)); err == nil && file.Mode().IsRegular() {
			fmt.Fprint(&access, file.Size(), file.ModTime().UnixNano())
		}
	}
	return access.String()
}

// recognize implements sources.Source.Recognize.
func (t tap) recognize(ctx context.Context, w sources.Watcher, file sources.FileRows) (string, error) {
	last := sources.Recall(t.Memory, identityMemory, identity{})
	if now := programName(t.command); last.Program != "" && last.Program != now {
		return fmt.Sprintf("the stored rows came from the tap %.60q, but the command now runs %.60q", last.Program, now), nil
	}
	known := slices.Concat(t.filledStreams(), last.Streams)
	c, err := t.catalog(ctx, w)
	if err == nil && t.catalogPath != "" && c.lacksAll(known) {
		// The user's catalog may list only some streams, and may be there because discovery fails.
		t.catalogPath = ""
		c, _ = t.catalog(ctx, w)
		err = ctx.Err()
	}
	switch was, is := t.accountKeys(); {
	case err != nil:
		return "", err
	case c.lacksAll(known):
		return fmt.Sprintf("the tap has none of the streams that are stored, such as %.60q; it has others, such as %.60q", known[0], c.Streams[0].id()), nil
	case is.Hash != "" && is != was:
		return t.compareRecords(ctx, w, c, file)
	default:
		return "", nil
	}
}

func (t tap) filledStreams() []string {
	return slices.Sorted(maps.Keys(t.recallTables(Catalog{}).Names))
}

// lacksAll is false if either side is empty, which shows nothing.
func (c Catalog) lacksAll(ids []string) bool {
	known := map[string]bool{}
	for _, id := range ids {
		known[id] = true
	}
	return len(ids) > 0 && len(c.Streams) > 0 && !slices.ContainsFunc(c.Streams, func(e *Entry) bool { return known[e.id()] || known[e.Name()] })
}

// runComparison is one run of a tap, set against the run before.
type runComparison struct {
	last, now identity
	// foreign means that the saved state is not this tap's.
	foreign bool
}

// compareWithLastRun judges the saved state, which recognize may not have been asked about: the user
// may have confirmed the change, and a command can stay the same while the tap behind it changes.
func (t tap) compareWithLastRun(c Catalog, task sources.Task) runComparison {
	s := runComparison{last: sources.Recall(t.Memory, identityMemory, identity{}), now: identity{Program: programName(t.command)}}
	if t.catalogPath != "" {
		c = Catalog{}
	}
	for _, e := range c.Streams {
		s.now.Streams = append(s.now.Streams, e.id())
	}
	stateOf := s.last.Streams
	if s.last.Program == "" {
		stateOf = t.filledStreams()
	}
	switch log := task.Watcher.Log(); {
	case !hasState(task.Position):
	case c.lacksAll(stateOf):
		s.foreign = true
		log.Warn("the tap has none of the streams that the saved state is for, so it starts without one; if it is another tap, give it a source of its own")
	case s.last.Program != "" && s.last.Program != s.now.Program:
		log.Warn(fmt.Sprintf("%.60q carries on from the state of %.60q; if it is another tap, restart the backfill", s.now.Program, s.last.Program))
	}
	return s
}

// record waits for the tap's first message, so that a command that never worked leaves no trace.
func (s runComparison) record(ctx context.Context, memory sources.Memory, out row.Output) error {
	if s.foreign {
		if err := out.Checkpoint(ctx, json.RawMessage("null")); err != nil {
			return err
		}
	}
	if s.now.Program == s.last.Program && slices.Equal(s.now.Streams, s.last.Streams) {
		return nil
	}
	return sources.Remember(ctx, memory, identityMemory, s.now)
}

func hasState(position json.RawMessage) bool { return len(position) > 0 && string(position) != "null" }
