package marketo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// programsPerExport is the most that one job takes.
const programsPerExport = 10

// members is the stream of program members. They are exported whole, because
// the updatedAt filter misses removals and not every account has it.
type members struct {
	client  *api.Client
	exports *bulk.Exporter
	// programs are as the user typed them; nil is all.
	programs []string
	of       list
	declared []row.Column
}

type memberPosition struct {
	bulk.Position
	// Programs are those of the export; After is the last program that is done.
	Programs []int64 `json:"programs,omitempty"`
	After    int64   `json:"after"`
	// Selection is the `programs` setting that After holds for.
	Selection []string `json:"selection,omitempty"`
	// Second marks an export that is a second read. Confirmed are the programs that have had theirs.
	Second    bool    `json:"second,omitempty"`
	Confirmed []int64 `json:"confirmed,omitempty"`

	// workspaces are listed anew by each read.
	workspaces workspaces
}

func programMembersStream(a *account, programs list) sources.Stream {
	m := &members{client: a.client, exports: a.exports, programs: a.config.programs, of: programs, declared: jsonrow.Schema(schemas, "program_members")}
	return sources.Stream{
		Name: "program_members", Doc: "One row per lead in a program.", Kind: sources.Snapshot, Columns: m.declared,
		Key: []string{"programId", "leadId"}, TimeColumn: "membershipDate", Joins: []string{"leadId"}, Entity: true, Daily: true, Partition: bulk.WorkspaceField,
		Prepare: m.prepare, Estimate: m.estimate, Abandon: a.exports.Abandon(bulk.ProgramMembers), Needs: []string{api.ReadLeads, api.ReadAssets},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, keepIfNotFound(task.Watcher, m.read(ctx, task))
		},
	}
}

func (m *members) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := describe(ctx, m.client, w, api.Request{Path: "/rest/v1/programs/members/describe.json", Permission: api.ReadLeads})
	columns := columnsOf(append([]field{{Name: "programId"}, {Name: "leadId"}}, fields...), m.declared)
	return sources.Plan{Columns: columns, Closed: true, Selection: selection("programs", m.programs), Metered: sources.Metered{Quota: m.exports.Budget}}, err
}

func (m *members) read(ctx context.Context, task sources.Task) error {
	at, err := sources.Resume(task.Position, memberPosition{Selection: m.programs})
	if err != nil {
		return err
	}
	all, err := m.of.parents(ctx, m.client, task.Watcher)
	if err != nil {
		return err
	}
	at.workspaces = workspaces{}
	at.workspaces.note(all)
	chosen, err := choose("programs", m.programs, all, func(p parent) []string { return []string{p.name, strconv.FormatInt(p.id, 10)} })
	if err == nil && at.ExportID != "" {
		err = m.exportAll(ctx, task, &at, at.Programs)
	}
	if err != nil {
		return err
	}
	if !slices.Equal(at.Selection, m.programs) {
		at = memberPosition{Selection: m.programs, workspaces: at.workspaces}
	}
	ids := idsOf(chosen)
	done, _ := slices.BinarySearch(ids, at.After+1)
	at.Second = false
	if err := m.exportAll(ctx, task, &at, ids[done:]); err != nil {
		return err
	}
	scope := row.Scope{Parent: "programId"}
	if m.programs != nil {
		scope.Only = row.Match{Column: "programId", Values: ids}
	}
	scope.Again = func(ctx context.Context, doubted []string) ([]string, error) {
		listed, err := m.of.parents(ctx, m.client, task.Watcher)
		if err != nil {
			return nil, err
		}
		at.Second = true
		at.workspaces.note(listed)
		return nil, m.exportAll(ctx, task, &at, slices.DeleteFunc(paging.Among(idsOf(listed), doubted), func(id int64) bool {
			return slices.Contains(at.Confirmed, id) || (m.programs != nil && !slices.Contains(ids, id))
		}))
	}
	return task.Output.Sweep(ctx, scope)
}

// exportAll loads the members of programs, except for those that are deleted meanwhile.
func (m *members) exportAll(ctx context.Context, task sources.Task, at *memberPosition, ids []int64) error {
	for len(ids) > 0 {
		group := ids[:min(programsPerExport, len(ids))]
		at.Programs = group
		err := m.exportGroup(ctx, task, at)
		if err == nil {
			ids = ids[len(group):]
			continue
		}
		if !api.HasCode(err, api.CodeInvalidData) && !api.NothingFound(err) {
			return err
		}
		listed, listErr := m.of.parents(ctx, m.client, task.Watcher)
		if listErr != nil || len(paging.Among(idsOf(listed), paging.Texts(group))) == len(group) {
			// Without its code, so that it is not taken for a list that was not found.
			return &problem.Problem{What: fmt.Sprintf("Marketo refused to export the members of programs %v (%v)", group, errors.Unwrap(err)), Next: "retry later"}
		}
		ids, at.ExportID = paging.Among(idsOf(listed), paging.Texts(ids)), ""
	}
	return nil
}

// exportGroup loads the members of at.Programs, and moves at past them.
func (m *members) exportGroup(ctx context.Context, task sources.Task, at *memberPosition) error {
	layout := bulk.Layout{Columns: task.Plan.Columns, Partial: true, StampedByEngine: true, Workspaces: at.workspaces}
	// The headers are pinned, because some accounts send display names.
	o := bulk.Order{Fields: row.NamesOf(layout.Columns), Headers: map[string]string{}, Filter: bulk.Filter{ProgramIDs: at.Programs}}
	for _, name := range o.Fields {
		o.Headers[name] = name
	}
	if len(at.Programs) == 1 {
		o.Filter = bulk.Filter{ProgramID: at.Programs[0]}
	}
	x := bulk.Export{
		Exporter: m.exports, Kind: bulk.ProgramMembers, Task: task, Order: o, Layout: layout, ID: at.ExportID,
		Save: func(id string) error {
			at.ExportID = id
			return row.Checkpoint(ctx, task.Output, at)
		},
	}
	if err := x.RunInTurn(ctx); err != nil {
		return err
	}
	if at.Second {
		at.Confirmed = append(at.Confirmed, at.Programs...)
	} else {
		at.After = slices.Max(at.Programs)
	}
	at.ExportID, at.Programs = "", nil
	return row.Checkpoint(ctx, task.Output, at)
}

func (m *members) estimate(ctx context.Context, q sources.EstimateRequest) (estimate sources.Estimate, err error) {
	at := memberPosition{Selection: m.programs}
	if len(q.Positions) > 0 {
		if at, err = sources.Resume(q.Positions[0], at); err != nil {
			return estimate, err
		}
	}
	all, err := m.of.parents(ctx, m.client, q.Watcher)
	if err != nil {
		return estimate, keepIfNotFound(q.Watcher, err)
	}
	chosen, err := choose("programs", m.programs, all, func(p parent) []string { return []string{p.name, strconv.FormatInt(p.id, 10)} })
	if err != nil {
		return estimate, err
	}
	one, err := m.exports.Cost(ctx, q.Watcher, bulk.ProgramMembers)
	if err == nil && at.ExportID != "" && len(at.Programs) > 0 {
		estimate.Once, err = m.exports.ResumeCost(ctx, q.Watcher, bulk.ProgramMembers, at.ExportID, one)
		at.After = max(at.After, slices.Max(at.Programs))
	}
	if !slices.Equal(at.Selection, m.programs) {
		at.After = 0
	}
	done, _ := slices.BinarySearch(idsOf(chosen), at.After+1)
	estimate.Read = listingCost(len(all)).Plus((len(chosen)-done+programsPerExport-1)/programsPerExport, one)
	return estimate, err
}
