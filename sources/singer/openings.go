package singer

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// opening has the hashes of a stream's first records in a run.
type opening []uint64

const openingLength, leastRepeated = 32, 3

func (o *opening) add(record []byte) {
	if len(*o) < openingLength {
		*o = append(*o, xxh3.Hash(record))
	}
}

// repeats reports whether most of an earlier run's first records have come again. Only
// different ones count, since an incremental stream may well send the same few all the time.
func (o opening) repeats(earlier opening) bool {
	again := slices.DeleteFunc(distinct(earlier), func(hash uint64) bool { return !slices.Contains(o, hash) })
	return len(again) >= leastRepeated && len(again)*2 > len(earlier)
}
