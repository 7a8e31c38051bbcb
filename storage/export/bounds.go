package export

import (
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
)

// boundBytes is about the longest minimum or maximum in a file's statistics.
const boundBytes = 64

// shortBounds is a type of text or bytes whose statistics are cut short. The library would write the least and the
// greatest value whole, for every page and row group. Its SkipPageBounds is no way out: the page index then says that
// all values are empty, and a reader that filters by it loses rows.
type shortBounds struct{ parquet.Type }

func (t shortBounds) NewColumnBuffer(column, values int) parquet.ColumnBuffer {
	return shortBoundsBuffer{t.Type.NewColumnBuffer(column, values)}
}

type shortBoundsBuffer struct{ parquet.ColumnBuffer }

func (b shortBoundsBuffer) Page() parquet.Page { return shortBoundsPage{b.ColumnBuffer.Page()} }

type shortBoundsPage struct{ parquet.Page }

func (p shortBoundsPage) Bounds() (low, high parquet.Value, ok bool) {
	low, high, ok = p.Page.Bounds()
	if ok {
		low, high = parquet.ByteArrayValue(prefixOf(low.ByteArray())), parquet.ByteArrayValue(boundAbove(high.ByteArray()))
	}
	return low, high, ok
}

// prefixOf splits no character.
func prefixOf(value []byte) []byte {
	end := min(len(value), boundBytes)
	for end < min(len(value), boundBytes+utf8.UTFMax) && !utf8.RuneStart(value[end]) {
		end++
	}
	return value[:end]
}

// boundAbove ends a value at the first character after its prefix that can be raised, and raises it. Valid text stays valid.
func boundAbove(value []byte) []byte {
	for at := len(prefixOf(value)); at < len(value); {
		r, size := utf8.DecodeRune(value[at:])
		switch kept := slices.Clip(value[:at]); {
		case r == utf8.RuneError && size == 1:
			if value[at] < 0xff {
				return append(kept, value[at]+1)
			}
		case utf8.ValidRune(r + 1):
			return utf8.AppendRune(kept, r+1)
		}
		at += size
	}
	return value
}
