package secret

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// wordBytes is the size of the words in which a text is read. A run of 2*wordBytes-1 bytes covers one, wherever it lies.
const wordBytes = 4

// index finds the patterns whose longest run is in a text, in one pass however many there are.
type index struct {
	// filter spares nearly all look-ups in byWord.
	filter [1 << 16]bool
	byWord map[uint32][]wordOfRun
	short  Patterns
}

type wordOfRun struct {
	*pattern
	run    []byte
	offset int
}

func hash(word uint32) uint16 { return uint16(word * 0x9e3779b1 >> 16) }

func newIndex(patterns Patterns) *index {
	x := &index{byWord: map[uint32][]wordOfRun{}}
	for _, p := range patterns {
		run := []byte(p.runs[0])
		if len(run) < 2*wordBytes-1 {
			x.short = append(x.short, p)
			continue
		}
		for offset := range wordBytes {
			word := binary.LittleEndian.Uint32(run[offset:])
			x.filter[hash(word)], x.byWord[word] = true, append(x.byWord[word], wordOfRun{p, run, offset})
		}
	}
	return x
}

func (x *index) find(text []byte) (found Patterns) {
	for _, p := range x.short {
		if !slices.ContainsFunc(p.runs, func(run string) bool { return !bytes.Contains(text, []byte(run)) }) {
			found = append(found, p)
		}
	}
	for at := 0; at+wordBytes <= len(text); at += wordBytes {
		word := binary.LittleEndian.Uint32(text[at:])
		if !x.filter[hash(word)] {
			continue
		}
		for _, w := range x.byWord[word] {
			if at >= w.offset && bytes.HasPrefix(text[at-w.offset:], w.run) && !slices.Contains(found, w.pattern) {
				found = append(found, w.pattern)
			}
		}
	}
	return found
}
