package pendo

import "slices"

// lastRune is the highest that is used to bound a range.
const lastRune = '\ud7ff'

// cut is a place in Pendo's order of ids: just before one, or just after it.
type cut struct {
	id    string
	after bool
}

// below keeps the rows on the lower side.
func (c *cut) below(field string) string {
	if c.after {
		return field + " <= " + quoted(c.id)
	}
	return field + " < " + quoted(c.id)
}

func (c *cut) touches(id string) bool { return c != nil && c.id == id }

// idRange lies between two cuts. A nil end is no bound.
type idRange struct {
	from, to *cut
	// topTried means that it lies above a cut at lastRune. Ids can be higher still, so a second would widen it.
	topTried bool
}

// filter bounds two neighbours by a test and its negation. So they miss
// no row, however Pendo orders text and whichever way it compares a missing id.
func (r idRange) filter(field string) string {
	var from, to string
	if r.from != nil {
		from = "!(" + r.from.below(field) + ")"
	}
	if r.to != nil {
		to = r.to.below(field)
	}
	return allOf(from, to)
}

// aroundOneOf splits the range into one of the ids that Pendo found in it, what is below and what is above.
// Such an id makes each part smaller in any order of text. It is nil if the range cannot be split.
func (r idRange) aroundOneOf(sample []string) []idRange {
	if r.from != nil && r.to.touches(r.from.id) {
		return nil
	}
	ids := slices.DeleteFunc(sample, func(id string) bool { return id == "" })
	// Rows without an id lie at one end or the other.
	switch {
	case len(ids) > 0:
	case r.from == nil:
		ids = []string{""}
	case r.to == nil && !r.topTried:
		ids, r.topTried = []string{string(lastRune)}, true
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return r.from.touches(id) && r.from.after || r.to.touches(id) })
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	before, after := &cut{id: ids[len(ids)/2]}, &cut{id: ids[len(ids)/2], after: true}
	return []idRange{{from: r.from, to: before}, {from: before, to: after}, {from: after, to: r.to, topTried: r.topTried}}
}

// halves splits a range of which nothing is known. It is nil if no text lies between the ends.
func (r idRange) halves() []idRange {
	var from, to string
	if r.from != nil {
		from = r.from.id
	}
	if r.to != nil {
		to = r.to.id
	}
	middle := &cut{id: between([]rune(from), []rune(to))}
	if middle.id <= from || r.to != nil && middle.id >= to {
		return nil
	}
	return []idRange{{from: r.from, to: middle}, {from: middle, to: r.to}}
}

// between guesses at text halfway from one id to another, or to the end if to is empty. It favours printable ASCII.
func between(from, to []rune) string {
	const belowPrintable, abovePrintable = ' ' - 1, '~' + 1
	var prefix []rune
	for i := 0; ; i++ {
		low, high := rune(belowPrintable), rune(abovePrintable)
		if i < len(from) {
			low = from[i]
		}
		if i < len(to) {
			high = to[i]
		} else if low >= '~' {
			high = lastRune
		}
		if high-low > 1 {
			return string(append(prefix, (low+high)/2))
		}
		prefix = append(prefix, max(low, ' '))
		if low != high {
			to = nil
		}
	}
}
