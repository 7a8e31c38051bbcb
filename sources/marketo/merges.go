package marketo

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	mergeType     = "32"
	mergeTypeName = "Merge Leads"
	mergeIDs      = "Merge IDs"
	// mostMergedLeads is how many leads' merges are remembered from one read to the next.
	mostMergedLeads = 200_000
	mergesUnmarked  = "leads that were merged away may stay unmarked; refetch this range once that is fixed"
)

var mergedLeads = sources.Stream{
	Name: "merged_leads", Doc: "One row per lead that was merged into another. It sets _deleted_at and _merged_into in leads.", Kind: sources.Snapshot,
	Columns: []row.Column{{Name: "leadId", Type: row.Integer}, {Name: "mergedInto", Type: row.Integer}, {Name: "activityDate", Type: row.Time}},
	Key:     []string{"leadId"}, TimeColumn: "activityDate", Joins: []string{"mergedInto"}, People: peopleIn("merged_leads"),
}

// mergeHistory is the merges that this run has met, since a chain of them can span windows.
type mergeHistory struct {
	// lock guards the rest.
	lock  *sources.Slots
	graph mergeGraph
	// searchedFrom is the time from which all merges have been searched for.
	searchedFrom time.Time
}

// exportsMerges reports whether the activities stream meets every merge.
func exportsMerges(c config, streams []string) bool {
	selected := slices.ContainsFunc(streams, func(pattern string) bool {
		matches, _ := path.Match(pattern, "activities")
		return matches
	})
	named := slices.ContainsFunc(c.activityTypes, func(typed string) bool {
		return typed == mergeType || strings.EqualFold(typed, mergeTypeName) || typed == names.SnakeCase(mergeTypeName)
	})
	return selected && c.End.IsZero() && (c.activityTypes == nil || named)
}

// mergeTracker works out which leads were merged away.
type mergeTracker struct {
	client  *api.Client
	search  mergeSearch
	history *mergeHistory
}

// record finds out which leads the merges took away, and writes them to merged_leads.
func (t mergeTracker) record(ctx context.Context, task sources.Task, merges []*merge) error {
	if len(merges) == 0 {
		return nil
	}
	ticket, err := t.takeTurn(ctx, task)
	defer ticket.Release()
	if err != nil {
		return err
	}
	gone, err := t.trace(ctx, task, merges)
	if err != nil || len(gone) == 0 {
		return api.WarnIfRefused(task.Watcher, err, mergesUnmarked)
	}
	out, err := task.Member(mergedLeads)
	if err != nil {
		return err
	}
	rows := row.NewRows(out)
	for _, column := range mergedLeads.Columns {
		if _, err := rows.Column(column); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		rows.Int(0, id)
		rows.Int(1, gone[id].into)
		rows.Time(2, gone[id].at)
		if err := rows.EndRow(ctx); err != nil {
			return err
		}
	}
	return rows.Flush(ctx)
}

// takeTurn does not wait with the task's slot, which the lock's holder may need for an export.
func (t mergeTracker) takeTurn(ctx context.Context, task sources.Task) (*sources.Ticket, error) {
	ticket := t.history.lock.Take()
	if ticket.Granted() {
		return ticket, nil
	}
	ticket.Release()
	task.Windowed.ReleaseSlot()
	return t.history.lock.Acquire(ctx, task.Watcher, sources.Pacing)
}

// trace needs the lock.
func (t mergeTracker) trace(ctx context.Context, task sources.Task, merges []*merge) (map[int64]mergedLead, error) {
	w, history, alive := task.Watcher, t.history, map[int64]bool{}
	if history.graph == nil || len(history.graph) > mostMergedLeads {
		history.graph, history.searchedFrom = mergeGraph{}, time.Time{}
	}
	for {
		linked := history.graph.link(merges)
		if err := t.lookUp(ctx, w, linked, alive); err != nil {
			return nil, err
		}
		gone, open := followMerges(linked, alive)
		if len(open) == 0 {
			return gone, nil
		}
		// The winner may have lost a later merge, which this run has not met.
		unread := span.Range{From: open[len(open)-1].at, To: history.searchedFrom}
		if !unread.To.IsZero() && unread.Empty() {
			if err := t.noteDeletedSurvivors(ctx, w, unread.From, alive); err != nil {
				return nil, err
			}
			gone, open = followMerges(linked, alive)
			if len(open) > 0 {
				w.Log().Info(fmt.Sprintf("%d merges have no lead left that survived them, so they mark none", len(open)))
			}
			return gone, nil
		}
		later, err := t.search.find(ctx, task, unread)
		if err != nil {
			return nil, err
		}
		history.graph.link(later)
		history.searchedFrom = unread.From
	}
}

// noteDeletedSurvivors counts as alive the leads that were deleted some time after their last merge, since they survived it.
func (t mergeTracker) noteDeletedSurvivors(ctx context.Context, w sources.Watcher, from time.Time, alive map[int64]bool) error {
	if oldest := t.client.Now().Add(time.Hour - deletionsKept); from.Before(oldest) {
		from = oldest
	}
	err := api.EachActivity(ctx, t.client, w, deletionFeed, from, func(object []byte, at time.Time) error {
		id, _ := jsonrow.Int(object, "leadId")
		// The feed may also report a merge's loser, at about the time of the merge.
		mayHaveLost := func(m *merge) bool { return at.Before(m.at.Add(time.Minute)) }
		if _, asked := alive[id]; asked && !slices.ContainsFunc(t.history.graph[id], mayHaveLost) {
			alive[id] = true
		}
		return nil
	})
	return api.WarnIfRefused(w, err, mergesUnmarked)
}

// lookUp adds to alive whether each lead of the merges still exists. A missing one is asked for twice.
func (t mergeTracker) lookUp(ctx context.Context, w sources.Watcher, merges []*merge, alive map[int64]bool) error {
	var missing []int64
	for _, m := range merges {
		for _, id := range m.leads {
			if _, asked := alive[id]; !asked {
				alive[id], missing = false, append(missing, id)
			}
		}
	}
	for range 2 {
		for ids := range slices.Chunk(missing, api.TokenPageSize) {
			query := url.Values{"filterType": {"id"}, "filterValues": {strings.Join(paging.Texts(ids), ",")}, "fields": {"id"}}
			err := api.EachTokenPage(ctx, t.client, w, api.Request{Path: "/rest/v1/leads.json", Query: query, Permission: api.ReadLeads}, func(found []struct{ ID int64 }) error {
				for _, lead := range found {
					alive[lead.ID] = true
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		missing = slices.DeleteFunc(missing, func(id int64) bool { return alive[id] })
	}
	return nil
}
