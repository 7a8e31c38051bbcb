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

// Draft is a config for one address, with the evidence for it.
type Draft struct {
	// Findings hold no secret. One with an Err leaves the config unfinished.
	Findings []sources.Finding
	// YAML has a ${VARIABLE} for each secret. PrivateYAML has those that were typed as they are.
	YAML, PrivateYAML string
	// Unset describes the variables that YAML needs and the environment lacks.
	Unset []string
	// Typed are the secrets that PrivateYAML has, by their variables in YAML.
	Typed map[string]string
}

// Probe makes a few calls to find out how the target is read. It fills in a resource with nothing but what a call has confirmed.
func Probe(ctx context.Context, target *Target, log *slog.Logger, clk clock.Clock) (Draft, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c, r := target.config()
	calls := &caller{watcher: impatientWatcher{sources.LogWatcher("probe", log, clk), clk, cancel}, clock: clk, hasSecrets: len(target.known) > 0 || target.username != ""}
	calls.api = c.connect(sources.Env{Name: target.source, Clock: clk, Observe: calls.tally})
	l := newList(r, calls.api, nil)
	calls.requests = l.requests
	seen, found, params := &sample{name: r.name}, &report{}, draftParams{r, target}
	guesses := guesser{caller: calls, sample: seen, params: params}

	records := recordsFinder{caller: calls, sample: seen, report: found, params: params, resource: r}
	if err := records.find(ctx); err != nil {
		return Draft{}, err
	}
	records.includeClosed(ctx)
	records.findVolatile(ctx)
	pages := &pagingFinder{caller: calls, sample: seen, report: found, params: params, guesser: guesses}
	if r.records != oneRecord {
		r.paging = pages.find(ctx, r.paging)
	}
	r.key = findKey(seen, found)
	if r.records != oneRecord {
		r.total = findTotal(seen, found)
		pages.judge(ctx, r.total)
		r.cursor = cursorFinder{caller: calls, sample: seen, report: found, params: params, guesser: guesses, total: r.total}.find(ctx)
	}
	if calls.halted == nil && !found.lacks("key") && !found.lacks("paging") {
		calls.halted = trialRead(ctx, l, calls.watcher, pages, found)
	}
	if calls.halted != nil {
		return Draft{}, calls.halted
	}
	found.say("limits", "%s", calls.describeLimits(c.RateLimit))
	text := draftYAML{target: target, resource: r, lacksPaging: found.lacks("paging"), caveat: pages.caveat}
	return Draft{Findings: found.findings, YAML: text.write(asItIs), PrivateYAML: text.write(target.reveal), Unset: target.unset(), Typed: target.typed()}, nil
}

var errEnough = errors.New("enough")

// trialRead reads the first pages as a sync would. Its error ends the probe.
func trialRead(ctx context.Context, l *list, watcher sources.Watcher, pages *pagingFinder, found *report) error {
	const mostPages = 2
	w := l.newWalk(watcher, requestArgs{}, nil)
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
		return trialRead(ctx, l, watcher, pages, found)
	default:
		found.findings = append(found.findings, sources.Finding{Subject: "trial", Err: err})
	}
	return nil
}

// draftParams are the parameters of the resource that is probed, kept in step with those of its YAML.
type draftParams struct {
	resource *resource
	target   *Target
}

func (p draftParams) set(name, text string) {
	pair := []sources.Pair{{Name: name, Value: text}}
	p.resource.params, p.target.params = overlaid(p.resource.params, pair), overlaid(p.target.params, pair)
}

func (p draftParams) get(name string) (text string, given bool) {
	if at := slices.IndexFunc(p.resource.params, func(param sources.Pair) bool { return param.Name == name }); at >= 0 {
		return p.resource.params[at].Value, true
	}
	return "", false
}

// positions are the paging parameters that were left out of the address.
func (p draftParams) positions() []string { return p.target.positions }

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
