package sync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// discover replaces a stream such as `custom_*` by the selected ones that it stands for.
func (w *worker) discover(ctx, runCtx context.Context) error {
	found, err := w.stream.Discover(ctx, w.own)
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(slices.Clone(w.source.Streams), func(s sources.Stream) bool { return s.Name == w.stream.Name })
	chosen, unmatched := sources.Select(append(known, found...), w.source.settings.Streams)
	for _, name := range unmatched {
		if !sources.IsGlob(name) {
			return noSuchStream(name, found)
		}
	}
	chosen = slices.DeleteFunc(chosen, func(c sources.Stream) bool {
		return slices.ContainsFunc(known, func(s sources.Stream) bool { return s.Name == c.Name })
	})
	if err := w.engine.claimNames(w.source, chosen); err != nil {
		return err
	}
	workers, err := w.engine.newWorkers(w.source, chosen, found)
	if err != nil {
		return err
	}
	for _, discovered := range workers {
		if !w.selected && !w.revived {
			discovered.orders.off = false // The user has just switched them all on.
		}
	}
	w.log.Info(fmt.Sprintf("found %d streams", len(found)))

	e := w.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	at := slices.Index(e.workers, w)
	e.workers = slices.Replace(e.workers, at, at+1, workers...)
	for _, discovered := range workers {
		e.running.Go(func() { discovered.run(runCtx) })
	}
	return nil
}

func noSuchStream(name string, found []sources.Stream) error {
	problem := &sources.Problem{What: fmt.Sprintf("the source has no stream %q", name), Next: "remove it from streams"}
	if len(found) > 0 {
		names := make([]string, len(found))
		for i, stream := range found {
			names[i] = stream.Name
		}
		problem.Next = fmt.Sprintf("choose from %.500s", strings.Join(names, ", "))
		if nearest, found := parse.Nearest(name, names); found {
			problem.Next += "; did you mean " + nearest + "?"
		}
	}
	return problem
}
