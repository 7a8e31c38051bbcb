package marketo

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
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

// keyWalk exports a few fields of every lead in the account, whatever start_date says, a window of creation at a time.
type keyWalk struct {
	*client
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
	exportPosition
	// Window is that of the export. Without one, it is empty and lies where the next begins.
	Window span.Range `json:"window"`
	// Last means that it reaches the present, and Done that it has been read too.
	Last bool `json:"last,omitempty"`
	Done bool `json:"done,omitempty"`
}

func (k keyWalk) run(ctx context.Context) error {
	at, err := sources.Resume(k.task.Position, keyPosition{})
	if err == nil && at.Window.From.IsZero() {
		at.Window.From, err = k.firstKeyTime(ctx, k.task.Watcher, k.task.Window.From)
	}
	for first := at.Window.From; err == nil && !at.Done; {
		k.task.Watcher.Progress(int64(at.Window.From.Sub(first)), int64(k.gate.Now().Sub(first)))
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

// firstKeyTime is firstLeadTime, but never later than the start that the user has set.
func (c *client) firstKeyTime(ctx context.Context, w sources.Watcher, start time.Time) (time.Time, error) {
	first, err := c.firstLeadTime(ctx, w)
	if start.Before(first) && start.After(marketoLaunch) {
		first = start.UTC().Truncate(day)
	}
	return first, err
}

// window reads the one that at names, and sets its end.
func (k keyWalk) window(ctx context.Context, at *keyPosition) error {
	task, shared := k.task, k.keyExports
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
	slot, err := k.jobs.Acquire(ctx, task.Watcher, sources.Pacing)
	defer slot.Release()
	if err != nil {
		return err
	}
	which, file := keyOrder{at.Window.From.Unix(), strings.Join(k.fields, ",")}, &keyExport{id: at.ExportID, window: at.Window, last: at.Last}
	if other := shared.latest[which]; file.id == "" && other != nil && other.number > k.began {
		file = other
	} else if file.id == "" {
		file.number = shared.made.Add(1)
		file.window = span.Range{From: at.Window.From, To: at.Window.From.Add(k.longestExport)}.Until(k.gate.Now().Truncate(time.Second))
		file.last = file.window.Length() < k.longestExport
	}
	at.Window, at.Last = file.window, file.last
	if at.Window.Empty() {
		return nil
	}
	x := exporter{client: k.client, export: leadExport, task: task, id: file.id, order: order{Fields: k.fields, Filter: filter{CreatedAt: spanOf(at.Window)}}}
	x.save = func(id string) error {
		at.ExportID = id
		return row.Checkpoint(ctx, task.Output, at)
	}
	if file.id != at.ExportID {
		if err := x.save(file.id); err != nil {
			return err
		}
	}
	x.task.Windowed.ReleaseSlot = sync.OnceFunc(func() {
		if x.id != file.id {
			file = &keyExport{id: x.id, number: file.number, window: file.window, last: file.last}
		}
		shared.latest[which] = file
		k.begin(file)
		slot.Release()
		turn.Release()
	})
	scan := keyScan{fields: k.fields, see: func(values []string) error { return k.see(ctx, values) }}
	x.layout = scan.layout()
	size, err := x.run(ctx)
	if err == nil && x.rows == 0 {
		err = k.noteNoLeads(ctx, at.Window)
	}
	// A shared export counts too, since any of its streams may be the one that is priced for all.
	if err == nil && task.Metered.Charged != nil {
		task.Metered.Charged(size)
	}
	return cmp.Or(err, scan.err)
}

// cost is that of the exports that are left. The lookups come on top.
func (k keyWalk) cost(ctx context.Context, q sources.EstimateRequest) (cost sources.Cost, err error) {
	var at keyPosition
	if len(q.Positions) > 0 {
		at, err = sources.Resume(q.Positions[0], at)
		if err != nil || at.Done {
			return cost, err
		}
	}
	if at.Window.From.IsZero() {
		if at.Window.From, err = k.firstKeyTime(ctx, q.Watcher, q.Start); err != nil {
			return cost, err
		}
		cost = listingCost(0)
	}
	one, err := k.exportCost(ctx, q.Watcher, leadExport)
	if err != nil {
		return cost, err
	}
	first, err := k.resumeCost(ctx, q.Watcher, leadExport, at.ExportID, one)
	return cost.Plus(1, first).Plus(int(k.gate.Now().Sub(at.Window.From)/k.longestExport), one), err
}

// keyScan passes on some fields of an export's rows, and stores none.
type keyScan struct {
	fields []string
	see    func(values []string) error
	// err is the first that see returned.
	err error
}

func (s *keyScan) layout() csvLayout {
	return csvLayout{unstored: true, scan: func(header []csvCell) func([]csvCell) {
		cells, values := make([]int, len(s.fields)), make([]string, len(s.fields))
		for i, name := range s.fields {
			cells[i] = cellNamed(header, name)
			if cells[i] < 0 {
				s.err = &problem.Problem{What: "Marketo left " + name + " out of an export", Next: "retry later", Err: errColumnMissing}
			}
		}
		return func(row []csvCell) {
			if s.err != nil {
				return
			}
			for i, at := range cells {
				values[i] = ""
				if !row[at].null() {
					values[i] = string(row[at].text)
				}
			}
			s.err = s.see(values)
		}
	}}
}
