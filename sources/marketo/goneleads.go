package marketo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	followedMemory = "deletions_followed"
	// feedReach is how long after a read of the feed the next is sure to miss nothing.
	feedReach = deletionsKept - time.Hour
)

// followedNote says how far the stored leads are known to exist. Its JSON is part of the file format.
type followedNote struct {
	Until time.Time `json:"until,omitzero"`
	// Missing are some of the leads that the last comparison did not find. While they are stored, their deletion is pending.
	Missing []string `json:"missing,omitempty"`
}

// followedDeletions keeps the followedNote for the streams of leads and of deleted leads.
type followedDeletions struct {
	memory sources.Memory
	lock   *sync.Mutex
}

func (f followedDeletions) recall() followedNote {
	return sources.Recall(f.memory, followedMemory, followedNote{})
}

// extend follows a read of the feed, which says nothing of a gap before its reach.
func (f followedDeletions) extend(ctx context.Context, began time.Time) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	note := f.recall()
	if !began.After(note.Until) || began.Sub(note.Until) > feedReach {
		return nil
	}
	note.Until = began
	return sources.Remember(ctx, f.memory, followedMemory, note)
}

func (f followedDeletions) set(ctx context.Context, note followedNote) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	return sources.Remember(ctx, f.memory, followedMemory, note)
}

// goneLeads finds the deleted and merged leads that no selected stream reports. It reads
// Marketo's feeds itself, and compares keys for the time that those cannot tell of.
type goneLeads struct {
	deletedLeads
	keys  leadKeys
	clock clock.Clock
	// table is that of the deleted leads, and selected whether its stream is.
	table    sources.Stream
	selected bool
	// compared is when this run last compared keys.
	compared time.Time
}

func newGoneLeads(a *account) *goneLeads {
	g := &goneLeads{deletedLeads: newDeletedLeads(a), keys: a.leadKeys, clock: a.env.Clock, table: deletedLeadsStream(a)}
	g.table.People = peopleIn(g.table.Name)
	chosen, _ := sources.Select([]sources.Stream{g.table}, a.env.Streams)
	g.selected = len(chosen) > 0
	return g
}

// cost is what a pass takes at the least.
func (g *goneLeads) cost(ctx context.Context, q sources.EstimateRequest) (sources.Cost, error) {
	if g.selected {
		return sources.Cost{}, nil
	} else if g.mergesExported {
		return shortFeed, nil
	}
	merges, err := g.merges.search.cost(ctx, q.Watcher, cmp.Or(g.followed.recall().Until, g.client.Now()).Add(-time.Hour))
	return shortFeed.Plus(1, merges), err
}

func (g *goneLeads) revise(ctx context.Context, req sources.ReviseRequest) error {
	task, began, note := req.Task, g.client.Now(), g.followed.recall()
	first := note.Until.IsZero()
	if first {
		// No stored lead was read before the stream's first pass.
		note.Until = task.Window.From
		if err := g.followed.set(ctx, note); err != nil {
			return err
		}
	}
	pending, err := g.anyStored(task, note.Missing)
	if err != nil {
		return err
	}
	gap := began.Sub(note.Until) > feedReach
	if g.selected && !gap && !pending {
		return nil
	}
	// What the feeds do have comes first, since it has times and survivors.
	err = g.readFeeds(ctx, task, note.Until.Add(-time.Hour), gap)
	refused := api.Refused(err)
	// Comparing keys finds the same leads, so a feed that keeps failing need not fail the stream.
	if failure, failed := errors.AsType[*problem.Problem](err); failed && !refused {
		refused = true
		task.Watcher.Log().Warn("the feed of deleted leads cannot be read, so they are found by their keys: " + failure.What)
	}
	switch {
	case err != nil && !refused:
		return err
	case pending, gap, refused && !first && g.clock.Now().Sub(g.compared) >= deletionsEvery:
		missing, err := g.compare(ctx, task, note.Missing)
		if err != nil {
			return err
		}
		g.compared = g.clock.Now()
		return g.followed.set(ctx, followedNote{Until: began, Missing: missing[:min(len(missing), valuesPerLookup)]})
	case refused:
		return nil
	default:
		return g.followed.extend(ctx, began)
	}
}

