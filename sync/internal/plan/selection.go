package plan

import (
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
)

// everyPart is the coverage of reads that selected everything.
const everyPart = "*"

func partsOrAll(parts []string) []string {
	if len(parts) == 0 {
		return []string{everyPart}
	}
	return parts
}

// wholeOf is the part that this one is a piece of, or itself.
func wholeOf(part string) string {
	whole, _, _ := strings.Cut(part, "/")
	return whole
}

func includes(parts []string, part string) bool {
	return len(parts) == 0 || slices.Contains(parts, part) || slices.Contains(parts, wholeOf(part))
}

func includesAll(parts, others []string) bool {
	return !slices.ContainsFunc(partsOrAll(others), func(part string) bool { return !includes(parts, part) })
}

func overlap(a, b []string) bool {
	inB := func(part string) bool { return includes(b, part) }
	inA := func(part string) bool { return includes(a, part) }
	return slices.ContainsFunc(partsOrAll(a), inB) || slices.ContainsFunc(partsOrAll(b), inA)
}

// choose moves the bookmark to the plan's selection. It leaves the cutoff zero if the pass is to set one.
func (b *Bookmark) choose(plan sources.Plan) {
	b.divide(plan.Parts)
	if !slices.Equal(b.Parts, plan.Parts) {
		if !includesAll(b.Parts, plan.Parts) {
			b.Expired = nil // The vendor may keep the addition for longer.
		}
		b.Parts, b.Provisional, b.BytesPerHour, b.KnownDifferences = plan.Parts, nil, nil, nil
		b.Charged = Charged{}
		// What a new selection lacks is history, to be read newest first.
		b.Cutoff = time.Time{}
	}
	b.ShortLived = shortLived{What: plan.ShortLived.What, All: plan.ShortLived.All}
}

// divide serves a format 1 bookmark, which named a whole part where it had read some pieces. It takes those to be today's.
func (b *Bookmark) divide(pieces []string) {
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
