package api

import (
	"errors"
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

// QuotaDay is the date whose quotas a time counts against.
func QuotaDay(t time.Time) string { return t.In(central).Format(time.DateOnly) }

// NextReset is on the local clock.
func (c *Client) NextReset() time.Time {
	year, month, today := c.gate.Now().In(central).Date()
	return c.gate.Local(time.Date(year, month, today+1, 0, 0, 0, 0, central))
}

// WaitForReset has a stream wait for the next quota day.
func (c *Client) WaitForReset(reason string) *sources.BudgetSpent {
	return &sources.BudgetSpent{Reason: reason + " and resets at midnight Central", Until: c.NextReset()}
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
func (c *Client) refusedForToday(d *dailyRefusal, reason string) *sources.BudgetSpent {
	d.mu.Lock()
	defer d.mu.Unlock()
	today := QuotaDay(c.gate.Now())
	if d.since == "" || d.since == today {
		d.since = today
		return c.WaitForReset(reason)
	}
	return &sources.BudgetSpent{Reason: reason + " and did not reset at midnight Central", Until: c.clock.Now().Add(time.Hour)}
}

// OfExports marks a wait as one for the export quota, which calls can do without.
func OfExports(spent *sources.BudgetSpent) error {
	spent.Quota = true
	return spent
}

// ExportQuotaSpent reports whether an error is a wait for the export quota.
func ExportQuotaSpent(err error) bool {
	spent, is := errors.AsType[*sources.BudgetSpent](err)
	return is && spent.Quota
}

// ExportAccepted notes that Marketo has queued a job, so its export quota is not spent.
func (c *Client) ExportAccepted() { c.exportRefusal.accepted() }
