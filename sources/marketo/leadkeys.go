package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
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
	// roles is held while one batch of leads is asked for its roles, and guards what each keyExport knows of roles.
	roles *sources.Slots
	// file stands for the file's leads.
	file atomic.Pointer[keyExport]
}

func newKeyExports() *keyExports {
	return &keyExports{
		lock: sources.NewSlots(1, "Waiting for another stream's export of the leads' keys"), latest: map[keyOrder]*keyExport{},
		roles: sources.NewSlots(1, "Waiting for another stream's lookup of opportunity roles"),
	}
}

// ofFile is shared like an export, by the reads that began before it was made.
func (e *keyExports) ofFile(began int64) *keyExport {
	if last := e.file.Load(); last == nil || last.number <= began {
		e.file.CompareAndSwap(last, &keyExport{number: e.made.Add(1)})
	}
	return e.file.Load()
}

// keyOrder is what makes two exports of keys the same.
type keyOrder struct {
	from     int64
	fields   string
	byChange bool
}

// keyExport is the export of the leads that were created or changed in one window. Without an id it stands for the file's leads.
type keyExport struct {
	id     string
	number int64
	window span.Range
	last   bool
	// asked are the leads that were looked up for their roles, and withRoles those that have one.
	asked, withRoles idSet
}

// leadKeys is what a keyWalk needs, for the streams that are found through the leads.
type leadKeys struct {
	client  *api.Client
	exports *bulk.Exporter
	oldest  oldestLead
	shared  *keyExports
	// estimatedBy is the stream whose estimate has the exports that several share.
	estimatedBy *atomic.Pointer[crmStream]

	env               sources.Env
	changes           changeFilter
	attributionWindow time.Duration
}

// keyWalk exports a few fields of every lead in the account, whatever start_date says, a window of creation at a time.
// If the file has them all, it takes those, and exports only the leads that are new or changed since.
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
	// file has at least the wanted fields. The others are empty in its leads.
	file   storedLeads
	wanted []string
}

type keyPosition struct {
	bulk.Position
	// Window is that of the export. Without one, it is empty and lies where the next begins.
	Window span.Range `json:"window"`
	// Last means that it reaches the present, and Done that it has been read too.
	Last bool `json:"last,omitempty"`
	Done bool `json:"done,omitempty"`
	// InFile means that the file's leads are being read, and are done up to the id After. ByChange is the filter of the windows.
	InFile   bool   `json:"in_file,omitempty"`
	After    string `json:"after,omitempty"`
	ByChange bool   `json:"by_change,omitempty"`
}

// resumeKeys returns a position without a window if all leads are to be exported.
func resumeKeys(position json.RawMessage, file storedLeads) (keyPosition, error) {
	at, err := sources.Resume(position, keyPosition{})
	if at.InFile && !file.serves() {
		at = keyPosition{}
	}
	if at.Window.From.IsZero() && file.serves() {
		at = keyPosition{InFile: true, ByChange: file.byChange, Window: span.Range{From: file.since, To: file.since}}
	}
	return at, err
}

func (k keyWalk) run(ctx context.Context) error {
	at, err := resumeKeys(k.task.Position, k.file)
	if err == nil && at.InFile {
		err = k.readFile(ctx, &at)
	}
	if err == nil {
		err = k.export(ctx, at)
	}
	if at.ByChange && api.HasCode(err, api.CodeUnsupportedFilter) {
		return k.export(ctx, keyPosition{})
	}
	return err
}

func (k keyWalk) readFile(ctx context.Context, at *keyPosition) error {
	k.begin(k.shared.ofFile(k.began))
	values, seen := make([]string, len(k.fields)), int64(0)
	err := k.file.each(ctx, sources.HeldPage{Fields: k.wanted, After: at.After}, func(leads [][]string) error {
		for _, lead := range leads {
			for i, name := range k.wanted {
				values[slices.Index(k.fields, name)] = lead[i]
			}
			if err := k.see(ctx, values); err != nil {
				return err
			}
			at.After, seen = lead[0], seen+1
		}
		k.task.Watcher.Progress(seen, max(seen, k.file.Rows))
		if err := k.end(ctx); err != nil {
			return err
		}
		return row.Checkpoint(ctx, k.task.Output, at)
	})
	at.InFile, at.After = false, ""
	return err
}

func (k keyWalk) export(ctx context.Context, at keyPosition) (err error) {
	if at.Window.From.IsZero() {
		at.Window.From, err = k.oldest.firstKeyTime(ctx, k.task.Watcher, k.task.Window.From)
	}
	for first := at.Window.From; err == nil && !at.Done; {
		k.task.Watcher.Progress(int64(at.Window.From.Sub(first)), int64(k.client.Now().Sub(first)))
		err = k.window(ctx, &at)
		if err == nil {
			err = k.end(ctx)
		}
		if err == nil {
			at = keyPosition{Window: span.Range{From: at.Window.To, To: at.Window.To}, Done: at.Last, ByChange: at.ByChange}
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
	which, file := keyOrder{at.Window.From.Unix(), strings.Join(k.fields, ","), at.ByChange}, &keyExport{id: at.ExportID, window: at.Window, last: at.Last}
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
	if at.ByChange {
		x.Order.Filter = bulk.Filter{UpdatedAt: bulk.PeriodOf(at.Window)}
	}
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
	if err == nil && x.Rows == 0 && !at.ByChange {
		err = k.oldest.noteNoLeads(ctx, at.Window)
	}
	// A shared export counts too, since any of its streams may be the one that is estimated for all.
	if err == nil && task.Metered.Charged != nil {
		task.Metered.Charged(size)
	}
	return cmp.Or(err, scan.Err)
}

// cost is that of the exports that are left. The lookups come on top.
func (k leadKeys) cost(ctx context.Context, q sources.EstimateRequest, file storedLeads) (cost sources.Cost, err error) {
	var position json.RawMessage
	if len(q.Positions) > 0 {
		position = q.Positions[0]
	}
	at, err := resumeKeys(position, file)
	if err != nil || at.Done {
		return cost, err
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
