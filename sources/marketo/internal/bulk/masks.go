package bulk

import "encoding/binary"

// A mask has a bit for each of blockBytes bytes. Going through its set bits spares the
// processor the wrong guess with which a loop over bytes ends at every cell.
const blockBytes = 64

// maskOf marks where the first block of data has either of two bytes, neither of which is 0.
func maskOf(data []byte, one, other byte) (mask uint64) {
	if len(data) < blockBytes {
		var padded [blockBytes]byte
		copy(padded[:], data)
		data = padded[:]
	}
	const (
		eachByte = 0x0101010101010101
		low      = 0x7f * eachByte
		// gather moves the high bit of each byte into the top byte.
		gather = 0x0002040810204081
	)
	block, ones, others := (*[blockBytes]byte)(data), uint64(one)*eachByte, uint64(other)*eachByte
	for at := 0; at < blockBytes; at += 8 {
		word := binary.LittleEndian.Uint64(block[at:])
		x, y := word^ones, word^others
		neither := (x&low + low | x) & (y&low + low | y)
		mask = mask>>8 | (^(neither|low)*gather)&(0xff<<56)
	}
	return mask
}
