package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sync/internal/progress"
)

// errExpanded ends the supervision of a wildcard, whose streams have taken its place.
var errExpanded = errors.New("expanded")

// wildcard is the job of a stream such as `custom_*`. It has no table, so the file keeps no trace of it.
type wildcard struct {
	stream  sources.Stream
	account *account
	watcher *progress.Watcher
	idle    func(orders) (over func())
	expand  func(found []sources.Stream) error
}

func newWildcard(r *runner, expand func([]sources.Stream) error) wildcard {
	return wildcard{stream: r.stream, account: r.source.account, watcher: r.progress.Own, idle: r.rest, expand: expand}
}

func (w wildcard) rest(given orders) (over func())  { return w.idle(given) }
func (wildcard) save(context.Context, orders) error { return nil }
func (wildcard) record(result) error                { return nil }

func (w wildcard) pass(ctx context.Context, _ steering) error {
	if _, err := w.account.identify(ctx, w.watcher); err != nil {
		return err
	}
	found, err := w.stream.Discover(ctx, w.watcher)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(s sources.Stream) bool { return s.Name == w.stream.Name })
	return cmp.Or(w.expand(found), errExpanded)
}

// expand replaces a wildcard by the selected streams that it stands for.
func (e *Engine) expand(ctx context.Context, old *entry, found []sources.Stream) error {
	src := old.runner.source
	chosen, err := selectedOf(src.Streams, old.runner.stream, found, src.settings.Streams)
	if err != nil {
		return err
	}
	if err := e.owners.admit(src, chosen); err != nil {
		return err
	}
	entries, err := e.maker.newEntries(src, chosen, found, old)
	if err != nil {
		return err
	}
	old.runner.log.Info(fmt.Sprintf("found %d streams", len(found)))
	e.streams.replace(old, entries)
	e.start(ctx, entries)
	return nil
}

// selectedOf picks from the streams that a wildcard has found.
func selectedOf(declared []sources.Stream, wild sources.Stream, found []sources.Stream, patterns []string) ([]sources.Stream, error) {
	known := slices.DeleteFunc(slices.Clone(declared), func(s sources.Stream) bool { return s.Name == wild.Name })
	chosen, unmatched := sources.Select(append(known, found...), patterns)
	for _, name := range unmatched {
		if !sources.IsGlob(name) {
			return nil, noSuchStream(name, found)
		}
	}
	return slices.DeleteFunc(chosen, func(c sources.Stream) bool {
		return slices.ContainsFunc(known, func(s sources.Stream) bool { return s.Name == c.Name })
	}), nil
}

func noSuchStream(name string, found []sources.Stream) error {
	known := &problem.Problem{What: fmt.Sprintf("the source has no stream %q", name), Next: "remove it from streams", Err: sources.ErrBadChoice}
	if len(found) > 0 {
		names := make([]string, len(found))
		for i, stream := range found {
			names[i] = stream.Name
		}
		known.Next = fmt.Sprintf("choose from %.500s", strings.Join(names, ", "))
		if nearest, found := parse.Nearest(name, names); found {
			known.Next += "; did you mean " + nearest + "?"
		}
	}
	return known
}
