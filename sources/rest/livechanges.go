package rest

import "time"

// liveChanges asks for a second walk if the cursor's values show a change during the first that the next sync would not make up for.
type liveChanges struct {
	walk      *walk
	serverNow func() time.Time
	// previous is the value before, on the page of that attempt. unordered means that a page has had a lower one after it.
	previous  cursorValue
	attempt   uint32
	unordered bool
}

// note follows each record. before is the greatest value until then.
func (c *liveChanges) note(d *cursorTracker, before *cursorValue, began time.Time) {
	w := c.walk
	c.unordered = c.unordered || (c.attempt == w.attempts && d.latest < c.previous)
	c.previous, c.attempt = d.latest, w.attempts
	if w.Pages == 0 || w.Again || d.greatest == before {
		return
	}
	if !d.spelling.isTime() {
		// An earlier page may have had a change just below this one.
		w.Shifted = w.Shifted || c.unordered
	} else if step := d.spelling.step(); d.latest > cursorAt(began)-step && d.latest < cursorAt(c.serverNow())+2*step && d.spelling.Format != dateFormat {
		// A new record keeps a deletion from showing in the total.
		w.Shifted = w.Shifted || w.numbersPages()
	}
}
