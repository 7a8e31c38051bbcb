package marketo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// lateActivities looks back a week, a little more often than daily so that a daily job always qualifies.
// Anonymous visits, which are kept for 90 days, join a new lead under their own dates.
var lateActivities = sources.Counting{Unsettled: 7*day + time.Hour, Weekly: 90 * day, Every: 23*time.Hour + 15*time.Minute}

// counter compares a window with the file through exports of little more than the key.
type counter struct {
	client  *api.Client
	exports *bulk.Exporter
	kind    bulk.Kind
	task    sources.Task
	// locating is sources.CountRequest.Locate.
	locating bool
	key      string
	// filter is the one that a read of the window has.
	filter func(span.Range) bulk.Filter
	// people are the fields that tell whose a row is, and date the one that the filter goes by, if any.
	people []string
	date   string
	// only picks the stored rows of the task's parts.
	only row.Match
	// excuse, if set, takes out of the keys that the file lacks those that it should lack.
	excuse func(ctx context.Context, keys []string) ([]string, error)
}

// exportTask is the task under which a count runs its exports. They store no row and save no position.
func exportTask(req sources.CountRequest) sources.Task {
	return sources.Task{
		Window: req.Window, Parts: req.Parts, Plan: req.Plan, Stored: req.Stored, Forgotten: req.Forgotten,
		Output: row.Discard, Watcher: req.Watcher,
		Windowed: sources.WindowedTask{ChangesFrom: req.ChangesFrom},
		Metered:  sources.MeteredTask{ExpectedBytes: req.ExpectedBytes},
	}
}

func (c counter) count(ctx context.Context) ([]sources.RowCount, error) {
	pieces, err := c.countWindow(ctx, c.task.Window)
	return pieces, uncountableIfRefused(err)
}

func uncountableIfRefused(err error) error {
	if api.Refused(err) || errors.Is(err, bulk.ErrColumnMissing) {
		return fmt.Errorf("%w: %w", sources.ErrUncountable, err)
	}
	return err
}

func (c counter) countWindow(ctx context.Context, window span.Range) ([]sources.RowCount, error) {
	var rows int64
	missing := missingKeys{}
	err := c.look(ctx, window, "", func(row keyedRow) {
		rows++
		if row.missing {
			missing.add(row.key)
		}
	})
	if errors.Is(err, sources.ErrWindowTooLarge) {
		return c.countHalves(ctx, window)
	} else if err != nil {
		return nil, err
	}
	// Dates also tell which rows lie on the edge. At `end_date` such rows are expected, and cheaper to rule out first.
	locate := c.locating && c.date != "" && window.Length() > nearPieces
	if missing.count() > 0 && (!locate || window.To.Equal(c.exports.End)) {
		before := missing.count()
		if err := c.dropEdge(ctx, window.To, &missing); err != nil {
			return nil, err
		}
		rows -= before - missing.count()
	}
	if missing.count() > 0 && locate {
		if pieces, err := c.locate(ctx, window); pieces != nil || err != nil {
			return pieces, err
		}
	}
	return []sources.RowCount{c.rowCount(window, rows, missing.count())}, nil
}

func (c counter) countHalves(ctx context.Context, window span.Range) ([]sources.RowCount, error) {
	middle := window.From.Add(window.Length() / 2).Truncate(time.Second)
	first, err := c.countWindow(ctx, window.Until(middle))
	if err != nil {
		return nil, err
	}
	second, err := c.countWindow(ctx, window.Since(middle))
	return append(first, second...), err
}

func (c counter) rowCount(window span.Range, rows, missing int64) sources.RowCount {
	return sources.RowCount{Scope: row.Scope{Window: window, Only: c.only}, Rows: rows, ByKey: true, Missing: missing}
}

// dropEdge takes out the rows that an inclusive endAt added: they are those that the next second has too.
func (c counter) dropEdge(ctx context.Context, edge time.Time, missing *missingKeys) error {
	next := span.Range{From: edge, To: edge.Add(time.Second)}
	if early := next.To.Sub(c.client.Now()); early > 0 {
		if err := c.client.Sleep(ctx, c.task.Watcher, sources.Pacing, "Waiting for the range to end", early); err != nil {
			return err
		}
	}
	c.task.Metered.ExpectedBytes = 0
	return c.look(ctx, next, "", func(row keyedRow) { delete(missing.keys, row.key) })
}

// look exports a window's keys, with the date field if one is given, and shows each row that is not of a forgotten person.
func (c counter) look(ctx context.Context, window span.Range, date string, see func(keyedRow)) error {
	task, fields := c.task, []string{c.key}
	// The slot is kept, since another export may follow.
	task.Window, task.Position, task.Windowed.ReleaseSlot = window, nil, func() {}
	// An older lead that has changed since is in two windows. It counts in the one on the side of its updatedAt.
	if !task.Windowed.ChangesFrom.IsZero() && slices.Contains(row.NamesOf(fieldsToExport(task)), "updatedAt") {
		all := see
		date, see = "updatedAt", func(row keyedRow) {
			if row.missing || row.at.Before(task.Windowed.ChangesFrom) == task.Windowed.InRemainder(window) {
				all(row)
			}
		}
	}
	if task.Forgotten == nil {
		c.people = nil
	}
	for _, name := range slices.Concat(c.people, []string{date}) {
		if name != "" && !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	keys := keyLookup{stored: task.Stored, see: see}
	if c.excuse != nil && task.Forgotten != nil {
		keys.excuse = func(lacking []string) ([]string, error) { return c.excuse(ctx, lacking) }
	}
	layout := bulk.Layout{Needs: c.key, Unstored: true, Scan: func(header []bulk.Cell) func([]bulk.Cell) { return c.scan(header, date, &keys) }}
	if _, _, err := c.exports.Window(ctx, task, c.kind, bulk.Order{Fields: fields, Filter: c.filter(window)}, layout); err != nil {
		return err
	}
	return keys.flush()
}

func (c counter) scan(header []bulk.Cell, date string, keys *keyLookup) func([]bulk.Cell) {
	keyCell, dateCell := bulk.CellNamed(header, c.key), bulk.CellNamed(header, date)
	var personCells []int
	for _, name := range c.people {
		personCells = append(personCells, bulk.CellNamed(header, name))
	}
	return func(cells []bulk.Cell) {
		for i, at := range personCells {
			if at >= 0 && !cells[at].Null() && c.task.Forgotten(c.people[i], string(cells[at].Text)) {
				return
			}
		}
		if cells[keyCell].Null() {
			return
		}
		line := keyedRow{key: string(cells[keyCell].Text)}
		if dateCell >= 0 {
			line.at, _ = row.ParseTime(cells[dateCell].Text)
		}
		keys.add(line)
	}
}
