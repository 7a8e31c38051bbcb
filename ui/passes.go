package ui

import (
	"slices"
	"time"

	"tapdeck/storage/answers"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// passes does what is due when streams end a pass: it runs the alerts, and after the first sync points to the answers.
type passes struct {
	alerts []answers.Alert
	job    kit.Job
	// checked is the end of the latest pass when the alerts were last run, if ran.
	checked time.Time
	ran     bool
	// first means that the first sync is not over. Passes up to earlier were before the app began.
	first   bool
	earlier time.Time
}

func latestPass(streams []sync.StreamStatus) (latest time.Time) {
	for _, s := range streams {
		if s.LastPass.After(latest) {
			latest = s.LastPass
		}
	}
	return latest
}

func (p *passes) checkAlerts(h kit.Host, database string) {
	latest, file := latestPass(h.Frame().Streams), answers.File{Path: database, Now: h.Frame().Now}
	if p.job.Doing != "" || (p.ran && latest.Equal(p.checked)) {
		return
	}
	kit.Start(h, &p.job, "checking alerts", file.Alerts, func(raised []answers.Alert, err error) {
		// If the file could not be read, what was raised stays so, and the next tick tries again.
		if err == nil {
			p.alerts, p.checked, p.ran = raised, latest, true
			h.Pull()
		}
	})
}

// firstSyncEnded is true once.
func (p *passes) firstSyncEnded(streams []sync.StreamStatus) bool {
	unfinished := func(s sync.StreamStatus) bool { return kit.UnderWay(s) && !s.LastPass.After(p.earlier) }
	if !p.first || !latestPass(streams).After(p.earlier) || slices.ContainsFunc(streams, unfinished) {
		return false
	}
	p.first = false
	return true
}
