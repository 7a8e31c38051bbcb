package plan

import "slices"

// divide serves a format 1 bookmark, which named a whole part where it had read some pieces. It takes those to be today's.
func divide(b *Bookmark, pieces []string) {
	known := b.Divided
	b.Divided = true
	if known || len(b.Parts) != 1 || len(pieces) == 0 || pieces[0] == b.Parts[0] || !includesAll(b.Parts, pieces) {
		return
	}
	for _, piece := range pieces {
		b.Covered[piece] = b.Covered[b.Parts[0]]
	}
	for i, r := range b.Pending {
		if slices.Equal(r.Parts, b.Parts) {
			b.Pending[i].Parts = pieces
		}
	}
	delete(b.Covered, b.Parts[0])
	b.Parts = pieces
}

// KnownClock is what is known of the clocks. Format 1 noted nothing, so its last upper bound stands in.
func (b *Bookmark) KnownClock() ClockNote {
	c := b.Clock
	if c.Sure.IsZero() {
		c.Sure = b.Wanted.To
	}
	return c
}
