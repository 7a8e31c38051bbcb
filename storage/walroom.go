package storage

import (
	"bytes"
	"os"
)

const (
	// roomBytes are added at a time, once less than half of them are left.
	roomBytes = 512 << 10
	// probeBytes take in the header of one frame, which is never all zeros.
	probeBytes = 17 << 10
)

var zeros [roomBytes]byte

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
		// An aligned end lets the system use large pages.
		_, _ = r.file.Write(zeros[size%roomBytes:])
	}
}

func (r *walRoom) close() { _ = r.file.Close() }
