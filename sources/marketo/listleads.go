package marketo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// The dots keep these apart from any lead field, such as a custom listType.
var (
	listTypeColumn = row.Column{Name: "list.type", Type: row.Text}
	listIDColumn   = row.Column{Name: "list.id", Type: row.Integer}
)

// listLeads is the stream of the leads on one static or smart list.
type listLeads struct {
	client  *api.Client
	exports *bulk.Exporter
	fields  leadFields
	list    listChoice
	// named means that streams has its name, and not just a glob that fits.
	named bool
	lists map[listKind]list
	// chosen is what the latest Prepare found.
	chosen atomic.Pointer[chosenList]
}

// listStep is which export a read has come to.
type listStep int

const (
	exportingLeads listStep = iota
	// The second read of a sweep exports ids alone, and the leads once more only if those differ.
	comparingIDs
	exportingAgain
	confirmed
)

type listLeadsPosition struct {
	bulk.Position
	// List and Fields, a hash of their names, are what the rest holds for.
	List   chosenList `json:"list"`
	Fields string     `json:"fields"`
	Step   listStep   `json:"step"`
	// Members are those of the first export.
	Members membership `json:"members"`
}

// membership is equal for the same ids in any order.
type membership struct {
	Count int64  `json:"count"`
	Sum   uint64 `json:"sum,string"`
}

func (m *membership) scan(header []bulk.Cell) func([]bulk.Cell) {
	id := bulk.CellNamed(header, "id")
	return func(row []bulk.Cell) { m.Count, m.Sum = m.Count+1, m.Sum+xxh3.Hash(row[id].Text) }
}

func listLeadsStream(a *account, static, smart list) sources.Stream {
	l := &listLeads{
		client: a.client, exports: a.exports, fields: newLeadFields(a), list: a.config.list,
		named: slices.Contains(a.env.Streams, "list_leads"), lists: map[listKind]list{staticList: static, smartList: smart},
	}
	stream := sources.Stream{
		Name: "list_leads", Doc: "One row per lead on the list that static_list or smart_list names, with its fields.", Kind: sources.Snapshot,
		Columns: slices.Concat([]row.Column{listTypeColumn, listIDColumn}, l.fields.declared), Key: []string{listTypeColumn.Name, listIDColumn.Name, "id"},
		TimeColumn: "updatedAt", Joins: []string{"id", "email"}, Entity: true, Daily: true,
		Prepare: l.prepare, Estimate: l.estimate, Abandon: a.exports.Abandon(bulk.Leads), Needs: []string{api.ReadLeads},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, l.read(ctx, task)
		},
	}
	if l.list.kind == smartList {
		stream.Needs = append(stream.Needs, api.ReadAssets)
	}
	return stream
}

func (l *listLeads) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	if l.list.typed == "" {
		const unset = "list_leads reads nothing, because neither static_list nor smart_list is set"
		if l.named {
			return sources.Plan{}, &problem.Problem{What: unset, Next: "set one of them to a list's name or id", Err: sources.ErrBadChoice}
		}
		return sources.Plan{Note: "The stream " + unset, Skipped: true}, nil
	}
	chosen, err := l.list.find(ctx, l.client, w, l.lists[l.list.kind])
	if err != nil {
		return sources.Plan{}, err
	}
	l.chosen.Store(&chosen)
	plan := sources.Plan{
		// The id keeps the extract of one list from passing for that of its namesake.
		Selection: fmt.Sprintf("%s: %s (id %d)", chosen.Kind.key(), chosen.name, chosen.ID),
		Parts:     sources.Parts{Only: row.Match{Column: listIDColumn.Name, Values: []int64{chosen.ID}}},
		Metered:   sources.Metered{Quota: l.exports.Budget},
	}
	if l.fields.typed != nil {
		plan.Selection += "; " + selection("lead_fields", l.fields.typed)
	}
	plan.Offered, plan.Columns, err = l.fields.describe(ctx, w)
	return plan, err
}

func (l chosenList) start(plan sources.Plan) listLeadsPosition {
	return listLeadsPosition{
		List:   chosenList{Kind: l.Kind, ID: l.ID},
		Fields: strconv.FormatUint(xxh3.HashString(strings.Join(row.NamesOf(plan.Columns), ",")), 16),
	}
}

