// Package span is arithmetic on ranges of time.
package span

import (
	"slices"
	"time"
)

// Range is the half-open interval [From, To).
type Range struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Empty reports whether the range holds no instant.
func (r Range) Empty() bool { return !r.From.Before(r.To) }

// Length is zero for an empty range.
func (r Range) Length() time.Duration { return max(r.To.Sub(r.From), 0) }

// Intersect returns the part of r inside other, which may be empty.
func (r Range) Intersect(other Range) Range { return r.Since(other.From).Until(other.To) }

// Since returns the part of r from t on.
func (r Range) Since(t time.Time) Range {
	if t.After(r.From) {
		r.From = t
	}
	return r
}

// Until returns the part of r before t.
func (r Range) Until(t time.Time) Range {
	if t.Before(r.To) {
		r.To = t
	}
	return r
}

func (r Range) String() string {
	return r.From.UTC().Format(time.RFC3339) + ".." + r.To.UTC().Format(time.RFC3339)
}

// Ranges is a set of instants: sorted ranges that neither touch nor are empty.
// Its methods never change their receiver.
type Ranges []Range

// With returns the set plus the given ranges.
func (rs Ranges) With(more ...Range) Ranges {
	all := slices.Concat(rs, more)
	slices.SortFunc(all, func(a, b Range) int { return a.From.Compare(b.From) })
	var merged Ranges
	for _, r := range all {
		last := len(merged) - 1
		switch {
		case r.Empty():
		case last < 0 || r.From.After(merged[last].To):
			merged = append(merged, r)
		case r.To.After(merged[last].To):
			merged[last].To = r.To
		}
	}
	return merged
}

// Without returns the set minus the given ranges.
func (rs Ranges) Without(cuts ...Range) Ranges {
	cuts = Ranges(nil).With(cuts...)
	var left Ranges
	for _, r := range rs {
		for _, cut := range cuts {
			if before := r.Until(cut.From); !before.Empty() {
				left = append(left, before)
			}
			r = r.Since(cut.To)
		}
		if !r.Empty() {
			left = append(left, r)
		}
	}
	return left
}

// Within returns the part of the set inside the given ranges.
func (rs Ranges) Within(bounds ...Range) Ranges { return rs.Without(rs.Without(bounds...)...) }

// Length is the total time in the set.
func (rs Ranges) Length() time.Duration {
	var total time.Duration
	for _, r := range rs {
		total += r.Length()
	}
	return total
}
