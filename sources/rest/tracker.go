package rest

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// cursorTracker follows the cursor's field through one read.
type cursorTracker struct {
	*resource
	warnings *warnings
	zone     *time.Location
	watcher  sources.Watcher
	// from and to are the bounds that were sent, if any.
	from, to *cursorValue
	// step is the least difference that their spelling can show.
	step cursorValue

	spelling      spelling
	greatest      *cursorValue
	latest        cursorValue
	dated, others int64
	// unfiltered names a parameter that the server has not heeded.
	unfiltered string
}

func (d *cursorTracker) args(s spelling) requestArgs {
	a := requestArgs{bounds: map[string]value{}, narrowed: d.from != nil}
	put := func(p parameter, name string, m *cursorValue) {
		if m == nil {
			return
		}
		a.bounds[name], d.step = s.write(*m), s.step()
		if !p.isPlaceholder() {
			a = a.with(p, a.bounds[name])
		}
	}
	put(d.cursor.from, fromName, d.from)
	put(d.cursor.to, toName, d.to)
	return a
}

func (d *cursorTracker) observe(object []byte) (m cursorValue, s spelling, err error) {
	v := jsonrow.Lookup(object, d.cursor.field)
	if isNull(v) || string(v) == `""` {
		d.others++
		return m, s, nil
	}
	m, s, ok := parseCursor(v, d.cursor.format)
	if !ok || (d.spelling.Format != "" && s.isTime() != d.spelling.isTime()) {
		return m, s, d.mistake("cursor.field", fmt.Sprintf("has the value %.60s, which is not a time or a number like the others", v), "name another field, or give cursor a format")
	}
	d.dated, d.latest = d.dated+1, m
	if d.greatest == nil || m > *d.greatest {
		d.greatest, d.spelling = &m, s
	}
	// A bound that is spelt more coarsely than the field, as a date is, may stand for all of its step.
	if slack := max(d.step, s.as(d.cursor.format).step()); d.from != nil && m < *d.from-slack {
		d.unfiltered = d.cursor.from.name
	} else if d.to != nil && m > *d.to+slack {
		d.unfiltered = d.cursor.to.name
	}
	return m, s, nil
}

func (d *cursorTracker) add(ctx context.Context, rows *table, object []byte) error {
	m, s, err := d.observe(object)
	if err == nil && s.Format != "" && s.isTime() {
		var column int
		column, err = rows.Column(timeColumn)
		if err == nil {
			rows.Time(column, m.moment(s, d.zone))
		}
	}
	if d.unfiltered != "" {
		d.warnings.once(d.watcher, d.unfiltered, fmt.Sprintf("the server seems to ignore the filter %q: it sends records whose %s is outside it, so every sync reads more than it needs; check resources.%s.cursor", d.unfiltered, d.cursor.field, d.name))
	}
	if err != nil {
		return err
	}
	return rows.add(ctx, object, nil)
}

// conclude fails if no record had the field. One of them is given to show what they have.
func (d *cursorTracker) conclude(record []byte) error {
	if d.others > 0 && d.dated == 0 && len(jsonrow.Lookup(record, d.cursor.field)) == 0 {
		return d.missingField("cursor.field", d.cursor.field, record)
	} else if d.others > 0 {
		d.warnings.once(d.watcher, "undated", fmt.Sprintf("some records have no %s, so the server's filter may leave them out", d.cursor.field))
	}
	return nil
}
