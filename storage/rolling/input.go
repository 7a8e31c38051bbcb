package rolling

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

// limits bound what one result keeps.
type limits struct {
	groups int
	// memory is the bytes of all groups, their windows, and the rows that wait.
	memory int
	// lookahead is the bytes of rows that are read past a row in search of its ties.
	lookahead int
}

var statedLimits = limits{groups: 1_000_000, memory: 1 << 30, lookahead: 16 << 20}

type memory struct{ used int }

// batchValues is about how many values one call of Next gives.
const batchValues = 4096

// group is the rows that share a value of Options.By, or else all rows.
type group struct {
	window
	// index counts groups in the order in which they first appear.
	index int
	name  query.Value
	rows  int64
	// first and last are the times of its first row and its latest.
	first, last int64
	// step, start and end are those of its next window, for OverTime, and ties its rows at last, for Trailing.
	step, start, end int64
	ties             *ties
}

const groupBytes = 400

// groupKey is equal where GROUP BY finds values equal: 1 and 1.0 are, and '1' is not.
type groupKey struct {
	kind query.Kind
	bits int64
	text string
}

func keyOfGroup(v query.Value) groupKey {
	switch f := v.Float(); {
	case v.Kind == query.Null:
		return groupKey{}
	case !v.IsNumber():
		return groupKey{kind: v.Kind, text: string(v.Bytes)}
	case v.Kind == query.Real && f == math.Trunc(f) && -1<<63 <= f && f < 1<<63:
		return groupKey{kind: query.Integer, bits: int64(f)}
	default:
		return groupKey{kind: v.Kind, bits: sampleOf(0, v).bits}
	}
}

// input reads rows one at a time, checks them, and finds their groups.
type input struct {
	source  query.Rows
	options Options
	limits  limits
	// timeFlag is the flag that makes the first column the time, if any.
	timeFlag string
	calendar calendar
	// by is the index of the groups' column, or -1.
	width, by int
	// mistake is in the columns, and is reported in place of the first row.
	mistake error

	unread []query.Value
	read   int64
	ended  bool
	byKey  map[groupKey]*group
	groups []*group
	memory memory
}

// entry is a row, which is valid until the next is read.
type entry struct {
	row   []query.Value
	value query.Value
	group *group
	// at is the row's time, or else its number in its group. tied means that the group's row before has the same.
	at   int64
	tied bool
}

func newInput(source query.Rows, options Options, timeFlag string) *input {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	in := &input{source: source, options: options, limits: statedLimits, timeFlag: timeFlag, width: len(source.Columns()), by: -1, byKey: map[groupKey]*group{}}
	if timeFlag != "" && in.width < 2 {
		in.mistake = mistakef("%s needs two columns: the time first, and the value last", timeFlag)
	} else if options.By != "" {
		in.mistake = in.findGroupColumn()
	}
	return in
}

// Columns are the source's, and then the figures.
func (in *input) Columns() []query.Column {
	return slices.Concat(in.source.Columns(), in.options.columns())
}

func mistakef(format string, args ...any) error {
	return &query.Error{Message: fmt.Sprintf(format, args...)}
}

func (in *input) findGroupColumn() error {
	var names []string
	for i, column := range in.source.Columns() {
		names = append(names, column.Name)
		if !strings.EqualFold(column.Name, in.options.By) {
			continue
		}
		if in.by >= 0 {
			return mistakef("--by %.40q fits two columns of the result; rename one with AS", in.options.By)
		}
		in.by = i
	}
	switch {
	case in.by < 0:
		return mistakef("--by %.40q is not a column of the result; %s", in.options.By, parse.Suggest(in.options.By, names))
	case in.by == in.width-1:
		return mistakef("--by %.40q is the last column, which must be the value; select the group before it", in.options.By)
	case in.by == 0 && in.timeFlag != "":
		return mistakef("--by %.40q is the first column, which must be the time; select the group after it", in.options.By)
	default:
		return nil
	}
}

