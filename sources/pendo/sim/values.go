package sim

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
)

// scalar turns a JSON number into an int64 if it is one, else a float64.
func scalar(v any) any {
	number, ok := v.(json.Number)
	if !ok {
		return v
	}
	if n, err := number.Int64(); err == nil {
		return n
	}
	f, _ := number.Float64() // Out of range reads as infinity.
	return f
}

func asFloat(v any) (float64, bool) {
	if n, ok := v.(int64); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

// compare is the one order of values, for sorts and filters alike.
func (o *Options) compare(a, b any) int {
	switch a := a.(type) {
	case int64:
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b)
		}
	case string:
		if b, ok := b.(string); ok {
			if o.FoldCase {
				return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
			}
			return strings.Compare(a, b)
		}
	}
	x, _ := asFloat(a)
	y, _ := asFloat(b)
	return cmp.Or(cmp.Compare(o.rank(a), o.rank(b)), cmp.Compare(x, y))
}

// rank orders values of different types.
func (o *Options) rank(v any) int {
	switch v := v.(type) {
	case nil:
		if o.MissingSortLast {
			return math.MaxInt
		}
		return 0
	case bool:
		if v {
			return 2
		}
		return 1
	case int64, float64:
		return 3
	case string:
		return 4
	}
	return 5
}

// calculate gives nil for what is not a number, and for division by zero.
func calculate(operator string, a, b any) any {
	x, xOK := asFloat(a)
	y, yOK := asFloat(b)
	if !xOK || !yOK || y == 0 && (operator == "/" || operator == "%") {
		return nil
	}
	m, mWhole := a.(int64)
	n, nWhole := b.(int64)
	whole := mWhole && nWhole
	switch {
	case whole && operator == "%":
		return m % n
	case operator == "%":
		return math.Mod(x, y)
	case whole && (operator != "/" || m%n == 0):
		return arithmetic(operator, m, n)
	}
	return arithmetic(operator, x, y)
}

func arithmetic[N int64 | float64](operator string, a, b N) N {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}
