package sync

import (
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
)

// clockTolerance is how far two clocks may differ and still agree.
const clockTolerance = 2 * time.Minute

// longestDoubt is how long a lead must last before its end is blamed on our own clock.
const longestDoubt = 30 * day

// unsetClock is later than what a clock that was never set reads.
var unsetClock = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// clockNote is what earlier passes learned of the two clocks. Either may be
// steadily wrong, but a change in their difference takes a second pass to be believed.
type clockNote struct {
	// Lead is how far the server's clock is ahead of ours, and Sure a time that has surely passed.
	Lead  time.Duration `json:"lead,omitempty"`
	Sure  time.Time     `json:"sure,omitzero"`
	Doubt *clockDoubt   `json:"doubt,omitempty"`
}

// clockDoubt is a pass whose clocks were out of step.
type clockDoubt struct {
	// Heard is the lead that the server showed, and Used the one that the pass went by.
	Heard time.Duration `json:"heard"`
	Used  time.Duration `json:"used"`
	// Coverage since From is taken back if a later pass finds less lead. Until one agrees, that since Shown counts as provisional.
	From  time.Time `json:"from"`
	Shown time.Time `json:"shown,omitzero"`
	// At is when it arose, by the time that was used.
	At time.Time `json:"at"`
}

// clockReading is the time as one pass takes it.
type clockReading struct {
	// It reads up to latest, stamps rows and claims coverage by likely, and can be held to sure.
	latest, likely, sure time.Time
	// heard and used are as in clockDoubt; trusted is the Lead to note.
	heard, used, trusted time.Duration
	outOfStep            bool
}

func agree(lead, other time.Duration) bool {
	return lead >= other-clockTolerance && lead <= other+clockTolerance
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (c clockNote) read(server, local time.Time) clockReading {
	server, local = server.UTC(), local.UTC()
	lead, unset := server.Sub(local).Round(time.Second), server.Before(unsetClock)
	if d := c.Doubt; d != nil && d.Used == d.Heard && lead >= d.Heard-clockTolerance {
		c.Lead = d.Heard
	}
	r := clockReading{latest: server, likely: server, sure: server, heard: lead, used: lead, trusted: lead}
	expected := later(local.Add(c.Lead), c.Sure)
	switch {
	case !unset && (agree(lead, 0) || agree(lead, c.Lead) || (c.Doubt != nil && agree(lead, c.Doubt.Heard))):
		return r
	case unset || (lead < c.Lead && server.Before(c.Sure.Add(-clockTolerance))):
		// The server names a time that has long passed, so our own clock has to do.
		r.latest, r.likely, r.sure, r.used, r.trusted = expected, expected, c.Sure, c.Lead, c.Lead
		if c.Sure.IsZero() {
			r.sure = expected
		}
	case lead > c.Lead:
		r.sure, r.trusted = earlier(expected, server), c.Lead
		if !c.Sure.IsZero() {
			r.likely = earlier(later(expected, local), server)
		}
	}
	r.outOfStep = true
	return r
}

func (r clockReading) warning() string {
	side := "ahead of"
	if r.heard < 0 {
		side = "behind"
	}
	return fmt.Sprintf("the server's clock is %s %s this machine's, which no earlier pass has seen; nothing stored is lost, and the next pass settles what is in doubt",
		show.Duration(r.heard.Abs()), side)
}

// clock makes do with the last signpost in a bookmark that has no note.
func (b *bookmark) clock() clockNote {
	c := b.Clock
	if c.Sure.IsZero() {
		c.Sure = b.Wanted.To
	}
	return c
}

// noteClock settles an earlier doubt, and records a new one. settle gives what has settled by a time.
func (b *bookmark) noteClock(r clockReading, settle func(time.Time) time.Time) {
	d := b.Clock.Doubt
	if d != nil && r.used < d.Used-clockTolerance {
		b.refute(*d, d.Used-r.used)
		d = nil
	}
	b.Clock = clockNote{Lead: r.trusted, Sure: r.sure.Truncate(time.Second)}
	switch {
	case r.sure.Before(r.latest):
		b.Clock.Doubt = &clockDoubt{Heard: r.heard, Used: r.used, From: settle(r.sure), Shown: settle(r.likely), At: r.latest.Truncate(time.Second)}
		if d != nil {
			b.Clock.Doubt.From = earlier(b.Clock.Doubt.From, d.From)
		}
	case d != nil && d.Used == d.Heard && r.latest.Sub(d.At) < longestDoubt:
		b.Clock.Doubt = &clockDoubt{Heard: d.Heard, Used: d.Used, From: d.From, At: d.At}
	}
}

// refute undoes what was judged by a clock that was ahead.
func (b *bookmark) refute(d clockDoubt, ahead time.Duration) {
	b.takeBack(d.From)
	b.Expired, b.Faded = nil, nil
	if b.Start.At.IsZero() && b.StartAt.Add(b.Start.Age).After(d.At.Add(-time.Hour)) {
		b.StartAt = b.StartAt.Add(-ahead).Truncate(time.Hour)
	}
	if d.Shown.IsZero() {
		b.Cursor = nil // It was made of a time that was believed.
	}
}

// takeBack ends all coverage, and all that saved reads will add to it, at a time.
func (b *bookmark) takeBack(from time.Time) {
	for part, covered := range b.Covered {
		b.Covered[part] = covered.Within(sources.Range{To: from})
	}
	for i := range b.Flights {
		b.Flights[i].Vouches = b.Flights[i].Vouches.Until(from)
	}
	for root, cutoff := range b.Cutoffs {
		b.Cutoffs[root] = earlier(cutoff, from)
	}
	b.Cutoff = earlier(b.Cutoff, from)
}

// readClock goes by the note that the pass began with, so that a pass never confirms itself.
func (w *worker) readClock() clockReading { return w.clockNote.Load().read(w.source.Now(), w.now()) }

// warnOfClock warns once for all of a source's streams.
func (w *worker) warnOfClock(r clockReading) {
	if r.outOfStep && !agree(r.heard, time.Duration(w.source.leadWarnedOf.Swap(int64(r.heard)))) {
		w.log.Warn(r.warning())
	}
}
