package marketo

import (
	"sync"
	"time"
	_ "time/tzdata" // The reset must not depend on the machine having zone files.

	"tapdeck/sources"
)

// central is the zone at whose midnight the daily quotas reset.
var central = func() *time.Location {
	zone, err := time.LoadLocation("America/Chicago")
	if err != nil {
		panic(err)
	}
	return zone
}()

func quotaDay(t time.Time) string { return t.In(central).Format(time.DateOnly) }

// nextReset is on the local clock.
func (c *client) nextReset() time.Time {
	year, month, today := c.gate.Now().In(central).Date()
	return c.gate.Local(time.Date(year, month, today+1, 0, 0, 0, 0, central))
}

func (c *client) waitForReset(reason string) *sources.BudgetSpent {
	return &sources.BudgetSpent{Reason: reason + " and resets at midnight Central", Until: c.nextReset()}
}

// dailyRefusal remembers, for this run only, the day on which Marketo began to refuse.
type dailyRefusal struct {
	mu    sync.Mutex
	since string
}

func (d *dailyRefusal) accepted() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.since = ""
}

func (d *dailyRefusal) inForce() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.since != ""
}

// refusedForToday waits for the reset. Adobe's pages disagree on its hour, so
// a refusal that outlasts it is tried again hourly.
func (c *client) refusedForToday(d *dailyRefusal, reason string) *sources.BudgetSpent {
	d.mu.Lock()
	defer d.mu.Unlock()
	today := quotaDay(c.gate.Now())
	if d.since == "" || d.since == today {
		d.since = today
		return c.waitForReset(reason)
	}
	return &sources.BudgetSpent{Reason: reason + " and did not reset at midnight Central", Until: c.Clock.Now().Add(time.Hour)}
}
