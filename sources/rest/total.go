package rest

import (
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
func (pg *pager) totalIn(p page) (total int64, known bool) {
	if pg.total.given() || pg.ignoresTotal {
		return p.totalAt(pg.total)
	}
	for _, header := range usualTotalHeaders {
		total, known = p.totalAt(place{header: header})
		if known {
			return total, true
		}
	}
	// A field may count without regard to the cursor's filter, and `count` may be the size of a page.
	unpaged := pg.paging.style == unsaid
	if !unpaged && pg.asked.narrowed {
		return 0, false
	}
	total = pg.usualTotal(p.reply, unpaged)
	if total == 0 && pg.numbered() {
		return pg.countOfAll(p)
	}
	return total, total > int64(p.records)
}

// countOfAll takes `count` for a total once a later page shows that it is neither the size of a page nor the records so far.
func (pg *pager) countOfAll(p page) (total int64, known bool) {
	total = pg.usualTotal(p.reply, true)
	if pg.Total != nil {
		return total, total == *pg.Total
	}
	_, size := pg.askedSize()
	return total, pg.Pages > 0 && p.unseen > 0 && total > pg.Records+int64(p.records) && total != int64(size)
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

func (pg *pager) noteTotal(p page) error {
	total, known := pg.totalIn(p)
	switch {
	case !known && pg.total.given() && pg.Pages == 0 && p.records > 0:
		return pg.missingTotal(p.reply)
	// Past its end, a server may say that there is nothing at all.
	case !known || (p.records == 0 && pg.Pages > 0) || p.totalIsFloor():
	case pg.Total == nil:
		pg.Total, pg.Least = &total, total
	default:
		pg.Shifted = pg.Shifted || (total < *pg.Total && pg.byPosition())
		pg.Total, pg.Least = &total, min(pg.Least, total)
	}
	return nil
}

func (r *resource) missingTotal(got reply) error {
	names := got.paths()
	if r.total.header != "" {
		names = sortedKeys(got.header)
	}
	named, next := r.total.header+r.total.field, "remove total"
	if len(names) > 0 {
		next = parse.Suggest(named, names)
	}
	return r.mistake("total", "names "+strconv.Quote(named)+", where the reply has no number", next)
}

// reachedTotal does not believe a total that the records of a list at rest have passed.
func (at progress) reachedTotal() bool {
	return at.Total != nil && (at.Records == *at.Total || (at.Records > *at.Total && at.Shifted))
}
