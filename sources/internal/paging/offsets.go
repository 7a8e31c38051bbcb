package paging

import "cmp"

const (
	// pageOverlap is how many rows of a page the next one repeats, to show that none lie between.
	pageOverlap = 5
	// mostWalks bounds the reads of a list that keeps growing at its start.
	mostWalks = 3
	// mostBlanks is how many blank pages in a row are taken for the end.
	mostBlanks = 4
)

// Offsets is a list whose rows shift when one is added or deleted, and of which the source may hide
// some. So a page counts only if it starts with a known row, and only an empty one ends the list.
type Offsets[Row any] struct {
	// Size is how many rows Fetch asks for.
	Size int
	// Fetch calls a page blank if it has no rows yet may not be the end: all of them may be hidden.
	Fetch func(offset int) (page []Row, blank bool, err error)
	Key   func(Row) uint64
	// Use gets each row once.
	Use func([]Row) error
	// Stuck, if set, is the error for pages that do not advance.
	Stuck error

	// lastWalk has, for each row that was passed on, the last walk that met it.
	lastWalk map[uint64]int
}

// Read goes through the whole list.
func (p Offsets[Row]) Read() error {
	p.lastWalk = map[uint64]int{}
	for walk := 1; ; walk++ {
		if grew, err := p.walk(walk); err != nil || !grew || walk == mostWalks {
			return err
		}
	}
}

// walk goes through the list once, and reports whether rows were added behind it.
func (p Offsets[Row]) walk(walk int) (grew bool, err error) {
	var offset, overlap, previous, back, idle, blanks int
	// full is the length of a page that is not the last. Some endpoints send fewer rows than asked for.
	full := p.Size
	// doubted are unknown rows that began a page. One that does so again follows the known ones.
	doubted := map[uint64]bool{}
	for {
		page, blank, err := p.Fetch(offset)
		if blank && overlap == 0 && blanks < mostBlanks {
			// The first is asked for again, in case it was a fluke.
			offset, previous, blanks = offset+min(blanks, 1)*full, 0, blanks+1
			continue
		}
		if err != nil || (len(page) == 0 && (offset == 0 || overlap == 0)) {
			return grew, err
		}
		known := 0
		for known < len(page) && p.lastWalk[p.Key(page[known])] == walk {
			known++
		}
		idle++
		if idle > 8+2*len(p.lastWalk)/p.Size {
			if known == len(p.lastWalk) && known < p.Size/2 {
				return false, nil // An endpoint that ignores the offset has sent all that it has.
			}
			return false, cmp.Or(p.Stuck, errNoProgress)
		}
		if offset > 0 && known == 0 && (len(page) == 0 || !doubted[p.Key(page[0])]) {
			if len(page) > 0 {
				doubted[p.Key(page[0])], full = true, min(full, max(previous, len(page)))
			}
			back = max(2*back, (previous+1)/2)
			offset, overlap, previous = max(offset-back, 0), 1, 0
			continue
		}
		grew = grew || (previous == p.Size && known > overlap)
		met, err := p.take(page, walk)
		if err != nil {
			return false, err
		}
		if met {
			idle, back, blanks = 0, 0, 0
		}
		// A page this short is nearly always the last, which the next call confirms.
		overlap, previous = min(pageOverlap, len(page)/2), len(page)
		if previous <= full/2 {
			overlap = 0
		}
		step := previous - overlap
		if idle > 2 && back == 0 {
			step = max(step, full/2) // Hidden rows have made the pages lag behind their offsets.
		}
		offset += step
	}
}

// take passes on the new rows, and reports whether this walk met any for the first time.
func (p Offsets[Row]) take(page []Row, walk int) (met bool, err error) {
	var fresh []Row
	for _, row := range page {
		key := p.Key(row)
		if p.lastWalk[key] == 0 {
			fresh = append(fresh, row)
		}
		met, p.lastWalk[key] = met || p.lastWalk[key] != walk, walk
	}
	return met, p.Use(fresh)
}
