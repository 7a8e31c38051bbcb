package file

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// Pages is the database file as bytes, in the format that https://sqlite.org/fileformat2.html describes.
type Pages struct {
	file io.ReaderAt
	// usable leaves out the bytes that are reserved at the end of each page.
	size, usable, count int
}

// ReadPages takes a file of so many bytes.
func ReadPages(file io.ReaderAt, bytes int64) (*Pages, error) {
	var header [21]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	size := int(header[16])<<8 | int(header[17])<<16
	if size < 512 {
		return nil, errNoTable
	}
	return &Pages{file: file, size: size, usable: size - int(header[20]), count: int(bytes / int64(size))}, nil
}

var errNoTable = errors.New("the pages are not those of a table with rowids")

// HashTable hashes every byte in which a table has its rows, many times as fast as SQLite reads them.
func (p *Pages) HashTable(root uint32) (xxh3.Uint128, error) {
	walks := [2]pageWalk{{Pages: p, page: make([]byte, p.size)}, {Pages: p, page: make([]byte, p.size)}}
	for level := []uint32{root}; len(level) > 0; {
		var both sync.WaitGroup
		both.Go(func() { walks[0].visit(level[:len(level)/2]) })
		walks[1].visit(level[len(level)/2:])
		both.Wait()
		if err := errors.Join(walks[0].err, walks[1].err); err != nil {
			return xxh3.Uint128{}, err
		}
		level = slices.Concat(walks[0].children, walks[1].children)
	}
	return xxh3.Uint128{Hi: walks[0].sum.Hi + walks[1].sum.Hi, Lo: walks[0].sum.Lo + walks[1].sum.Lo}, nil
}

type pageWalk struct {
	*Pages
	page     []byte
	children []uint32
	sum      xxh3.Uint128
	// found counts the pages that were pointed to, so that a loop in a damaged file ends.
	found int
	err   error
}

func (w *pageWalk) visit(numbers []uint32) {
	w.children = nil
	for _, number := range numbers {
		if !w.read(number) {
			return
		}
		children, overflows, ok := w.pointers()
		if !ok {
			w.err = errNoTable
			return
		}
		w.children = append(w.children, children...)
		for _, next := range overflows {
			for next != 0 && w.read(next) {
				next = binary.BigEndian.Uint32(w.page)
			}
		}
	}
}

func (w *pageWalk) read(number uint32) bool {
	w.found++
	if w.err == nil && w.found+len(w.children) > 2*w.count {
		w.err = errNoTable
	}
	if w.err == nil {
		_, w.err = w.file.ReadAt(w.page, (int64(number)-1)*int64(w.size))
		hash := xxh3.Hash128Seed(w.page, uint64(number))
		w.sum.Hi, w.sum.Lo = w.sum.Hi+hash.Hi, w.sum.Lo+hash.Lo
	}
	return w.err == nil
}

// pointers lists the pages below this one, and the first overflow page of each row that has any.
func (w *pageWalk) pointers() (children, overflows []uint32, ok bool) {
	const interior, leaf = 5, 13
	page, offsets, cells := w.page, w.page[8:], int(binary.BigEndian.Uint16(w.page[3:]))
	if page[0] == interior {
		children, offsets = append(children, binary.BigEndian.Uint32(offsets)), offsets[4:]
	}
	if (page[0] != interior && page[0] != leaf) || 2*cells > len(offsets) {
		return nil, nil, false
	}
	for i := range cells {
		at, list := int(binary.BigEndian.Uint16(offsets[2*i:])), &children
		if page[0] == leaf {
			payload, afterPayload := varint(page, at)
			if payload <= w.usable-35 {
				continue
			}
			_, afterRowid := varint(page, afterPayload)
			at, list = afterRowid+w.localBytes(payload), &overflows
		}
		if at+4 > len(page) {
			return nil, nil, false
		}
		*list = append(*list, binary.BigEndian.Uint32(page[at:]))
	}
	return children, overflows, true
}

// localBytes is how much of a row that overflows stays on its leaf.
func (p *Pages) localBytes(payload int) int {
	least := (p.usable-12)*32/255 - 23
	if local := least + (payload-least)%(p.usable-4); local <= p.usable-35 {
		return local
	}
	return least
}

// varint has the right value only up to eight bytes, which any length fits in.
func varint(page []byte, at int) (value, end int) {
	for end = at; end < min(at+9, len(page)); end++ {
		value = value<<7 | int(page[end]&0x7f)
		if page[end] < 0x80 {
			return value, end + 1
		}
	}
	return value, end
}
