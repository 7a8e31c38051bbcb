package sync

import "time"

// mostStamps is more than a read takes while one reply waits for its turn, unless a long one is before it.
const mostStamps = 1024

// recentStamps dates the rows that a connector has held back. They are in the order in which they were given.
type recentStamps []givenStamp

type givenStamp struct{ local, stamp time.Time }

func (s *recentStamps) add(local, stamp time.Time) {
	if len(*s) == mostStamps {
		*s = append((*s)[:0], (*s)[mostStamps/2:]...)
	}
	*s = append(*s, givenStamp{local, stamp})
}

// at is the stamp that rows would have got on arrival. It is never below one that was given
// by then, however the server's clock has been judged since, so a newer copy still wins.
func (s recentStamps) at(arrived, since time.Time) time.Time {
	last := s[len(s)-1]
	stamp := last.stamp.Add(-max(last.local.Sub(arrived), 0)).Truncate(time.Millisecond)
	for _, given := range s {
		if !given.local.After(arrived) && given.stamp.After(stamp) {
			stamp = given.stamp
		}
	}
	if stamp.Before(since) {
		return since
	}
	return stamp
}
