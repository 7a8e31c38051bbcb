package export

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"tapdeck/storage/query"
)

// sum sums up rows, whatever their order.
type sum struct {
	rows      int64
	high, low uint64
}

// content is some rows, and the span that they lie within.
type content struct {
	sum
	span query.Span
}

func (c *content) add(more content) {
	if c.rows == 0 {
		c.span = more.span
	}
	c.span = query.Span{First: min(c.span.First, more.span.First), Last: max(c.span.Last, more.span.Last)}
	c.sum = sum{c.rows + more.rows, c.high + more.high, c.low + more.low}
}

// survey is what was seen in some of a table's rows.
type survey struct {
	profiles []profile
	days     map[string]*content
}

// scan reads the whole table. It fills the profiles, and returns each day's content.
func scan(ctx context.Context, dump *query.Dump, table query.DumpTable, profiles []profile) (map[string]*content, error) {
	spans, err := dump.Spans(table)
	if err != nil {
		return nil, err
	}
	parts := make([]survey, len(spans))
	err = dump.SideBySide(ctx, len(spans), func(ctx context.Context, dump *query.Dump, i int) error {
		parts[i] = survey{slices.Clone(profiles), map[string]*content{}}
		rows, err := dump.Rows(ctx, table, spans[i])
		if err != nil {
			return err
		}
		return parts[i].read(rows, table)
	})
	if err != nil {
		return nil, err
	}
	whole := survey{profiles, map[string]*content{}}
	for _, part := range parts {
		for i := range profiles {
			profiles[i].merge(&part.profiles[i])
		}
		for day, c := range part.days {
			whole.on([]byte(day)).add(*c)
		}
	}
	// An empty table gets a file too, for its schema.
	if len(whole.days) == 0 {
		whole.on(nil)
	}
	return whole.days, nil
}

func (s survey) on(day []byte) *content {
	c := s.days[string(day)]
	if c == nil {
		c = &content{}
		s.days[string(day)] = c
	}
	return c
}

var errNotInUTC = errors.New("a time is not in the form that we store")

// startsWithItsDay is true of a null, a date and a time in UTC.
func startsWithItsDay(v *query.Value) bool {
	const dayLength = len(time.DateOnly)
	if v.Kind != query.Text || len(v.Bytes) < dayLength {
		return v.Kind == query.Null
	}
	_, isDay := asDate.micros(v.Bytes[:dayLength])
	return isDay && (len(v.Bytes) == dayLength || v.Bytes[len(v.Bytes)-1] == 'Z')
}

func (s survey) read(rows query.Rows, table query.DumpTable) error {
	timeAt := slices.IndexFunc(s.profiles, func(p profile) bool { return p.Name == table.TimeColumn })
	asOf := slices.IndexFunc(s.profiles, func(p profile) bool { return p.Name == asOfColumn && p.stated != unstated })
	var encoded []byte
	return query.EachRow(rows, func(row []query.Value) error {
		if table.TimesInUTC && (timeAt < 0 || !startsWithItsDay(&row[timeAt])) {
			return errNotInUTC
		}
		encoded = encoded[:0]
		for i := range s.profiles {
			switch v := &row[i]; {
			case i == asOf:
				s.profiles[i].note(v)
			case v.Kind == query.Null:
				encoded = append(encoded, byte(query.Null), 0) // As appendValue would, for most of a wide table's values.
			default:
				s.profiles[i].note(v)
				encoded = appendValue(encoded, v)
			}
		}
		var rowid int64
		var day []byte
		if added := row[len(s.profiles):]; len(added) > 0 {
			rowid, day = added[0].Int(), added[len(added)-1].Bytes
		}
		hash := xxh3.Hash128(encoded)
		s.on(day).add(content{sum{1, hash.Hi, hash.Lo}, query.Span{First: rowid, Last: rowid}})
		return nil
	})
}
