package streams

import (
	"fmt"
	"regexp"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
)

// clock spells times in the screen's zone, which is that of now.
type clock struct{ now time.Time }

func (c clock) format(t time.Time, layout string) string {
	return t.In(c.now.Location()).Format(layout)
}

// shortRange names the last day, as a typed range does.
func (c clock) shortRange(r span.Range) string {
	if r.Length() < 23*time.Hour {
		return c.format(r.From, "01-02 15:04") + ".." + c.format(r.To, "15:04")
	}
	return c.format(r.From, "01-02") + ".." + c.format(r.To.Add(-1), "01-02")
}

// bounds names the zone once, or at both ends if the clocks changed between them.
func (c clock) bounds(r span.Range) string {
	const layout = "2006-01-02 15:04"
	from := c.format(r.From, layout)
	if zone := c.format(r.From, " MST"); zone != c.format(r.To, " MST") {
		from += zone
	}
	return from + " to " + c.format(r.To, layout+" MST")
}

func (c clock) longRange(r span.Range) string {
	return fmt.Sprintf("%s (%s)", c.bounds(r), show.Duration(r.Length()))
}

var loggedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// respell gives the times in a log line's text another layout.
func (c clock) respell(text, layout string) string {
	return loggedTime.ReplaceAllStringFunc(text, func(logged string) string {
		t, err := time.Parse(time.RFC3339, logged)
		if err != nil {
			return logged
		}
		return c.format(t, layout)
	})
}
