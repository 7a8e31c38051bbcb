package sorter

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"tapdeck/internal/guard"
	"tapdeck/internal/problem"
	"tapdeck/internal/scratch"
)

const (
	runBytes = 2 << 20
	// A merge reads each run through a buffer, so their number bounds its memory.
	mostRuns, leastBufferBytes = 1024, 4 << 10
	// A record is the lengths of its key and its cells, and then those.
	headerBytes = 8
)

// runs sorts records: a run at a time in memory, and then all runs from a file.
type runs struct {
	dir string
	run
	// spare is the last run. It is being sorted and written on another core until spilled gives the result.
	spare   run
	spilled chan error
	file    *os.File
	// ends are where each run ends in the file.
	ends []int64
}

type run struct {
	records []byte
	entries []entry
}

// entry spares most comparisons a look at the record.
type entry struct {
	prefix uint64
	start  uint32
}

func lengthsIn(header []byte) (key, cells int) {
	return int(binary.LittleEndian.Uint32(header)), int(binary.LittleEndian.Uint32(header[4:]))
}

func prefixOf(key []byte) uint64 {
	var prefix [8]byte
	copy(prefix[:], key)
	return binary.BigEndian.Uint64(prefix[:])
}

func (r *runs) full() bool { return len(r.ends) >= mostRuns }

func (r *runs) add(key, cells []byte) error {
	if len(r.records)+headerBytes+len(key)+len(cells) > runBytes && len(r.entries) > 0 {
		if err := r.spill(); err != nil {
			return cannotSort(err)
		}
	}
	if r.records == nil {
		r.records = make([]byte, 0, runBytes)
	}
	r.entries = append(r.entries, entry{start: uint32(len(r.records))})
	r.records = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(r.records, uint32(len(key))), uint32(len(cells)))
	r.records = append(append(r.records, key...), cells...)
	return nil
}

func (r *run) record(e entry) (whole, key []byte) {
	record := r.records[e.start:]
	keyLength, cellsLength := lengthsIn(record)
	return record[:headerBytes+keyLength+cellsLength], record[headerBytes:][:keyLength]
}

// sort takes each prefix from where the keys begin to differ.
func (r *run) sort() {
	_, shared := r.record(r.entries[0])
	for _, e := range r.entries {
		for _, key := r.record(e); !bytes.HasPrefix(key, shared); {
			shared = shared[:len(shared)-1]
		}
	}
	for i, e := range r.entries {
		_, key := r.record(e)
		r.entries[i].prefix = prefixOf(key[len(shared):])
	}
	slices.SortFunc(r.entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		_, aKey := r.record(a)
		_, bKey := r.record(b)
		return cmp.Or(bytes.Compare(aKey, bKey), cmp.Compare(a.start, b.start))
	})
}

func (r *runs) spill() (err error) {
	if r.file == nil {
		if r.file, err = scratch.File(r.dir); err != nil {
			return err
		}
		r.ends = []int64{0}
	}
	if err := r.awaitSpill(); err != nil {
		return err
	}
	r.ends = append(r.ends, r.ends[len(r.ends)-1]+int64(len(r.records)))
	full, spilled := r.run, make(chan error, 1)
	r.run, r.spare, r.spilled = run{r.spare.records[:0], r.spare.entries[:0]}, full, spilled
	go func() { spilled <- guard.Run(func() error { return full.writeSorted(r.file) }) }()
	return nil
}

func (r *runs) awaitSpill() (err error) {
	if r.spilled != nil {
		err, r.spilled = <-r.spilled, nil
	}
	return err
}

func (r *run) writeSorted(to io.Writer) error {
	r.sort()
	const bufferBytes = 256 << 10
	out := bufio.NewWriterSize(to, bufferBytes)
	for _, e := range r.entries {
		whole, _ := r.record(e)
		_, _ = out.Write(whole) // Flush has the error.
	}
	return out.Flush()
}

// head is a run in a merge, which has been read up to the cells of its next record.
type head struct {
	prefix      uint64
	key         []byte
	run         int
	cellsLength int
	in          *bufio.Reader
}

func (h *head) before(other *head) bool {
	if h.prefix != other.prefix {
		return h.prefix < other.prefix
	}
	return cmp.Or(bytes.Compare(h.key, other.key), h.run-other.run) < 0
}

func (h *head) advance() error {
	header, err := h.in.Peek(headerBytes)
	if err != nil {
		return err
	}
	var keyLength int
	keyLength, h.cellsLength = lengthsIn(header)
	_, _ = h.in.Discard(headerBytes)
	h.key = slices.Grow(h.key[:0], keyLength)[:keyLength]
	_, err = io.ReadFull(h.in, h.key)
	h.prefix = prefixOf(h.key)
	return err
}

// merge passes on the cells of all records, which are valid until use returns.
func (r *runs) merge(use func(cells []byte) error) error {
	if r.file == nil {
		r.sort()
		for _, e := range r.entries {
			whole, key := r.record(e)
			if err := use(whole[headerBytes+len(key):]); err != nil {
				return err
			}
		}
		return nil
	}
	heads, err := r.openHeads()
	if err != nil {
		return cannotSort(err)
	}
	var cells []byte
	for len(heads) > 0 {
		first := heads[0]
		cells = slices.Grow(cells[:0], first.cellsLength)[:first.cellsLength]
		if _, err := io.ReadFull(first.in, cells); err != nil {
			return cannotSort(err)
		}
		if err := use(cells); err != nil {
			return err
		}
		if err := first.advance(); errors.Is(err, io.EOF) {
			heads[0], heads = heads[len(heads)-1], heads[:len(heads)-1]
		} else if err != nil {
			return cannotSort(err)
		}
		siftDown(heads, 0)
	}
	return nil
}

// openHeads returns a heap.
func (r *runs) openHeads() ([]*head, error) {
	if err := errors.Join(r.spill(), r.awaitSpill()); err != nil {
		return nil, err
	}
	r.run, r.spare = run{}, run{}
	heads := make([]*head, len(r.ends)-1)
	for i := range heads {
		run := io.NewSectionReader(r.file, r.ends[i], r.ends[i+1]-r.ends[i])
		heads[i] = &head{run: i, in: bufio.NewReaderSize(run, max(runBytes/len(heads), leastBufferBytes))}
		if err := heads[i].advance(); err != nil {
			return nil, err
		}
	}
	for i := range slices.Backward(heads) {
		siftDown(heads, i)
	}
	return heads, nil
}

// siftDown is container/heap's Fix without its calls through an interface, which a merge makes for every row.
func siftDown(heap []*head, at int) {
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[at]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}

func (r *runs) close() {
	if r.file != nil {
		_ = r.awaitSpill()
		scratch.Drop(r.file)
	}
}

func cannotSort(err error) error {
	return &problem.Problem{What: fmt.Sprintf("cannot sort rows beside the database (%v)", err), Next: "free some disk space there, then retry", Err: err}
}
