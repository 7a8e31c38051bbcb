package pendo

import (
	"context"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// count gives the number of rows that the file should have as of the req's position.
func (p people) count(ctx context.Context, c *client, req sources.CountRequest, justRead bool) ([]sources.RowCount, error) {
	at, err := sources.Resume(req.Position, peoplePosition{})
	if err != nil {
		return nil, err
	}
	params, selection := p.scope(c)
	if at.Previous.IsZero() || at.Selection != selection {
		return nil, uncountable("no sync has read them all with these settings")
	}
	stored, err := req.Stored.Rows(row.Scope{})
	if err != nil {
		return nil, err
	}
	pages := byID{source: p.kind + "s", id: p.kind + "Id", params: params, limit: c.pageLimit, changedSince: at.Previous.Add(-c.Lag)}
	form := func(summary step) countForm {
		return func() ([]sources.RowCount, error) {
			q := query{source: pages.source, params: params, doubtEmpty: stored > 0, timeouts: timeoutsBeforeNarrowing}
			rows, err := c.countRows(ctx, req.Watcher, q, summary)
			return []sources.RowCount{{Rows: rows + at.Outside}}, err
		}
	}
	counts, err := c.countBy(ctx, pages.source, form(countStep), form(step{"reduce": step{"count": step{"count": pages.id}}}))
	// A pass has just read the newcomers, so it looks for more only if Pendo counts more rows than are stored.
	if err != nil || (justRead && counts[0].Rows <= stored) {
		return counts, err
	}
	newcomers, err := countNewcomers(ctx, c, req, pages)
	counts[0].Rows = max(counts[0].Rows-newcomers, 0)
	return counts, err
}

// countNewcomers counts those whom the file lacks and the next pass will bring.
func countNewcomers(ctx context.Context, c *client, req sources.CountRequest, changed byID) (newcomers int64, err error) {
	// A page's ids wait until it is whole, each once even if it was sent twice.
	var ids []string
	seen := map[string]bool{}
	err = changed.each(ctx, c, req.Watcher, "", func(object []byte) error {
		if id := idOf(object, changed.id); !seen[id] && (req.Forgotten == nil || !req.Forgotten(changed.id, id)) {
			ids, seen[id] = append(ids, id), true
		}
		return nil
	}, func(string) error {
		lacking, err := req.Stored.Lacks(ids)
		newcomers += int64(len(lacking))
		ids, seen = nil, map[string]bool{}
		return err
	})
	return newcomers, err
}
