package rest

import (
	"context"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// price goes by the first page. Its calls are a floor, since a list may be read twice and a child may have pages.
func (l *list) price(ctx context.Context, inquiry sources.EstimateRequest) (tariff sources.Estimate, err error) {
	one := sources.Cost{Calls: 1}
	tariff = sources.Estimate{Read: one, Count: one, AtLeast: true}
	task := sources.Task{Window: span.Range{From: inquiry.Start}}
	if len(inquiry.Positions) > 0 || (l.cursor.given() && !l.startOf(task).IsZero()) {
		return tariff, nil // Only a part of the list is due.
	}
	top := l
	for top.above != nil {
		top = top.above
	}
	w := &walk{list: top, watcher: inquiry.Watcher, use: func([]byte) error { return nil }, seen: map[uint64]sighting{}}
	first, err := w.readFirst(ctx)
	if err != nil || first.records == 0 {
		return tariff, err
	}
	size := int64(first.records)
	total, counted := w.totalIn(first)
	if !counted || total < size || top.paging.style == noPaging {
		total, counted = size, false
	}
	tariff.Read.Calls = int((total + size - 1) / size)
	if l != top {
		tariff.Read.Calls += int(total)
	} else if counted {
		tariff.Rows = &total
	}
	return tariff, nil
}
