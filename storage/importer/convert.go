package importer

import (
	"encoding/json"
	"slices"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/owncsv"
)

// sink takes a row's values, from the left.
type sink interface {
	Null()
	Int(int64)
	Float(float64)
	Text(string)
	TextBytes([]byte)
}

// valueList is the sink for values that are looked at, and not stored.
type valueList []any

func (l *valueList) Null()                 { *l = append(*l, nil) }
func (l *valueList) Int(n int64)           { *l = append(*l, n) }
func (l *valueList) Float(n float64)       { *l = append(*l, n) }
func (l *valueList) Text(text string)      { *l = append(*l, text) }
func (l *valueList) TextBytes(text []byte) { l.Text(string(text)) }

// value is what would be stored for a cell.
func (c *column) value(v cell, zone *time.Location) any {
	var values valueList
	c.readAndPut(&values, v, zone)
	return values[0]
}

func (c *column) readAndPut(to sink, v cell, zone *time.Location) {
	var r reading
	if c.category != freeText {
		r.read(&v)
	}
	c.put(to, &v, &r, zone)
}

// put gives what to store for a cell. It looks at the reading only where the column is not free text.
func (c *column) put(to sink, v *cell, r *reading, zone *time.Location) {
	switch {
	case v.Text == "":
		to.Null()
	case c.asWritten:
		to.Text(v.shown())
	case c.category == freeText && isPaddedAddress(v.Text):
		to.Text(trim(v.Text))
	case c.category == freeText:
		to.Text(owncsv.Unguard(v.shown()))
	case r.category != c.category:
		to.Null()
	case c.category == moment:
		to.TextBytes(c.spellTime(r, zone))
	case c.kind == row.Text:
		to.TextBytes(time.Unix(int64(r.ways[1].number), int64(r.nanos)).UTC().AppendFormat(c.spelled[:0], "15:04:05.999999999"))
	default:
		to.Float(r.ways[c.way].number)
	}
}

// spellTime goes through RFC 3339 where it can, which package time writes several times faster than other layouts.
func (c *column) spellTime(r *reading, zone *time.Location) []byte {
	switch c.kind {
	case row.Date:
		return r.wall(c.way).AppendFormat(c.spelled[:0], time.RFC3339)[:len(time.DateOnly)]
	case row.Time:
		return r.utc(c.way, zone, &c.offsets).AppendFormat(c.spelled[:0], time.RFC3339)
	default:
		return r.utc(c.way, zone, &c.offsets).AppendFormat(c.spelled[:0], c.kind.Layout())
	}
}

// storesLike is true if put gives the same for both.
func (c *column) storesLike(other *column) bool {
	sameKind := c.kind == other.kind || (family(c.kind) == row.Number && family(other.kind) == row.Number)
	return sameKind && c.asWritten == other.asWritten && c.category == other.category && c.way == other.way && c.long == other.long
}

// converter turns rows into the values of settled columns.
type converter struct {
	columns  []*column
	hasExtra bool
	readings []reading
}

func newConverter(columns []*column) *converter {
	return &converter{columns: columns, hasExtra: needExtra(columns), readings: make([]reading, columns[len(columns)-1].index+1)}
}

func (v *converter) readAndPut(to sink, cells []cell) {
	for _, c := range v.columns {
		if c.category != freeText && c.index < len(cells) {
			v.readings[c.index].read(&cells[c.index])
		}
	}
	v.put(to, cells, v.readings)
}

// put takes a reading for each cell.
func (v *converter) put(to sink, cells []cell, readings []reading) {
	for _, c := range v.columns {
		if c.index < len(cells) {
			c.put(to, &cells[c.index], &readings[c.index], c.zone)
		} else {
			to.Null()
		}
	}
	if v.hasExtra {
		v.putExtra(to, cells, readings)
	}
}

// putExtra gives a row's `_extra`: the digits that its columns cannot hold, as JSON.
func (v *converter) putExtra(to sink, cells []cell, readings []reading) {
	digits := map[string]string{}
	for _, c := range v.columns {
		if !c.long || c.index >= len(cells) {
			continue
		}
		if r := &readings[c.index]; r.hasNanos() {
			digits[c.name] = r.utc(c.way, c.zone, &c.offsets).Format("2006-01-02T15:04:05.000000000Z")
		} else if full := r.ways[c.way].digits; full != "" {
			digits[c.name] = full
		}
	}
	if len(digits) == 0 {
		to.Null()
		return
	}
	encoded, _ := json.Marshal(digits) // Strings cannot fail.
	to.TextBytes(encoded)
}

func needExtra(columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return c.long })
}

// columnsOf lists the table's columns.
func columnsOf(columns []*column) (list []row.Column) {
	for _, c := range columns {
		list = append(list, row.Column{Name: c.name, Type: c.kind})
	}
	if needExtra(columns) {
		list = append(list, storage.ExtraColumn())
	}
	return list
}
