package plan

import (
	"time"
)

// clockTolerance is how far two clocks may differ and still agree.
const clockTolerance = 2 * time.Minute

// longestDoubt is how long a lead must last before its end is blamed on our own clock.
const longestDoubt = 30 * day

// unsetClock is later than what a clock that was never set reads.
var unsetClock = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// ClockNote is what earlier passes learned of the two clocks. Either may be
// steadily wrong, but a change in their difference takes a second pass to be believed.
type ClockNote struct {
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

// ClockReading is the time as one pass takes it.
type ClockReading struct {
	// It reads up to Latest, stamps rows and claims coverage by Likely, and can be held to Sure.
	Latest, Likely, Sure time.Time
	// Heard and used are as in clockDoubt; trusted is the Lead to note.
	Heard, used, trusted time.Duration
	OutOfStep            bool
}

// Believable reports whether a source's own time for a batch is in step with the stamp and
// the server's clock. A copy dated in the future would shut out all later ones.
func Believable(given, stamp, server time.Time) bool {
	return !given.Before(unsetClock) && given.Sub(stamp) <= clockTolerance && Agree(stamp.Sub(server), 0)
}

// Agree reports whether two leads are as good as the same.
func Agree(lead, other time.Duration) bool {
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

// Read weighs the two clocks against each other.
func (c ClockNote) Read(server, local time.Time) ClockReading {
	server, local = server.UTC(), local.UTC()
	lead, unset := server.Sub(local).Round(time.Second), server.Before(unsetClock)
	if d := c.Doubt; d != nil && d.Used == d.Heard && lead >= d.Heard-clockTolerance {
		c.Lead = d.Heard
	}
	r := ClockReading{Latest: server, Likely: server, Sure: server, Heard: lead, used: lead, trusted: lead}
	expected := later(local.Add(c.Lead), c.Sure)
	switch {
	case !unset && (Agree(lead, 0) || Agree(lead, c.Lead) || (c.Doubt != nil && Agree(lead, c.Doubt.Heard))):
		return r
	case unset || (lead < c.Lead && server.Before(c.Sure.Add(-clockTolerance))):
		// The server names a time that has long passed, so our own clock has to do.
		r.Latest, r.Likely, r.Sure, r.used, r.trusted = expected, expected, c.Sure, c.Lead, c.Lead
		if c.Sure.IsZero() {
			r.Sure = expected
		}
	case lead > c.Lead:
		r.Sure, r.trusted = earlier(expected, server), c.Lead
		if !c.Sure.IsZero() {
			r.Likely = earlier(later(expected, local), server)
		}
	}
	r.OutOfStep = true
	return r
}

// NoteClock settles an earlier doubt, and records a new one. settle gives what has settled by a time.
func (b *Bookmark) NoteClock(r ClockReading, settle func(time.Time) time.Time) {
	d := b.Clock.Doubt
	if d != nil && r.used < d.Used-clockTolerance {
		refute(b, *d, d.Used-r.used)
		d = nil
	}
	b.Clock = ClockNote{Lead: r.trusted, Sure: r.Sure.Truncate(time.Second)}
	switch {
	case r.Sure.Before(r.Latest):
		b.Clock.Doubt = &clockDoubt{Heard: r.Heard, Used: r.used, From: settle(r.Sure), Shown: settle(r.Likely), At: r.Latest.Truncate(time.Second)}
		if d != nil {
			b.Clock.Doubt.From = earlier(b.Clock.Doubt.From, d.From)
		}
	case d != nil && d.Used == d.Heard && r.Latest.Sub(d.At) < longestDoubt:
		b.Clock.Doubt = &clockDoubt{Heard: d.Heard, Used: d.Used, From: d.From, At: d.At}
	}
}

// refute undoes what was judged by a clock that was ahead.
func refute(b *Bookmark, d clockDoubt, ahead time.Duration) {
	takeBack(b, d.From)
	b.Expired, b.PartlyExpired, b.Checks = nil, nil, nil
	if b.Start.At.IsZero() && b.StartAt.After(b.Start.From(d.At.Add(-time.Hour))) {
		b.StartAt = b.StartAt.Add(-ahead).Truncate(time.Hour)
	}
	if d.Shown.IsZero() {
		b.Cursor = nil // It was made of a time that was believed.
	}
}
