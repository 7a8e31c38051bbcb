package export

import (
	"slices"
	"unicode/utf8"
)

// boundBytes is about the longest minimum or maximum in a file's statistics.
const boundBytes = 64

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
