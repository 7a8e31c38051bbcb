package rolling

import "tapdeck/storage"

// WithLimits lowers the limits of rows that have groups, sums or a trailing window.
func WithLimits(rows storage.Rows, groups, memory, lookahead int) storage.Rows {
	rows.(interface{ limit(limits) }).limit(limits{groups, memory, lookahead})
	return rows
}

func (in *input) limit(l limits) { in.limits = l }
