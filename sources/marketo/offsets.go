package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"

	"github.com/zeebo/xxh3"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// offsetPageSize is Marketo's ceiling. Asset lists send 20 rows unless asked for more.
	offsetPageSize = 200
	// pageOverlap is how many rows of a page the next one repeats, to show that none lie between.
	pageOverlap = 5
	// mostWalks bounds the reads of a list that keeps growing at its start.
	mostWalks = 3
	// mostBlanks is how many blank pages in a row are taken for the end.
	mostBlanks = 4
)

// offsetPager reads an asset list. Its rows shift when one is added or deleted, and Marketo
// withholds some, so a page counts only if it starts with a known row, and only an empty one ends the list.
type offsetPager struct {
	fetch func(offset int) ([]json.RawMessage, error)
	use   func([]json.RawMessage) error
	stuck error
	// blank means that the last page had no rows, yet lacked the warning that ends a list: all of them may be withheld.
	blank bool
	// lastWalk has, for each row that was passed on, the last walk that met it.
	lastWalk map[uint64]int
}

func eachOffsetPage(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
	r = r.with("maxReturn", strconv.Itoa(offsetPageSize))
	p := offsetPager{use: use, stuck: stuck(r), lastWalk: map[uint64]int{}}
	p.fetch = func(offset int) ([]json.RawMessage, error) {
		at := r.with("offset", strconv.Itoa(offset))
		get := fetch[json.RawMessage]
		if offset == 0 {
			get = fetchPage[json.RawMessage]
		}
		page, err := get(ctx, c, w, at)
		p.blank = err == nil && len(page.Result) == 0 && !bytes.Contains(bytes.ToLower(page.Warnings), []byte("no assets"))
		if offset > 0 && nothingFound(err) {
			return nil, nil
		}
		return page.Result, err
	}
	return p.read()
}

func (p *offsetPager) read() error {
	for walk := 1; ; walk++ {
		if grew, err := p.walk(walk); err != nil || !grew || walk == mostWalks {
			return err
		}
	}
}

// walk goes through the list once, and reports whether rows were added behind it.
func (p *offsetPager) walk(walk int) (grew bool, err error) {
	var offset, overlap, previous, back, idle, blanks int
	// full is the length of a page that is not the last. Some endpoints send fewer rows than asked for.
	full := offsetPageSize
	// doubted are unknown rows that began a page. One that does so again follows the known ones.
	doubted := map[uint64]bool{}
	for {
		page, err := p.fetch(offset)
		if p.blank && overlap == 0 && blanks < mostBlanks {
			// The first is asked for again, in case it was a fluke.
			offset, previous, blanks = offset+min(blanks, 1)*full, 0, blanks+1
			continue
		}
		if err != nil || (len(page) == 0 && (offset == 0 || overlap == 0)) {
			return grew, err
		}
		known := 0
		for known < len(page) && p.lastWalk[assetKey(page[known])] == walk {
			known++
		}
		if idle++; idle > 8+2*len(p.lastWalk)/offsetPageSize {
			if known == len(p.lastWalk) && known < offsetPageSize/2 {
				return false, nil // An endpoint that ignores the offset has sent all that it has.
			}
			return false, p.stuck
		}
		if offset > 0 && known == 0 && (len(page) == 0 || !doubted[assetKey(page[0])]) {
			if len(page) > 0 {
				doubted[assetKey(page[0])], full = true, min(full, max(previous, len(page)))
			}
			back = max(2*back, (previous+1)/2)
			offset, overlap, previous = max(offset-back, 0), 1, 0
			continue
		}
		grew = grew || (previous == offsetPageSize && known > overlap)
		met, err := p.take(page, walk)
		if err != nil {
			return false, err
		}
		if met {
			idle, back, blanks = 0, 0, 0
		}
		// A page this short is nearly always the last, which the next call confirms.
		if overlap, previous = min(pageOverlap, len(page)/2), len(page); previous <= full/2 {
			overlap = 0
		}
		step := previous - overlap
		if idle > 2 && back == 0 {
			step = max(step, full/2) // Withheld rows have made the pages lag behind their offsets.
		}
		offset += step
	}
}

// take passes on the new rows, and reports whether this walk met any for the first time.
func (p *offsetPager) take(page []json.RawMessage, walk int) (met bool, err error) {
	var fresh []json.RawMessage
	for _, object := range page {
		key := assetKey(object)
		if p.lastWalk[key] == 0 {
			fresh = append(fresh, object)
		}
		met, p.lastWalk[key] = met || p.lastWalk[key] != walk, walk
	}
	return met, p.use(fresh)
}

// assetKey tells a draft from its approved asset, and a program from the folder with its id.
func assetKey(object []byte) uint64 {
	id := jsonrow.Member(object, "id")
	if len(id) == 0 {
		return xxh3.Hash(object)
	}
	kind := jsonrow.Member(jsonrow.Member(object, "folderId"), "type")
	return xxh3.Hash(bytes.Join([][]byte{id, jsonrow.Member(object, "status"), kind}, []byte{0}))
}
