package rolling

import "tapdeck/storage/query"

// WithLimits lowers the limits of rows that have groups, sums or a trailing window.
func WithLimits(rows query.Rows, groups, memory, lookahead int) query.Rows {
	rows.(interface{ limit(limits) }).limit(limits{groups, memory, lookahead})
	return rows
}

func (in *input) limit(l limits) { in.limits = l }
