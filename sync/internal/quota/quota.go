// Package quota decides which of a source's streams gets a short allowance.
package quota

import (
	"slices"
	"sync"
	"time"

	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// Queue has a source's streams in order of priority. The zero value is ready.
type Queue struct {
	// Changed is raised when a stream may no longer have to give way.
	Changed wake.Signal

	mu     sync.Mutex
	places []*Place
}

// Place is one stream's. The queue's lock guards it.
type Place struct {
	queue   *Queue
	stream  string
	backlog int64
	waiting *plan.BudgetWait
	working bool
}

// Join adds a stream just before another or, if that is nil, at the end.
func (q *Queue) Join(stream string, before *Place) *Place {
	q.mu.Lock()
	defer q.mu.Unlock()
	p, at := &Place{queue: q, stream: stream}, len(q.places)
	if before != nil {
		at = slices.Index(q.places, before)
	}
	q.places = slices.Insert(q.places, at, p)
	return p
}

// Expect notes the bytes that the stream expects still to be charged.
func (p *Place) Expect(backlog int64) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if backlog != p.backlog {
		p.backlog = backlog
		p.queue.Changed.Raise()
	}
}

// AwaitReset notes that the stream waits for a reset or, given nil, that it does not.
func (p *Place) AwaitReset(waiting *plan.BudgetWait) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	p.waiting = waiting
	p.queue.Changed.Raise()
}

// Work notes whether the stream has work under way that should not wait for anything.
func (p *Place) Work(working bool) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if working != p.working {
		p.working = working
		p.queue.Changed.Raise()
	}
}

// GoLast returns a wait while any other stream has such work.
func (p *Place) GoLast() sources.Wait {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	for _, other := range p.queue.places {
		if other.working && other != p {
			return sources.Wait{Cause: sources.Pacing, Reason: "Rows that last changed before start_date are read after " + other.stream}
		}
	}
	return sources.Wait{}
}

// earlier copies the places before this one that have a backlog.
func (p *Place) earlier() (places []Place) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	for _, other := range p.queue.places[:slices.Index(p.queue.places, p)] {
		if other.backlog > 0 {
			places = append(places, *other)
		}
	}
	return places
}

// Allowance is zero for a stream without a quota.
func (p *Place) Allowance(quota sources.Quota) (a plan.Allowance) {
	if quota != nil {
		a.Daily, a.Left = quota.Daily(), quota.Left()
		for _, other := range p.earlier() {
			a.Ahead += other.backlog
		}
	}
	return a
}

// GiveWay keeps a short quota for the streams listed earlier. It returns a wait while
// they are using it, and their BudgetSpent once they have. resume means that they go on after a reset.
func (p *Place) GiveWay(quota sources.Quota, cost int64, now time.Time, resume bool) (sources.Wait, error) {
	if quota == nil {
		return sources.Wait{}, nil
	}
	left := quota.Left() - cost
	for _, other := range p.earlier() {
		left -= other.backlog
		if left >= 0 {
			continue
		}
		if other.waiting != nil && (other.waiting.Until.After(now) || !resume) {
			return sources.Wait{}, (*sources.BudgetSpent)(other.waiting)
		}
		return sources.Wait{Cause: sources.Budget, Reason: "Leaving today's quota to " + other.stream + ", which is listed first in streams"}, nil
	}
	return sources.Wait{}, nil
}
