package rest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
)

// usualTotalHeaders are heeded if the config names no total.
var usualTotalHeaders = []string{"X-Total-Count", "X-Total", "X-WP-Total", "Content-Range"}

// totalIsFloor means that the server has stopped counting, as Elasticsearch does at 10,000.
func (r reply) totalIsFloor() bool {
	for path, v := range r.Members {
		if strings.HasSuffix(path, "total.relation") && textOf(v) == "gte" {
			return true
		}
	}
	return false
}

// totalAt also reads a range with its total, such as 0-24/319.
func (r reply) totalAt(p place) (total int64, known bool) {
	text := textOf(r.at(p))
	total, err := strconv.ParseInt(text[strings.LastIndex(text, "/")+1:], 10, 64)
	return total, err == nil && total >= 0
}

// totalIn gives the configured total, or else one under a usual name.
func (w *walk) totalIn(p page) (total int64, known bool) {
	if w.total.given() || w.ignoresTotal {
		return p.totalAt(w.total)
	}
	for _, header := range usualTotalHeaders {
		total, known = p.totalAt(place{header: header})
		if known {
			return total, true
		}
	}
	// A field may count without regard to the cursor's filter, and `count` may be the size of a page.
	unpaged := w.paging.style == unsaid
	if !unpaged && w.isFiltered() {
		return 0, false
	}
	total = w.usualTotal(p.reply, unpaged)
	if total == 0 && w.numbered() {
		return w.countOfAll(p)
	}
	return total, total > int64(p.records)
}

// countOfAll takes `count` for a total once a later page shows that it is neither the size of a page nor the records so far.
func (w *walk) countOfAll(p page) (total int64, known bool) {
	total = w.usualTotal(p.reply, true)
	if w.Total != nil {
		return total, total == *w.Total
	}
	_, size := w.askedSize()
	return total, w.Pages > 0 && p.unseen > 0 && total > w.Records+int64(p.records) && total != int64(size)
}

// usualTotal is the greatest number under a usual name for a total, or 0.
func (r *resource) usualTotal(p reply, orCount bool) (total int64) {
	beside := r.records[:strings.LastIndex(r.records, ".")+1]
	for path := range p.Members {
		if n, isNumber := p.totalAt(place{field: path}); isNumber {
			if name := countsRecords.FindStringSubmatch(names.SnakeCase(strings.TrimPrefix(path, beside))); name != nil && (orCount || name[1] != "count") {
				total = max(total, n)
			}
		}
	}
	return total
}

func (w *walk) noteTotal(p page) error {
	total, known := w.totalIn(p)
	switch {
	case !known && w.total.given() && w.Pages == 0 && p.records > 0:
		return w.missingTotal(p.reply)
	// Past its end, a server may say that there is nothing at all.
	case !known || (p.records == 0 && w.Pages > 0) || p.totalIsFloor():
	case w.Total == nil:
		w.Total, w.Least = &total, total
	default:
		w.Shifted = w.Shifted || (total < *w.Total && w.byPosition())
		w.Total, w.Least = &total, min(w.Least, total)
	}
	return nil
}

func (r *resource) missingTotal(got reply) error {
	names := slices.Sorted(maps.Keys(got.Members))
	if r.total.header != "" {
		names = slices.Sorted(maps.Keys(got.header))
	}
	named, next := r.total.header+r.total.field, "remove total"
	if len(names) > 0 {
		next = parse.Suggest(named, names)
	}
	return r.mistake("total", "names "+strconv.Quote(named)+", where the reply has no number", next)
}

// isFiltered means that the walk has bounds that leave records out.
func (w *walk) isFiltered() bool { return w.asked.narrowed }

// reachedTotal does not believe a total that the records of a list at rest have passed.
func (at progress) reachedTotal() bool {
	return at.Total != nil && (at.Records == *at.Total || (at.Records > *at.Total && at.Shifted))
}
