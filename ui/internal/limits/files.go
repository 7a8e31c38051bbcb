package limits

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

// Files is what the view writes. Either may be nil.
type Files struct {
	// SavePace puts a source's pace in the config at path.
	SavePace func(path, source string, rate sources.Rate, concurrency int) error
	// Report writes the page for an admin.
	Report func(path string) error
}

func (v *view) suggestion() suggestion {
	s, since := v.source(), v.host.Frame().Now.Add(-evidenceAge)
	if changed := v.paceChanged[s.Name]; changed.After(since) {
		since = changed
	}
	requests, _ := v.requests.Items()
	return suggest(s, requests, since)
}

// setPace also sets aside the rate-limited calls so far, which were of another pace.
func (v *view) setPace(calls, concurrency int) {
	name := v.source().Name
	v.engine.SetPace(name, calls, concurrency)
	v.host.Pull()
	v.paceChanged[name] = v.host.Frame().Now
}

// savePace applies the suggestion, if there is one, and saves the pace.
func (v *view) savePace() {
	s, fit := v.source(), v.suggestion()
	rate, concurrency := s.Pace.Set, s.Pace.Concurrency
	if fit.changes() {
		v.setPace(fit.calls, fit.concurrency)
		rate.Calls, concurrency = cmp.Or(fit.calls, rate.Calls), cmp.Or(fit.concurrency, concurrency)
	}
	pace, path := fmt.Sprintf("%s, %d at once", rateText(rate), concurrency), v.host.ConfigPath()
	if s.Pace.ByHeaders && fit.calls == 0 {
		pace = fmt.Sprintf("%d at once", concurrency)
	}
	if path == "" || v.files.SavePace == nil {
		v.host.Say("%s, until you quit: there is no config to save it in", pace)
	} else if err := v.files.SavePace(path, s.Name, rate, concurrency); err != nil {
		kit.Explain(v.host, "Not saved", fmt.Sprintf("The pace is %s, until you quit. %v", pace, err))
	} else {
		v.host.Say("Saved %s in %s", pace, filepath.Base(path))
	}
}

func (v *view) writeReport() {
	path := "tapdeck-report-" + v.host.Frame().Now.Format("20060102-150405") + ".md"
	v.host.Say("Writing %s", path)
	kit.Start(v.host, &v.reporting, "reporting", func(context.Context) (struct{}, error) { return struct{}{}, v.files.Report(path) }, func(_ struct{}, err error) {
		if err != nil {
			kit.Explain(v.host, "No report was written", err.Error())
		} else {
			v.host.Say("Wrote %s in the current folder", path)
		}
	})
}
