package demo

import (
	"errors"
	"fmt"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

// The simulators hold their data in memory.
const mostDays, mostRows, mostNeighbourCalls = 3650, 5_000_000, 100_000

// Serve serves an account as it is described. Its config keeps tapdeck's own
// pace per window, so a tighter limit has to be found out.
func Serve(a Account) (*Servers, error) {
	m := &a.Marketo
	switch {
	case a.Days < 1 || a.Days > mostDays || a.RowsPerDay < 1 || a.RowsPerDay > mostRows/a.Days:
		return nil, fmt.Errorf("--days is from 1 to %d, and times --rows-per-day it is from 1 to %d", mostDays, mostRows)
	case m.Neighbour.Calls < 0 || m.Neighbour.Calls > mostNeighbourCalls || m.RateWindow < time.Duration(m.Neighbour.Calls)*time.Microsecond:
		return nil, fmt.Errorf("--neighbour is from 0 to %d, and at most a million calls a second", mostNeighbourCalls)
	case m.Concurrency < 1 || m.DailyCalls < 1 || m.DailyBytes < 1:
		return nil, errors.New("--concurrency, --daily-calls and --daily-export-mb must be above 0")
	case !(m.FaultRate >= 0 && m.FaultRate <= 1):
		return nil, errors.New("--fault-rate is from 0 to 1")
	}
	// It has been at work for a while, as a real one would have.
	m.Neighbour.Earlier = min(m.Neighbour.Calls*200, m.DailyCalls/4)
	marketo, pendo := a.generate()
	s, err := listen(a)
	if err != nil {
		return nil, err
	}
	s.answerWith(marketosim.New(a.Marketo, marketo), pendosim.New(a.Pendo, pendo))
	start := fmt.Sprintf("    start_date: %dd", a.Days+1)
	poll := min(max(m.JobTime/2, 10*time.Millisecond), time.Second)
	s.Config = "database: sim.db\n" + s.config(fmt.Sprintf("%s\n    rate_limit: %d/%s\n    poll_interval: %s\n    max_export_days: 3",
		start, max(m.RateLimit, 100), m.RateWindow, poll), start)
	return s, nil
}
