package rolling

import (
	"errors"
	"math"
	"math/big"
	"math/bits"

	"tapdeck/storage/query"
)

// exactBits holds any sum of floats: their exponents span 2,098 bits, and their number adds up to 64.
const exactBits = 2200

var (
	errIntegerOverflow = errors.New("does not fit in a 64-bit integer; CAST the value AS REAL, or ask for the mean")
	errRealOverflow    = errors.New("is too large for a real; scale the value down, or ask for the mean")
)

// total is a sum that is never rounded, so a value that is taken out again leaves no trace.
type total struct {
	count, realCount int
	// high and low are the integers' sum, in 128 bits.
	high int64
	low  uint64
	// reals is the sum of the finite ones. The others are counted.
	reals                       *big.Float
	plusInfinite, minusInfinite int
}

// add puts a number in if sign is 1, and takes it out if sign is -1.
func (t *total) add(v query.Value, sign int) {
	t.count += sign
	if v.Kind == query.Integer {
		var carry uint64
		if sign > 0 {
			t.low, carry = bits.Add64(t.low, uint64(v.Int()), 0)
		} else {
			t.low, carry = bits.Sub64(t.low, uint64(v.Int()), 0)
		}
		t.high += int64(sign) * (v.Int()>>63 + int64(carry))
		return
	}
	t.realCount += sign
	switch {
	case math.IsInf(v.Float(), 1):
		t.plusInfinite += sign
	case math.IsInf(v.Float(), -1):
		t.minusInfinite += sign
	default:
		if t.reals == nil {
			t.reals = new(big.Float).SetPrec(exactBits)
		}
		t.reals.Add(t.reals, big.NewFloat(float64(sign)*v.Float()))
	}
}

func (t *total) integersFit() bool { return t.high == int64(t.low)>>63 }

// finite is the sum of all but the infinities.
func (t *total) finite() *big.Float {
	if t.reals != nil && t.high == 0 && t.low == 0 {
		return t.reals
	}
	integers := big.NewInt(t.high)
	integers.Lsh(integers, 64).Add(integers, new(big.Int).SetUint64(t.low))
	sum := new(big.Float).SetPrec(exactBits).SetInt(integers)
	if t.reals != nil {
		sum.Add(sum, t.reals)
	}
	return sum
}

// degenerate is the sum and the mean where finite values have no say. Opposite infinities give null, as in SQL.
func (t *total) degenerate() (v query.Value, is bool) {
	switch {
	case t.count == 0 || (t.plusInfinite > 0 && t.minusInfinite > 0):
		return v, true
	case t.plusInfinite != t.minusInfinite:
		return query.RealValue(math.Inf(t.plusInfinite - t.minusInfinite)), true
	default:
		return v, false
	}
}

// sum is an integer if all values are, and else the real nearest to the true sum.
func (t *total) sum() (query.Value, error) {
	switch v, degenerate := t.degenerate(); {
	case degenerate:
		return v, nil
	case t.realCount == 0 && t.integersFit():
		return query.IntegerValue(int64(t.low)), nil
	case t.realCount == 0:
		return v, errIntegerOverflow
	}
	nearest, _ := t.finite().Float64()
	if math.IsInf(nearest, 0) {
		return query.Value{}, errRealOverflow
	}
	return query.RealValue(nearest), nil
}

func (t *total) mean() query.Value {
	const floatBits = 53
	if v, degenerate := t.degenerate(); degenerate {
		return v
	}
	if n := int64(t.low); t.realCount == 0 && t.integersFit() && -1<<floatBits <= n && n <= 1<<floatBits {
		return query.RealValue(float64(n) / float64(t.count))
	}
	nearest, _ := new(big.Float).SetPrec(floatBits).Quo(t.finite(), big.NewFloat(float64(t.count))).Float64()
	return query.RealValue(nearest)
}
