package marketo

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"strconv"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

const (
	// longList is where an export becomes the cheaper way. One takes five calls or so, a minute and a little of the quota; this is ten calls.
	longList = 10 * api.TokenPageSize
	// memberBytes is about what one id adds to an export.
	memberBytes = 9
	// longListsMemory has the sizes of the long lists by their ids, since Marketo does not tell a list's size.
	longListsMemory = "long_lists"
)

// listMembers declares the stream of every static list's members.
type listMembers struct{ of list }

// memberRead is one read of it. It is the Output of the walk over the lists, whose position it saves inside its own.
type memberRead struct {
	client  *api.Client
	exports *bulk.Exporter
	memory  sources.Memory
	row.Output
	child child
	task  sources.Task
	at    listMembersPosition
	sizes map[int64]int64
	// byCalls means that exports have been refused or their quota is spent.
	byCalls bool
}

type listMembersPosition struct {
	bulk.Position
	// List is the export's. Loads counts each list's exports: a sweep asks for a second.
	List  int64           `json:"list,omitempty"`
	Loads map[int64]int   `json:"loads,omitempty"`
	Walk  json.RawMessage `json:"walk,omitempty"`
}

func (m listMembers) stream(a *account) sources.Stream {
	client, exports, memory := a.client, a.exports, a.env.Memory
	members := restList("list_members", "lists/%d/leads.json", api.ReadLeads, "One row per lead on a static list.").keyedBy("listId", "id")
	members.Query = url.Values{"fields": {"id"}}
	ch := child{list: members, of: m.of}
	stream := ch.stream(a)
	stream.Abandon, stream.Estimate = exports.Abandon(bulk.Leads), m.estimate(client, exports, memory)
	stream.Prepare = func(context.Context, sources.Watcher) (sources.Plan, error) {
		return sources.Plan{Metered: sources.Metered{Quota: exports.Budget}}, nil
	}
	stream.Read = func(ctx context.Context, task sources.Task) (_ sources.Outcome, err error) {
		r := &memberRead{client: client, exports: exports, memory: memory, Output: task.Output, child: ch, task: task, sizes: longLists(memory)}
		if r.at, err = sources.Resume(task.Position, listMembersPosition{}); err != nil {
			return sources.Outcome{}, err
		}
		// A position without an export in its past is the walk's own.
		if r.at.List == 0 {
			r.at.Walk = task.Position
		}
		task.Output, task.Position = r, r.at.Walk
		r.child.inTurn = r.wasLong
		return sources.Outcome{}, r.child.walk(ctx, client, task, stream.Columns, r.readList)
	}
	return stream
}

// estimate knows a long list only once it has been read, since Marketo tells no list's size.
func (m listMembers) estimate(c *api.Client, exports *bulk.Exporter, memory sources.Memory) func(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	return func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		lists, err := m.of.parents(ctx, c, q.Watcher)
		if err != nil {
			return sources.Estimate{}, keepIfNotFound(q.Watcher, err)
		}
		sizes, long := longLists(memory), 0
		for _, l := range lists {
			if sizes[l.id] > 0 {
				long++
			}
		}
		var export sources.Cost
		if long > 0 {
			export, err = exports.Cost(ctx, q.Watcher, bulk.Leads)
		}
		return sources.Estimate{Read: listingCost(len(lists)).Plus(len(lists)-long, sources.Cost{Calls: 1}).Plus(long, export), AtLeast: true}, err
	}
}

func longLists(memory sources.Memory) map[int64]int64 {
	sizes := map[int64]int64{}
	maps.Copy(sizes, sources.Recall(memory, longListsMemory, map[int64]int64{}))
	return sizes
}

func (r *memberRead) Checkpoint(ctx context.Context, walk json.RawMessage) error {
	r.at.Walk = walk
	if r.at.List == 0 {
		return r.Output.Checkpoint(ctx, walk)
	}
	return row.Checkpoint(ctx, r.Output, r.at)
}

// wasLong picks the lists that may be exported at once. An export saves positions, so it waits for its turn.
func (r *memberRead) wasLong(id int64) bool {
	return r.sizes[id] > 0 || r.at.Loads[id] > 0 || r.at.List == id
}

