package marketo

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

var memberExport = export{path: "/bulk/v1/program/members/export", permission: readLeads}

// programsPerExport is the most that one job takes.
const programsPerExport = 10

// members is the stream of program members. They are exported whole, because
// the updatedAt filter misses removals and not every account has it.
type members struct {
	*client
	of       list
	declared []sources.Column
	columns  atomic.Pointer[[]sources.Column]
}

type memberPosition struct {
	exportPosition
	// Programs are those of the export; After is the last program that is done.
	Programs []int64 `json:"programs,omitempty"`
	After    int64   `json:"after"`
	// Selection is the `programs` setting that After holds for.
	Selection []string `json:"selection,omitempty"`
}

func (c *client) programMembers(programs list) sources.Stream {
	m := &members{client: c, of: programs, declared: jsonrow.Schema(schemas, "program_members")}
	return sources.Stream{
		Name: "program_members", Doc: "One row per lead in a program.", Kind: sources.Snapshot, Columns: m.declared,
		Key: []string{"programId", "leadId"}, TimeColumn: "membershipDate", Joins: []string{"leadId"}, Entity: true, Daily: true,
		Prepare: m.prepare, Abandon: c.abandon(memberExport), Needs: []string{readLeads, readAssets},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, m.read(ctx, task)
		},
	}
}

func (m *members) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := m.describe(ctx, w, request{path: "/rest/v1/programs/members/describe.json", permission: readLeads})
	columns := columnsOf(append([]field{{Name: "programId"}, {Name: "leadId"}}, fields...), m.declared)
	m.columns.Store(&columns)
	return sources.Plan{Columns: columns, Windows: sources.Sizing{Quota: &m.exports}}, err
}

func (m *members) programIDs(ctx context.Context, w sources.Watcher) (ids []int64, err error) {
	all, err := m.of.parents(ctx, m.client, w)
	if err != nil {
		return nil, err
	}
	chosen, err := choose("programs", m.programs, all, func(p parent) []string { return []string{p.Name, strconv.FormatInt(p.ID, 10)} })
	for _, p := range chosen {
		ids = append(ids, p.ID)
	}
	return ids, err
}

func (m *members) read(ctx context.Context, task sources.Task) error {
	at, err := sources.Resume(task, memberPosition{Selection: m.programs})
	if err != nil {
		return err
	}
	ids, err := m.programIDs(ctx, task.Watcher)
	for err == nil {
		if at.ExportID == "" {
			if !slices.Equal(at.Selection, m.programs) {
				at = memberPosition{Selection: m.programs}
			}
			done, _ := slices.BinarySearch(ids, at.After+1)
			if at.Programs = ids[done:min(done+programsPerExport, len(ids))]; len(at.Programs) == 0 {
				break
			}
		}
		if err = m.exportGroup(ctx, task, &at); hasCode(err, codeInvalidData, codeNoAssets, codeNoObject) {
			// A program may have been deleted since it was listed.
			if now, listErr := m.programIDs(ctx, task.Watcher); listErr == nil && slices.ContainsFunc(at.Programs, func(id int64) bool { return !slices.Contains(now, id) }) {
				ids, at.ExportID, err = now, "", nil
			}
		}
	}
	if err != nil || m.programs != nil {
		return err
	}
	// What is left belongs to programs that are gone.
	return task.Output.Sweep(ctx, sources.Scope{})
}

// exportGroup replaces the members of at.Programs, and moves at past them.
func (m *members) exportGroup(ctx context.Context, task sources.Task, at *memberPosition) error {
	if at.ExportID == "" {
		if err := task.GiveWay(ctx); err != nil {
			return err
		}
	}
	ticket, err := m.jobs.Acquire(ctx, task.Watcher, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return err
	}
	task.ReleaseSlot = ticket.Release
	layout := csvLayout{columns: *m.columns.Load(), partial: true, stampedByEngine: true}
	// The headers are pinned, because some accounts send display names.
	o := order{Fields: namesOf(layout.columns), Headers: map[string]string{}, Filter: filter{ProgramIDs: at.Programs}}
	for _, name := range o.Fields {
		o.Headers[name] = name
	}
	if len(at.Programs) == 1 {
		o.Filter = filter{ProgramID: at.Programs[0]}
	}
	x := exporter{
		client: m.client, export: memberExport, task: task, order: o, id: at.ExportID,
		save: func(id string) error {
			at.ExportID = id
			return sources.Checkpoint(ctx, task.Output, at)
		},
		load: func(j job, file *spool) error {
			_, err := layout.load(ctx, task, j, file)
			return err
		},
	}
	if _, err := x.run(ctx); err != nil {
		return err
	}
	if err := task.Output.Sweep(ctx, sources.Scope{Only: sources.Match{Column: "programId", Values: at.Programs}}); err != nil {
		return err
	}
	*at = memberPosition{After: slices.Max(at.Programs), Selection: at.Selection}
	return sources.Checkpoint(ctx, task.Output, at)
}
