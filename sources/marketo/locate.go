package marketo

import (
	"context"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

// Each piece that differs costs a job, so near ones are joined, and there are few.
const (
	nearPieces = 6 * time.Hour
	mostPieces = 4
)

type hourCount struct{ rows, missing int64 }

// locate cuts a window into pieces by its rows' dates. It returns none if the dates do not explain what is missing.
func (c counter) locate(ctx context.Context, window span.Range) (pieces []sources.RowCount, err error) {
	hours := make([]hourCount, (window.Length()+time.Hour-1)/time.Hour)
	astray := false
	err = c.look(ctx, window, c.date, func(row keyedRow) {
		if row.at.Before(window.From) || !row.at.Before(window.To) {
			astray = astray || (row.missing && !row.at.Equal(window.To))
			return
		}
		hour := &hours[row.at.Sub(window.From)/time.Hour]
		hour.rows++
		if row.missing {
			hour.missing++
		}
	})
	if err != nil || astray {
		return nil, api.WarnIfRefused(c.task.Watcher, err, "the whole range is read again")
	}
	from := 0
	for _, to := range append(cuts(hours), len(hours)) {
		if to == from {
			continue
		}
		stretch := span.Range{From: window.From.Add(time.Duration(from) * time.Hour), To: window.From.Add(time.Duration(to) * time.Hour)}
		piece := c.rowCount(stretch.Until(window.To), 0, 0)
		for _, hour := range hours[from:to] {
			piece.Rows, piece.Missing = piece.Rows+hour.rows, piece.Missing+hour.missing
		}
		pieces, from = append(pieces, piece), to
	}
	return pieces, nil
}

// cuts returns the start and the end of each run of hours that lack rows.
func cuts(hours []hourCount) []int {
	for near := int(nearPieces / time.Hour); ; near *= 2 {
		var edges []int
		for i, hour := range hours {
			switch last := len(edges) - 1; {
			case hour.missing == 0:
			case last >= 0 && i-edges[last] <= near:
				edges[last] = i + 1
			default:
				edges = append(edges, i, i+1)
			}
		}
		if len(edges) <= 2*mostPieces {
			return edges
		}
	}
}
