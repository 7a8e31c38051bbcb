package rolling

import (
	"cmp"
	"fmt"
	"slices"

	"tapdeck/storage/query"
)

// MaxWindow is the most rows in a window, which takes 16 bytes for each.
const MaxWindow = 100_000_000

// OverRows adds to each row the figures of its last column over the last size rows of its group.
func OverRows(rows query.Rows, size int, options Options) query.Rows {
	if !options.plain() {
		return &overGroupRows{input: newInput(rows, options, ""), size: int64(size)}
	}
	return &overRows{source: rows, integers: typedWindow[int64]{size: size}, reals: typedWindow[float64]{size: size}}
}

// overRows keeps integers and reals in windows of their own, because no one type holds both exactly.
type overRows struct {
	source   query.Rows
	integers typedWindow[int64]
	reals    typedWindow[float64]
	read     int64
	out      []query.Value
}

func (o *overRows) Columns() []query.Column {
	return slices.Concat(o.source.Columns(), Options{}.columns())
}

func (o *overRows) Next() ([]query.Value, error) {
	values, err := o.source.Next()
	if err != nil {
		return nil, err
	}
	width := len(o.source.Columns())
	o.integers.clear()
	o.reals.clear()
	for i := width - 1; i < len(values); i += width {
		v := values[i]
		o.read++
		if v.Kind >= query.Text {
			return nil, notANumber(o.source, o.read, v)
		}
		o.integers.add(v.Int(), v.Kind == query.Integer)
		o.reals.add(v.Float(), v.Kind == query.Real)
	}
	o.integers.push()
	o.reals.push()
	o.out = o.out[:0]
	for i := range len(values) / width {
		low, high := o.integers.extrema(i, query.IntegerValue)
		if realLow, realHigh := o.reals.extrema(i, query.RealValue); low.Kind == query.Null {
			low, high = realLow, realHigh
		} else if realLow.Kind != query.Null {
			low, high = slices.MinFunc([]query.Value{low, realLow}, compare), slices.MaxFunc([]query.Value{high, realHigh}, compare)
		}
		o.out = append(append(o.out, values[i*width:][:width]...), low, high)
	}
	return o.out, nil
}

// typedWindow is the window for integers or for reals, and a batch on its way through. The window starts with the type's first value.
type typedWindow[T Number] struct {
	size                int
	window              *Fixed[T]
	values, lows, highs []T
	nulls               []bool
}

func (l *typedWindow[T]) clear() { l.values, l.nulls = l.values[:0], l.nulls[:0] }

func (l *typedWindow[T]) add(value T, present bool) {
	l.values, l.nulls = append(l.values, value), append(l.nulls, !present)
}

func (l *typedWindow[T]) push() {
	if l.window == nil {
		if !slices.Contains(l.nulls, false) {
			return
		}
		l.window = NewFixed[T](l.size)
	}
	nulls := l.nulls
	if !slices.Contains(nulls, true) {
		nulls = nil
	}
	l.lows, l.highs = append(l.lows[:0], l.values...), append(l.highs[:0], l.values...)
	l.window.Push(l.values, nulls, l.lows, l.highs)
}

func (l *typedWindow[T]) extrema(row int, value func(T) query.Value) (low, high query.Value) {
	if l.window == nil || Empty(l.lows[row], l.highs[row]) {
		return low, high
	}
	return value(l.lows[row]), value(l.highs[row])
}

// compare orders two numbers exactly, even an integer that no float can hold.
func compare(a, b query.Value) int {
	switch order := cmp.Compare(a.Float(), b.Float()); {
	case order != 0 || (a.Kind == query.Real && b.Kind == query.Real):
		return order
	case a.Kind == query.Real:
		return -compare(b, a)
	case b.Kind == query.Integer:
		return cmp.Compare(a.Int(), b.Int())
	case b.Float() >= 1<<63:
		return -1
	default:
		return cmp.Compare(a.Int(), int64(b.Float()))
	}
}

func notANumber(rows query.Rows, row int64, v query.Value) error {
	columns := rows.Columns()
	return &query.Error{Message: fmt.Sprintf("row %d has the text %.40q in %.40q, the last column, which must hold numbers; move the value last, or CAST it",
		row, v.String(), columns[len(columns)-1].Name)}
}