// take is next for a loop that goes on after the last row. It sets ended in place of returning io.EOF.
func (in *input) take() (entry, error) {
	e, err := in.next()
	if errors.Is(err, io.EOF) {
		in.ended, err = true, nil
	}
	return e, err
}

// next returns io.EOF after the last row.
func (in *input) next() (e entry, err error) {
	switch {
	case in.mistake != nil:
		return e, in.mistake
	case in.memory.used > in.limits.memory:
		return e, mistakef("at row %d the windows hold more than the limit of %d MiB; use a shorter window or fewer groups, or GROUP BY in the query first", in.read, in.limits.memory>>20)
	case len(in.unread) == 0:
		if in.unread, err = in.source.Next(); err != nil {
			return e, err
		}
	}
	e.row, in.unread, in.read = in.unread[:in.width], in.unread[in.width:], in.read+1
	if e.group, err = in.groupOf(e.row); err != nil {
		return e, err
	}
	g := e.group
	e.at = g.rows
	if in.timeFlag != "" {
		if e.at, err = in.timeOf(e); err != nil {
			return e, err
		}
	}
	e.value = e.row[in.width-1]
	if e.value.Kind >= query.Text {
		return e, notANumber(in.source, in.read, e.value)
	}
	if g.rows == 0 {
		g.first, g.last = e.at, e.at
	}
	e.tied, g.last, g.rows = g.rows > 0 && e.at == g.last, e.at, g.rows+1
	return e, nil
}

func (in *input) groupOf(row []query.Value) (*group, error) {
	var name query.Value
	if in.by >= 0 {
		name = row[in.by]
	} else if len(in.groups) > 0 {
		return in.groups[0], nil
	}
	key := keyOfGroup(name)
	if g := in.byKey[key]; g != nil {
		return g, nil
	}
	if len(in.groups) == in.limits.groups {
		return nil, mistakef("row %d is past the limit of %d groups; narrow the query, or give --by a column with fewer values", in.read, in.limits.groups)
	}
	g := &group{window: window{figures: in.options.figures(), memory: &in.memory}, index: len(in.groups), name: query.Keep([]query.Value{name})[0]}
	in.byKey[key], in.groups = g, append(in.groups, g)
	in.memory.used += groupBytes + 2*len(name.Bytes)
	return g, nil
}

func (in *input) timeOf(e entry) (int64, error) {
	t, isTime := e.row[0].Time()
	if in.read == 1 {
		in.calendar = calendarFor(e.row[0], in.options.Zone)
	}
	// Labels and moments may be mixed.
	if zone := in.options.Zone; zone != time.UTC {
		if label := isLabel(e.row[0]); label && in.calendar.zone == zone {
			t = parse.FromWall(t, zone)
		} else if !label && in.calendar.zone != zone {
			t = parse.Wall(t.In(zone))
		}
	}
	switch at := t.UnixMicro(); {
	case !isTime:
		return 0, in.wrongTime(e, "which must hold times such as 2026-01-31T08:00:00Z; for epoch seconds use datetime(t, 'unixepoch')")
	case in.options.IfDays != nil && len(e.row[0].Bytes) <= len(time.DateOnly):
		return 0, mistakef("%v", in.options.IfDays)
	case e.group.rows == 0 || at >= e.group.last:
		return at, nil
	case in.by >= 0:
		return 0, in.wrongTime(e, "which is earlier than the row before in its group; sort the rows by time with ORDER BY 1")
	default:
		return 0, in.wrongTime(e, "which is earlier than the row before; sort the rows by time with ORDER BY 1")
	}
}

func (in *input) wrongTime(e entry, what string) error {
	return mistakef("row %d has %.40q in %.40q, the first column, %s", in.read, cmp.Or(e.row[0].String(), "NULL"), in.source.Columns()[0].Name, what)
}