func (g *goneLeads) anyStored(task sources.Task, ids []string) (bool, error) {
	if len(ids) == 0 {
		return false, nil
	}
	stored, err := task.Stored.Rows(row.Scope{Parent: "id", Parents: ids})
	return stored > 0, err
}

// readFeeds makes the table of deleted leads only once there is one.
func (g *goneLeads) readFeeds(ctx context.Context, task sources.Task, from time.Time, gap bool) error {
	var rows *jsonrow.Decoder
	err := api.EachActivity(ctx, g.client, task.Watcher, deletionFeed, from, func(object []byte, _ time.Time) error {
		if rows == nil {
			out, err := task.Member(g.table)
			if err != nil {
				return err
			}
			rows = jsonrow.NewDecoder(out, jsonrow.Layout{Columns: g.table.Columns})
		}
		return rows.Row(ctx, object)
	})
	if err == nil && rows != nil {
		err = rows.Flush(ctx)
	}
	if err == nil && (gap || !g.mergesExported) {
		err = g.readMerges(ctx, task, from)
	}
	return cmp.Or(err, task.Output.Checkpoint(ctx, nil))
}

// compare sweeps the stored leads that Marketo no longer has, and returns them. doubted were missing last time.
func (g *goneLeads) compare(ctx context.Context, task sources.Task, doubted []string) ([]string, error) {
	task.Watcher.Log().Info("comparing the stored leads with Marketo's, to find deletions that its feed does not tell of")
	missing, err := g.notLookedUp(ctx, task)
	if err != nil {
		return nil, err
	}
	// Lookups answer only for the role's partitions, and exports for all. Where those differ, it takes two exports.
	task.Windowed.ReleaseSlot()
	for exports, before := 0, -1; exports < 2 && len(missing) > 0 && len(missing) != before; exports++ {
		before = len(missing)
		walk := keyWalk{
			leadKeys: g.keys, task: task, fields: []string{"id"}, began: g.keys.shared.made.Load(),
			begin: func(*keyExport) {}, end: func(context.Context) error { return nil },
			see: func(_ context.Context, values []string) error {
				delete(missing, values[0])
				return nil
			},
		}
		if err := walk.run(ctx); err != nil {
			return nil, err
		}
	}
	gone, found := slices.Sorted(maps.Keys(missing)), slices.DeleteFunc(slices.Clone(doubted), func(id string) bool { return missing[id] })
	if len(gone)+len(found) == 0 {
		return nil, nil
	}
	return gone, task.Output.Sweep(ctx, row.Scope{
		Parent: "id", Parents: slices.Concat(gone, found), Except: found,
		Again: func(context.Context, []string) ([]string, error) { return nil, nil }, // Both reads are made.
	})
}

// notLookedUp returns the stored leads that Marketo does not show when asked for their ids.
func (g *goneLeads) notLookedUp(ctx context.Context, task sources.Task) (map[string]bool, error) {
	missing, refused := map[string]bool{}, false
	for after := ""; ; {
		ids, err := task.Stored.Keys(after, valuesPerLookup)
		if err != nil || len(ids) == 0 {
			return missing, err
		}
		for _, id := range ids {
			missing[id], after = true, id
		}
		if refused {
			continue
		}
		err = api.EachTokenPage(ctx, g.client, task.Watcher, leadLookup(ids, []string{"id"}), func(found []struct{ ID int64 }) error {
			for _, lead := range found {
				delete(missing, strconv.FormatInt(lead.ID, 10))
			}
			return nil
		})
		refused = api.Refused(err)
		if err != nil && !refused {
			return nil, err
		}
	}
}
