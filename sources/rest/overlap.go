package rest

import (
	"time"

	"github.com/zeebo/xxh3"
)

// widening covers any two time zones.
const widening = 26 * time.Hour

// clockSlack is how far ahead of the server's clock a record may be, and still be of the present.
const clockSlack = time.Minute

// latestRecord is the one with the greatest value of a read. It is saved.
type latestRecord struct {
	Value cursorValue `json:"value"`
	Key   uint64      `json:"key,string,omitempty"`
}

// overlap tells whether a read of changes reaches back to the read before it. If not, the server
// may take the bound another way, as in its own time zone, and changes between the two are missing. It is saved.
type overlap struct {
	// Known is the latest record of the last complete read, and Latest that of this one.
	Known  latestRecord `json:"known,omitzero"`
	Latest latestRecord `json:"latest,omitzero"`
	// Reached means that a record no later than Known has come, and CameAgain that Known has, changed or not.
	Reached   bool `json:"reached,omitempty"`
	CameAgain bool `json:"came_again,omitempty"`
	// Wider marks the read that makes up for one that fell short.
	Wider bool `json:"wider,omitempty"`
}

// note takes a record that has a value. One from the future would pass even a misread bound, so it is never the latest.
func (o *overlap) note(r *resource, object []byte, m cursorValue, future bool) (isKnown bool) {
	later := !future && (o.Latest.Key == 0 || m > o.Latest.Value)
	if o.Known != (latestRecord{}) {
		o.Reached = o.Reached || m <= o.Known.Value
	}
	if !later && (o.Known.Key == 0 || m < o.Known.Value) {
		return false
	}
	this := latestRecord{m, xxh3.HashString(r.keyText(object))}
	if later {
		o.Latest = this
	}
	o.CameAgain = o.CameAgain || this.Key == o.Known.Key
	return this == o.Known
}

// holds judges a read that has come to its end. A counter has no zone to be misread.
func (o *overlap) holds(through cursorValue, isTime bool) bool {
	if o.Wider {
		return o.CameAgain
	}
	return (o.Reached && o.Latest.Value >= through) || (!isTime && o.CameAgain)
}
