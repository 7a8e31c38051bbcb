package singer

import "bytes"

// maxBacklogBytes is how much waits before the state ahead of it is saved.
const maxBacklogBytes = 1 << 20

// backlog keeps the records without a key that follow an unsaved state. Stored before
// it, they would seem to be covered by it, and an interruption would double them.
type backlog struct {
	records []waitingRecord
	bytes   int
}

type waitingRecord struct {
	stream *streamDecoder
	object []byte
	place  place
}

// add reports whether there is room for more.
func (b *backlog) add(stream *streamDecoder, object []byte, at place) bool {
	b.records = append(b.records, waitingRecord{stream, bytes.Clone(object), at})
	b.bytes += len(object)
	return b.bytes < maxBacklogBytes
}

func (b *backlog) take() []waitingRecord {
	records := b.records
	*b = backlog{}
	return records
}
