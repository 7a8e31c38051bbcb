// Package likeness tells from a source's records whether the stored rows came from the same account.
// Keys alone cannot: two accounts may both count from 1.
package likeness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// enoughShared records that match their rows settle a comparison. Ones that differ take mostShared, as a list may begin with a bulk edit.
	enoughShared, mostShared = 20, 1000
	// mostOld is how many records that should be stored are looked up before giving up.
	mostOld    = 10_000
	lookupSize = 100
	// tellingLoss is how many rows must be gone, with none left, for no other table to outweigh it.
	tellingLoss = 3
)

// Verdict is what one table shows. The zero value is nothing.
type Verdict struct {
	Same bool
	// Difference is outweighed by another table that is the same, unless it is Sure: all accounts may share a list, as of countries.
	Difference string
	Sure       bool
}

// Decide returns what sources.Source.Recognize does.
func Decide(verdicts []Verdict) (difference string, err error) {
	same := false
	for _, v := range verdicts {
		if v.Sure {
			return v.Difference, nil
		}
		same, difference = same || v.Same, cmp.Or(difference, v.Difference)
	}
	switch {
	case same:
		return "", nil
	case difference == "":
		return "", sources.ErrNothingToCompare
	default:
		return difference, nil
	}
}

// Comparison sets records against one stream's stored rows.
type Comparison struct {
	file     sources.FileRows
	stream   string
	key      []string
	stored   int
	lastRead time.Time

	// waiting are the records that are yet to be looked up, under keys.
	waiting []record
	keys    [][]string
	shared  map[string]pair
	// old counts the records that do not show that they are from after lastRead.
	seen, old int
	// matches means that enough records have shown the same account.
	matches bool
}

// pair is a stored row and the record that would replace it.
type pair struct{ was, is record }

// New returns nil if the file has no rows of the stream with that key.
func New(file sources.FileRows, stream string, key []string) (*Comparison, error) {
	if len(key) == 0 {
		return nil, nil
	}
	sample, err := file.Sample(stream, key...)
	if err != nil || len(sample) == 0 {
		return nil, err
	}
	if _, err := file.Find(stream, key, nil); errors.Is(err, sources.ErrNothingToCompare) {
		return nil, nil
	}
	lastRead, err := file.LastRead(stream)
	return &Comparison{file: file, stream: stream, key: key, stored: len(sample), lastRead: lastRead, shared: map[string]pair{}}, err
}

// Add takes a JSON object, and those fields of its key that it does not hold itself.
func (c *Comparison) Add(object []byte, inherited map[string]string) error {
	key := make([]string, len(c.key))
	for i, field := range c.key {
		key[i] = cmp.Or(inherited[field], textOf(jsonrow.Lookup(object, field)))
	}
	r := record{}
	r.add("", string(object))
	c.seen++
	if !r.isNew(c.lastRead) {
		c.old++
	}
	c.waiting, c.keys = append(c.waiting, r), append(c.keys, key)
	if len(c.keys) < lookupSize {
		return nil
	}
	return c.Flush()
}

// Flush looks up the records that wait.
func (c *Comparison) Flush() error {
	rows, err := c.file.Find(c.stream, c.key, c.keys)
	for i, row := range rows {
		if row == nil || len(c.shared) >= mostShared {
			continue
		}
		was := record{}
		for field, text := range row {
			was.add(field, text)
		}
		maps.DeleteFunc(was, func(field, _ string) bool { return slices.Contains(c.key, field) })
		c.shared[strings.Join(c.keys[i], "\x00")] = pair{was, c.waiting[i]}
	}
	c.waiting, c.keys = nil, nil
	c.matches = len(c.shared) >= enoughShared && c.Verdict().Same
	return err
}

// Enough means that more records would not change the verdict.
func (c *Comparison) Enough() bool {
	return c.matches || len(c.shared) >= min(mostShared, c.stored) || c.old >= mostOld
}

// Shares reports that the stored keys came again, beyond the odd record that every account starts with.
func (c *Comparison) Shares() bool {
	return len(c.shared) >= enoughShared || (len(c.shared) > 0 && len(c.shared)*10 >= min(c.stored, c.old))
}

// Empty means that no record came.
func (c *Comparison) Empty() bool { return c.seen == 0 }

// Verdict goes by the records so far. Call Flush first.
func (c *Comparison) Verdict() Verdict {
	if c.Shares() {
		// Records that say they were edited since are expected to differ, so the others decide.
		all := slices.Collect(maps.Values(c.shared))
		if unedited := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return p.is.isAfter(c.lastRead) }); len(unedited) >= tellingLoss {
			return judge(c.stream, unedited)
		}
		if !slices.ContainsFunc(all, func(p pair) bool { return !p.is.isAfter(c.lastRead) }) && keepsText(all) {
			return Verdict{Same: true}
		}
		v := judge(c.stream, all)
		// One record may have been edited, but hardly while the others went.
		v.Sure = v.Sure || (!v.Same && len(all) == 1 && c.stored >= tellingLoss)
		return v
	}
	if c.Empty() {
		return Verdict{Difference: fmt.Sprintf("it has no %s at all", c.stream)}
	}
	// A list of only new records may just have moved on.
	return Verdict{
		Difference: fmt.Sprintf("it has other %s than the file: %d of the first %s are stored", c.stream, len(c.shared), show.Plural(int64(c.seen), "record")),
		Sure:       c.stored >= tellingLoss && c.old > 0,
	}
}
