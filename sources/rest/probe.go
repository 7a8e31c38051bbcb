package rest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"tapdeck/internal/secret"

	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
)

// Probe makes a few calls to find out how the target is read. It fills in a resource with nothing but what a call has confirmed.
func Probe(ctx context.Context, target *Target, log *slog.Logger, clk clock.Clock) (Draft, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c, r := target.config()
	calls := &caller{watcher: impatientWatcher{sources.LogWatcher("probe", log, clk), clk, cancel}, clock: clk, parent: target.example, hasSecrets: len(target.known) > 0 || target.username != ""}
	calls.api = c.connect(sources.Env{Name: target.source, Clock: clk, Observe: calls.tally})
	l := newList(r, calls.api, nil)
	calls.requests = l.requests
	seen, found, params := &sample{name: r.name}, &report{}, draftParams{r, target}
	guesses := guesser{caller: calls, sample: seen, params: params}

	records := recordsFinder{caller: calls, sample: seen, report: found, params: params, resource: r}
	if err := records.find(ctx); err != nil {
		return Draft{}, err
	}
	records.includeClosed(ctx, "state")
	records.includeClosed(ctx, "status")
	records.findVolatile(ctx)
	start := startFinder{caller: calls, sample: seen, report: found, params: params}
	if pasted := start.find(ctx); pasted.name != "" {
		target.leaveOut(pasted)
		return Probe(ctx, target, log, clk)
	}
	pages := &pagingFinder{caller: calls, sample: seen, report: found, params: params, guesser: guesses, hints: target.hints}
	if r.records != oneRecord {
		r.paging = pages.find(ctx, r.paging)
	}
	if text, _ := params.get(r.paging.param); text != "" {
		target.leaveOut(r.paging.param)
		return Probe(ctx, target, log, clk)
	}
	if start.restoreFilter(ctx, r.paging.param) {
		return Probe(ctx, target, log, clk)
	}
	r.key = findKey(seen, found)
	if r.records != oneRecord {
		r.total = findTotal(seen, found)
		pages.judge(ctx, r.records, r.total)
		pages.reachEnd(ctx, r.total)
	}
	if r.records != oneRecord && r.parent == "" {
		r.cursor = cursorFinder{caller: calls, sample: seen, report: found, params: params, guesser: guesses, total: r.total}.find(ctx)
	}
	if calls.halted == nil && !found.lacks("key") && !found.lacks("paging") {
		calls.halted = trialRead(ctx, l, calls, pages, found)
	}
	if calls.halted != nil {
		return Draft{}, calls.halted
	}
	found.say("limits", "%s", calls.describeLimits(c.RateLimit))
	probed := DraftResource{Name: r.name, Parent: r.parent, Key: r.key, Findings: found.findings, target: target, resource: r, lacksPaging: found.lacks("paging")}
	for _, row := range seen.longest {
		probed.Sample = append(probed.Sample, row)
	}
	return newDraft(target.source, []DraftResource{probed}), nil
}

var errEnough = errors.New("enough")

// trialRead reads the first pages as a sync would. Its error ends the probe.
func trialRead(ctx context.Context, l *list, calls *caller, pages *pagingFinder, found *report) error {
	const mostPages = 2
	w := l.newWalk(calls.watcher, requestArgs{parent: calls.parent}, nil)
	w.use = func([]byte) error {
		if w.Pages >= mostPages {
			return errEnough
		}
		return nil
	}
	switch err := w.run(ctx, progress{}); {
	case err == nil:
		found.say("trial", "this config read the whole list, %s", show.Plural(w.Records, "record"))
	case errors.Is(err, errEnough):
		found.say("trial", "this config read the first %s, and more follow", show.Plural(w.Records, "record"))
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case pages.addPageSize():
		return trialRead(ctx, l, calls, pages, found)
	default:
		found.findings = append(found.findings, sources.Finding{Subject: "trial", Err: err})
	}
	return nil
}

// report collects the findings, without secrets.
type report struct {
	findings []sources.Finding
}

func (r *report) say(subject, format string, args ...any) {
	r.findings = append(r.findings, sources.Finding{Subject: subject, Detail: secret.Scrub(fmt.Sprintf(format, args...))})
}

// lack notes what the config cannot do without.
func (r *report) lack(subject, what, next string) {
	r.findings = append(r.findings, sources.Finding{Subject: subject, Err: &problem.Problem{What: secret.Scrub(what), Next: next}})
}

func (r *report) lacks(subject string) bool {
	return slices.ContainsFunc(r.findings, func(f sources.Finding) bool { return f.Err != nil && f.Subject == subject })
}

func (r *report) mentions(subject string) bool {
	return slices.ContainsFunc(r.findings, func(f sources.Finding) bool { return f.Subject == subject })
}
