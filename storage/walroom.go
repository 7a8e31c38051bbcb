package storage

import (
	"bytes"
	"os"
)

const (
	// roomBytes are added once less than half of that is left, in aligned pieces that the system can keep as one page each.
	roomBytes, pieceBytes = 512 << 10, 64 << 10
	// probeBytes take in the header of one frame, which is never all zeros.
	probeBytes = 17 << 10
)

var zeros [pieceBytes]byte

// walRoom keeps zeros at the end of the WAL during a load. SQLite grows the file in small, unaligned writes, which cost
// the system twice as much as one large write and overwriting it. It takes no zeros for a frame, and an append overwrites
// none, so this adds speed only and its errors do not matter.
type walRoom struct {
	path  string
	file  *os.File
	probe [probeBytes]byte
}

func (r *walRoom) keep() {
	if r.file == nil {
		r.file, _ = os.OpenFile(r.path, os.O_RDWR|os.O_APPEND, 0)
	}
	info, err := r.file.Stat()
	if err != nil {
		return
	}
	size := info.Size()
	if _, err := r.file.ReadAt(r.probe[:], size-roomBytes/2); err == nil && !bytes.Equal(r.probe[:], zeros[:probeBytes]) {
		_, _ = r.file.Write(zeros[size%pieceBytes:])
		for range roomBytes/pieceBytes - 1 {
			_, _ = r.file.Write(zeros[:])
		}
	}
}

func (r *walRoom) close() { _ = r.file.Close() }
