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
	"tapdeck/sources/row"
)

var memberExport = export{path: "/bulk/v1/program/members/export", permission: readLeads}

// programsPerExport is the most that one job takes.
const programsPerExport = 10

// members is the stream of program members. They are exported whole, because
// the updatedAt filter misses removals and not every account has it.
type members struct {
	*client
	of       list
	declared []row.Column
}

type memberPosition struct {
	exportPosition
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

func (c *client) programMembers(programs list) sources.Stream {
	m := &members{client: c, of: programs, declared: jsonrow.Schema(schemas, "program_members")}
	return sources.Stream{
		Name: "program_members", Doc: "One row per lead in a program.", Kind: sources.Snapshot, Columns: m.declared,
		Key: []string{"programId", "leadId"}, TimeColumn: "membershipDate", Joins: []string{"leadId"}, Entity: true, Daily: true, Partition: workspaceField,
		Prepare: m.prepare, Estimate: m.price, Abandon: c.abandon(memberExport), Needs: []string{readLeads, readAssets},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, keepIfNotFound(task.Watcher, m.read(ctx, task))
		},
	}
}

func (m *members) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := m.describe(ctx, w, request{path: "/rest/v1/programs/members/describe.json", permission: readLeads})
	columns := columnsOf(append([]field{{Name: "programId"}, {Name: "leadId"}}, fields...), m.declared)
	return sources.Plan{Columns: columns, Closed: true, Selection: selection("programs", m.programs), Metered: sources.Metered{Quota: &m.exports}}, err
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
		if !hasCode(err, codeInvalidData) && !nothingFound(err) {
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
	layout := csvLayout{columns: task.Plan.Columns, partial: true, stampedByEngine: true, workspaces: at.workspaces}
	// The headers are pinned, because some accounts send display names.
	o := order{Fields: namesOf(layout.columns), Headers: map[string]string{}, Filter: filter{ProgramIDs: at.Programs}}
	for _, name := range o.Fields {
		o.Headers[name] = name
	}
	if len(at.Programs) == 1 {
		o.Filter = filter{ProgramID: at.Programs[0]}
	}
	x := exporter{
		client: m.client, export: memberExport, task: task, order: o, layout: layout, id: at.ExportID,
		save: func(id string) error {
			at.ExportID = id
			return row.Checkpoint(ctx, task.Output, at)
		},
	}
	if err := x.runInTurn(ctx); err != nil {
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
