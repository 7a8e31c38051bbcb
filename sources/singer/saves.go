package singer

import (
	"io"
	"time"
)

const (
	// pauseLength is the silence after which all that a tap has sent is saved.
	pauseLength = 50 * time.Millisecond
	// A tap that never pauses is saved each time its lines have doubled, and after a quarter of its time so far, within these bounds.
	leastLinesBetweenSaves              = 20_000
	leastBetweenSaves, mostBetweenSaves = time.Second, 10 * time.Second
)

// saves reads a tap's output, and says when its rows and state are to be stored. Some taps send a state
// after every record, and with scattered keys each save rewrites most of a table's index.
type saves struct {
	out   io.Reader
	store func() error

	lines, linesSaved int
	began, last       time.Time
}

func newSaves(out io.Reader, store func() error) *saves {
	now := time.Now()
	return &saves{out: out, store: store, began: now, last: now}
}

func (s *saves) save() error {
	err := s.store()
	s.linesSaved, s.last = s.lines, time.Now()
	return err
}

func (s *saves) dueAfterLine() bool {
	s.lines++
	return s.lines-s.linesSaved > max(s.linesSaved, leastLinesBetweenSaves)
}

func (s *saves) Read(p []byte) (int, error) {
	if time.Since(s.last) > min(max(s.last.Sub(s.began)/4, leastBetweenSaves), mostBetweenSaves) {
		if err := s.save(); err != nil {
			return 0, err
		}
	}
	type result struct {
		n   int
		err error
	}
	read := make(chan result, 1)
	go func() {
		n, err := s.out.Read(p)
		read <- result{n, err}
	}()
	select {
	case r := <-read:
		return r.n, r.err
	case <-time.After(pauseLength):
	}
	if err := s.save(); err != nil {
		return 0, err
	}
	r := <-read
	return r.n, r.err
}
