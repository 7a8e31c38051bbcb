// Package paging reads lists that come in pages, or once per parent. Its callers make the requests.
package paging

import (
	"cmp"
	"errors"

	"github.com/zeebo/xxh3"
)

// longestLoop is the most tokens that are remembered.
const longestLoop = 100_000

var errNoProgress = errors.New("the list's pages do not advance, so the rest cannot be read; retry later")

// Chain is a list in which each page names the next, by a token such as its last id.
type Chain struct {
	// Fetch reads one page. The last has no next.
	Fetch func(token string) (next string, err error)
	// Done, if set, follows each page that does not lead back. Its token is safe to save.
	Done func(next string) error
	// Stuck, if set, is the error for pages that loop.
	Stuck error
}

// Follow reads from a token to the end.
func (c Chain) Follow(token string) (err error) {
	for asked := map[uint64]bool{}; ; {
		if len(asked) == longestLoop {
			clear(asked)
		}
		asked[xxh3.HashString(token)] = true
		token, err = c.Fetch(token)
		if err == nil && token != "" && asked[xxh3.HashString(token)] {
			return cmp.Or(c.Stuck, errNoProgress)
		}
		if err == nil && c.Done != nil {
			err = c.Done(token)
		}
		if err != nil || token == "" {
			return err
		}
	}
}

// Confirm asks once more if the first reply is doubtful, as an empty one may be.
func Confirm[Page any](fetch func() (Page, error), doubtful func(Page, error) bool) (Page, error) {
	if page, err := fetch(); !doubtful(page, err) {
		return page, err
	}
	return fetch()
}
