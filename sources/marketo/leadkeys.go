package marketo

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// keyExports lets streams that run together share their exports of the leads' keys: a download is not charged.
type keyExports struct {
	// lock guards latest, and is held until an export's file is here.
	lock   *sources.Slots
	latest map[keyOrder]*keyExport
	// made numbers the exports, so that a read takes none that is older than itself.
	made atomic.Int64
	// roles is held while one batch of leads is asked for its roles, and guards each keyExport's withRoles.
	roles *sources.Slots
}

func newKeyExports() *keyExports {
	return &keyExports{
		lock: sources.NewSlots(1, "Waiting for another stream's export of the leads' keys"), latest: map[keyOrder]*keyExport{},
		roles: sources.NewSlots(1, "Waiting for another stream's lookup of opportunity roles"),
	}
}

// keyOrder is what makes two exports of keys the same.
type keyOrder struct {
	from   int64
	fields string
}

// keyExport is the export of the leads that were created in one window.
type keyExport struct {
	id     string
	number int64
	window span.Range
	last   bool
	// withRoles marks, for each batch of the file's leads that was looked up, those that have a role.
	withRoles [][]bool
}

// leadKeys is what a keyWalk needs, for the streams that are found through the leads.
type leadKeys struct {
	client  *api.Client
	exports *bulk.Exporter
	oldest  oldestLead
	shared  *keyExports
	// estimatedBy is the stream whose estimate has the exports that several share.
	estimatedBy *atomic.Pointer[crmStream]
}

// keyWalk exports a few fields of every lead in the account, whatever start_date says, a window of creation at a time.
type keyWalk struct {
	leadKeys
	task   sources.Task
	fields []string
	// see gets each lead's fields, empty for a null. begin comes before a window's leads, and end after them.
	begin func(*keyExport)
	see   func(ctx context.Context, values []string) error
	end   func(context.Context) error

	// began is how many exports had been made when the read began.
	began int64
}

type keyPosition struct {
	bulk.Position
	// Window is that of the export. Without one, it is empty and lies where the next begins.
	Window span.Range `json:"window"`
	// Last means that it reaches the present, and Done that it has been read too.
	Last bool `json:"last,omitempty"`
	Done bool `json:"done,omitempty"`
}

func (k keyWalk) run(ctx context.Context) error {
	at, err := sources.Resume(k.task.Position, keyPosition{})
	if err == nil && at.Window.From.IsZero() {
		at.Window.From, err = k.oldest.firstKeyTime(ctx, k.task.Watcher, k.task.Window.From)
	}
	for first := at.Window.From; err == nil && !at.Done; {
		k.task.Watcher.Progress(int64(at.Window.From.Sub(first)), int64(k.client.Now().Sub(first)))
		err = k.window(ctx, &at)
		if err == nil {
			err = k.end(ctx)
		}
		if err == nil {
			at = keyPosition{Window: span.Range{From: at.Window.To, To: at.Window.To}, Done: at.Last}
			err = row.Checkpoint(ctx, k.task.Output, at)
		}
	}
	return err
}

// window reads the one that at names, and sets its end.
func (k keyWalk) window(ctx context.Context, at *keyPosition) error {
	task, shared := k.task, k.shared
	task.Fresh = false // No row comes from these files.
	if at.ExportID == "" && task.Metered.GiveWay != nil {
		if err := task.Metered.GiveWay(ctx); err != nil {
			return err
		}
	}
	turn, err := shared.lock.Acquire(ctx, task.Watcher, sources.Pacing)
	defer turn.Release()
	if err != nil {
		return err
	}
	slot, err := k.exports.Slots.Acquire(ctx, task.Watcher, sources.Pacing)
	defer slot.Release()
	if err != nil {
		return err
	}
	which, file := keyOrder{at.Window.From.Unix(), strings.Join(k.fields, ",")}, &keyExport{id: at.ExportID, window: at.Window, last: at.Last}
	if other := shared.latest[which]; file.id == "" && other != nil && other.number > k.began {
		file = other
	} else if file.id == "" {
		file.number = shared.made.Add(1)
		file.window = span.Range{From: at.Window.From, To: at.Window.From.Add(k.exports.Longest)}.Until(k.client.Now().Truncate(time.Second))
		file.last = file.window.Length() < k.exports.Longest
	}
	at.Window, at.Last = file.window, file.last
	if at.Window.Empty() {
		return nil
	}
	x := bulk.Export{Exporter: k.exports, Kind: bulk.Leads, Task: task, ID: file.id, Order: bulk.Order{Fields: k.fields, Filter: bulk.Filter{CreatedAt: bulk.PeriodOf(at.Window)}}}
	x.Save = func(id string) error {
		at.ExportID = id
		return row.Checkpoint(ctx, task.Output, at)
	}
	if file.id != at.ExportID {
		if err := x.Save(file.id); err != nil {
			return err
		}
	}
	x.Task.Windowed.ReleaseSlot = sync.OnceFunc(func() {
		if x.ID != file.id {
			file = &keyExport{id: x.ID, number: file.number, window: file.window, last: file.last}
		}
		shared.latest[which] = file
		k.begin(file)
		slot.Release()
		turn.Release()
	})
	scan := bulk.KeyScan{Fields: k.fields, See: func(values []string) error { return k.see(ctx, values) }}
	x.Layout = scan.Layout()
	size, err := x.Run(ctx)
	if err == nil && x.Rows == 0 {
		err = k.oldest.noteNoLeads(ctx, at.Window)
	}
	// A shared export counts too, since any of its streams may be the one that is estimated for all.
	if err == nil && task.Metered.Charged != nil {
		task.Metered.Charged(size)
	}
	return cmp.Or(err, scan.Err)
}

// cost is that of the exports that are left. The lookups come on top.
func (k leadKeys) cost(ctx context.Context, q sources.EstimateRequest) (cost sources.Cost, err error) {
	var at keyPosition
	if len(q.Positions) > 0 {
		at, err = sources.Resume(q.Positions[0], at)
		if err != nil || at.Done {
			return cost, err
		}
	}
	if at.Window.From.IsZero() {
		if at.Window.From, err = k.oldest.firstKeyTime(ctx, q.Watcher, q.Start); err != nil {
			return cost, err
		}
		cost = listingCost(0)
	}
	one, err := k.exports.Cost(ctx, q.Watcher, bulk.Leads)
	if err != nil {
		return cost, err
	}
	first, err := k.exports.ResumeCost(ctx, q.Watcher, bulk.Leads, at.ExportID, one)
	return cost.Plus(1, first).Plus(int(k.client.Now().Sub(at.Window.From)/k.exports.Longest), one), err
}