// estimate leaves out the second export that follows if a lead has left the list, which nothing foretells.
func (l *listLeads) estimate(ctx context.Context, q sources.EstimateRequest) (estimate sources.Estimate, err error) {
	chosen := l.chosen.Load()
	if chosen == nil {
		return estimate, nil
	}
	estimate.Read, err = l.exports.Cost(ctx, q.Watcher, bulk.Leads)
	if err != nil || len(q.Positions) == 0 {
		return estimate, err
	}
	fresh := chosen.start(q.Plan)
	at, err := sources.Resume(q.Positions[0], fresh)
	if err == nil && at.List == fresh.List && at.Fields == fresh.Fields {
		estimate.Read, err = l.exports.ResumeCost(ctx, q.Watcher, bulk.Leads, at.ExportID, estimate.Read)
	}
	return estimate, err
}

func (l *listLeads) read(ctx context.Context, task sources.Task) error {
	chosen := l.chosen.Load()
	if chosen == nil {
		return nil
	}
	fresh := chosen.start(task.Plan)
	at, err := sources.Resume(task.Position, fresh)
	if err != nil {
		return err
	}
	if at.List != fresh.List || at.Fields != fresh.Fields {
		if err := api.WarnIfFailed(task.Watcher, l.exports.Abandon(bulk.Leads)(ctx, task.Watcher, task.Position), "the export of another selection is left to expire"); err != nil {
			return err
		}
		at = fresh
	}
	if at.Step == exportingLeads {
		at.Members, err = l.export(ctx, task, &at)
		if err == nil {
			err = at.advance(ctx, task, comparingIDs)
		}
		if err != nil {
			return err
		}
	}
	return task.Output.Sweep(ctx, row.Scope{
		Only: row.Match{Column: listIDColumn.Name, Values: []int64{chosen.ID}}, Parent: listTypeColumn.Name, Except: []string{string(chosen.Kind.other())},
		// Most of a list may leave at once, and no permission hides a part of an export.
		Rewritten: at.Members.Count > 0,
		Again:     func(ctx context.Context, _ []string) ([]string, error) { return nil, l.confirm(ctx, task, &at) },
	})
}

func (at *listLeadsPosition) advance(ctx context.Context, task sources.Task, next listStep) error {
	at.ExportID, at.Step = "", next
	return row.Checkpoint(ctx, task.Output, at)
}

func (l *listLeads) confirm(ctx context.Context, task sources.Task, at *listLeadsPosition) error {
	for at.Step != confirmed {
		members, err := l.export(ctx, task, at)
		if err != nil {
			return err
		}
		next := at.Step + 1
		if members == at.Members {
			next = confirmed
		}
		if err := at.advance(ctx, task, next); err != nil {
			return err
		}
	}
	return nil
}

// export runs the export of the position's step, or resumes it.
func (l *listLeads) export(ctx context.Context, task sources.Task, at *listLeadsPosition) (members membership, err error) {
	layout := bulk.Layout{
		Columns: task.Plan.Columns, Partial: true, StampedByEngine: true, Needs: "id", Scan: members.scan,
		Fixed: []bulk.FixedValue{{Column: listTypeColumn, Text: string(at.List.Kind)}, {Column: listIDColumn, Text: strconv.FormatInt(at.List.ID, 10)}},
	}
	o := bulk.Order{Fields: row.NamesOf(layout.Columns), Filter: at.List.filter()}
	if at.Step == comparingIDs {
		o.Fields, layout.Unstored = []string{"id"}, true
	}
	x := bulk.Export{
		Exporter: l.exports, Kind: bulk.Leads, Task: task, Order: o, Layout: layout, ID: at.ExportID,
		Save: func(id string) error {
			at.ExportID = id
			return row.Checkpoint(ctx, task.Output, at)
		},
	}
	err = x.RunInTurn(ctx)
	if api.HasCode(err, api.CodeUnsupportedFilter) {
		next := "ask Adobe to enable that filter"
		if at.List.Kind == smartList {
			next += ", or add its people to a static list and name that in static_list"
		}
		err = &problem.Problem{What: fmt.Sprintf("this Marketo subscription cannot export the leads of a %s list (code 1035)", at.List.Kind), Next: next, Err: err}
	}
	return members, err
}