// readList begins with calls, unless the list was long last time, and turns to an export once it proves long.
func (r *memberRead) readList(ctx context.Context, rows *jsonrow.Decoder, id int64, workspace string, turn *paging.Turn) error {
	const bothReads = 2
	inTurn := turn.HasCome()
	if inTurn && r.at.Loads[id] >= bothReads {
		return nil
	}
	exportFailed := false
	export := func() (size int64, done bool, err error) {
		size, err = r.export(ctx, id, workspace)
		if _, failed := errors.AsType[*problem.Problem](err); !failed && !api.ExportQuotaSpent(err) {
			return size, true, err
		}
		// A list that has just been deleted is refused too, which says nothing of the others.
		exportFailed, r.byCalls = true, !api.HasCode(err, api.CodeInvalidData) && !api.NothingFound(err)
		r.task.Watcher.Log().Warn("a long list is read by calls, since it cannot be exported now", "list", id, "error", err)
		return 0, false, nil
	}
	if inTurn && ((r.sizes[id] > 0 && !r.byCalls) || (r.at.List == id && r.at.ExportID != "")) {
		if size, done, err := export(); done {
			return r.noteSize(ctx, id, size, err)
		}
	}
	var size int64
	one := r.child.under(id, workspace)
	one.pages = func(ctx context.Context, c *api.Client, w sources.Watcher, page api.Request, use func([]json.RawMessage) error) error {
		page.Paged = func(next string) error {
			if next == "" || size < longList {
				return nil
			}
			if err := turn.Await(ctx); err != nil || r.byCalls || exportFailed {
				return err
			}
			if err := errors.Join(rows.Flush(ctx), r.noteSize(ctx, id, size, nil)); err != nil {
				return err
			}
			exported, done, err := export()
			if !done || err != nil {
				return err
			}
			size = exported
			return api.ErrEnough
		}
		return api.EachTokenPage(ctx, c, w, page, func(members []json.RawMessage) error {
			size += int64(len(members))
			return use(members)
		})
	}
	_, err := one.read(ctx, r.client, r.task.Watcher, rows, turn)
	if err != nil && !errors.Is(err, api.ErrEnough) {
		return err
	}
	return turn.Do(0, func() error { return r.noteSize(ctx, id, size, nil) })
}

// noteSize remembers how long a list is, unless reading it failed.
func (r *memberRead) noteSize(ctx context.Context, id, size int64, err error) error {
	if size < longList {
		size = 0
	}
	if err != nil || size == r.sizes[id] {
		return err
	}
	r.sizes[id] = size
	if size == 0 {
		delete(r.sizes, id)
	}
	return sources.Remember(ctx, r.memory, longListsMemory, r.sizes)
}

// export loads one list's members, and returns how many they are.
func (r *memberRead) export(ctx context.Context, id int64, workspace string) (int64, error) {
	if r.at.List != id {
		r.at.List, r.at.ExportID = id, ""
	}
	layout := bulk.Layout{
		Columns: jsonrow.Schema(schemas, r.child.name), StampedByEngine: true, Needs: "id",
		Fixed: []bulk.FixedValue{{Column: row.Column{Name: "listId", Type: row.Integer}, Text: strconv.FormatInt(id, 10)}},
	}
	if workspace != "" {
		layout.Fixed = append(layout.Fixed, bulk.FixedValue{Column: row.Column{Name: bulk.WorkspaceField, Type: row.Text}, Text: workspace})
	}
	task := r.task
	task.Metered.ExpectedBytes = r.sizes[id] * memberBytes
	x := bulk.Export{
		Exporter: r.exports, Kind: bulk.Leads, Task: task, Order: bulk.Order{Fields: []string{"id"}, Filter: bulk.Filter{StaticListID: id}}, Layout: layout, ID: r.at.ExportID,
		Save: func(exportID string) error {
			r.at.ExportID = exportID
			return row.Checkpoint(ctx, r.Output, r.at)
		},
	}
	if err := x.RunInTurn(ctx); err != nil {
		return 0, err
	}
	if r.at.Loads == nil {
		r.at.Loads = map[int64]int{}
	}
	r.at.ExportID = ""
	// The walk saves its position after a first read, but not after a second.
	r.at.Loads[id]++
	if r.at.Loads[id] == 1 {
		return x.Rows, nil
	}
	return x.Rows, row.Checkpoint(ctx, r.Output, r.at)
}
