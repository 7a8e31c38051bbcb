package rest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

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

// probe fills in a resource, with nothing but what a call has confirmed.
type probe struct {
	*list
	watcher  sources.Watcher
	target   *Target
	findings []sources.Finding

	calls, refusals int
	// halted ends the probe. unanswered is why the latest guess without a verdict had none.
	halted, unanswered error

	// first is the reply to the resource as it stands, and pages are all that came of the same list.
	first specimen
	pages []specimen
	// stretch is the longest run of records that has come.
	stretch [][]byte
	// restless are the fields that differ from one call to the next.
	restless map[string]bool
	// sizeParam sets the size of a page, as small shows.
	sizeParam string
	small     specimen
	// caveat goes beside the path in the YAML.
	caveat string
}

// Probe makes a few calls to find out how the target is read.
func Probe(ctx context.Context, target *Target, log *slog.Logger, clk clock.Clock) (Draft, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p := &probe{target: target, watcher: impatient{sources.LogWatcher("probe", log, clk), clk, cancel}}
	c, r := target.config()
	p.list = &list{client: c.connect(sources.Env{Name: target.source, Clock: clk, Observe: p.tally}), resource: r}
	if err := p.findRecords(ctx); err != nil {
		return Draft{}, err
	}
	p.includeClosed(ctx)
	p.findRestless(ctx)
	if p.records != oneRecord {
		p.findPaging(ctx)
	}
	p.findKey()
	if p.records != oneRecord {
		p.findTotal()
		p.judgePaging(ctx)
		p.findCursor(ctx)
	}
	p.rehearse(ctx)
	if p.halted != nil {
		return Draft{}, p.halted
	}
	p.describeLimits()
	return Draft{Findings: p.findings, YAML: p.yaml(asItIs), PrivateYAML: p.yaml(target.reveal), Unset: target.unset(), Typed: target.typed()}, nil
}

func (p *probe) tally(r sources.Request) {
	p.calls++
	if r.Refused {
		p.refusals++
	}
}

func (p *probe) say(subject, format string, args ...any) {
	p.findings = append(p.findings, sources.Finding{Subject: subject, Detail: p.gate.Scrub(fmt.Sprintf(format, args...))})
}

// lack notes what the config cannot do without.
func (p *probe) lack(subject, what, next string) {
	p.findings = append(p.findings, sources.Finding{Subject: subject, Err: &problem.Problem{What: p.gate.Scrub(what), Next: next}})
}

func (p *probe) lacks(subject string) bool {
	return slices.ContainsFunc(p.findings, func(f sources.Finding) bool { return f.Err != nil && f.Subject == subject })
}

var errEnough = errors.New("enough")

// rehearse reads the first pages as a sync would.
func (p *probe) rehearse(ctx context.Context) {
	const pages = 2
	if p.halted != nil || p.lacks("key") || p.lacks("paging") {
		return
	}
	w := &walk{list: p.list, watcher: p.watcher}
	w.use = func([]byte) error {
		if w.Pages >= pages {
			return errEnough
		}
		return nil
	}
	_, sized := p.param(p.sizeParam)
	switch err := w.run(ctx, progress{}); {
	case err == nil:
		p.say("trial", "this config read the whole list, %s", show.Plural(w.Records, "record"))
	case errors.Is(err, errEnough):
		p.say("trial", "this config read the first %s, and more follow", show.Plural(w.Records, "record"))
	case ctx.Err() != nil:
		p.halted = context.Cause(ctx)
	case p.sizeParam != "" && !sized && p.paging.style != unsaid:
		// Some servers page only when they are given a size.
		p.usePageSize(len(p.first.rows))
		p.rehearse(ctx)
	default:
		p.findings = append(p.findings, sources.Finding{Subject: "trial", Err: err})
	}
}

func (p *probe) describeLimits() {
	said := []string{"no header speaks of one"}
	for _, g := range p.gate.Allowance() {
		said[0] = fmt.Sprintf("the headers allow %s, and sync heeds them", show.Plural(g.Limit, "call"))
		if !g.Resets.IsZero() {
			said = append(said, fmt.Sprintf("%s left for the next %s", show.Count(g.Limit-g.Used), show.Duration(g.Resets.Sub(p.Clock.Now()).Round(time.Second))))
		}
	}
	if p.refusals > 0 {
		said = append(said, fmt.Sprintf("%d of %d calls were refused, so set rate_limit below %d/1s", p.refusals, p.calls, p.RateLimit.Calls))
	} else {
		said = append(said, fmt.Sprintf("none of %d calls was refused", p.calls))
	}
	p.say("limits", "%s", strings.Join(said, "; "))
}
