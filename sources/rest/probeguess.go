package rest

import (
	"context"
	"slices"
	"strings"

	"tapdeck/internal/names"
)

// guesser finds which of a parameter's usual names the server heeds.
type guesser struct {
	caller *caller
	sample *sample
	params draftParams
}

// guess returns the first parameter that passes the test. One call with them all shows if the server ignores every one.
func (g guesser) guess(ctx context.Context, base samplePage, candidates []parameter, v value, test func(parameter) bool) parameter {
	const triedAlone = 1
	var seen []parameter
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(p parameter) bool {
		unfit := leaf(p.name) == "" || slices.Contains(seen, p) || reference.MatchString(p.name) || (p.inBody && g.params.target.body.hasBranch(p.name))
		seen = append(seen, p)
		return unfit
	})
	for i, p := range candidates {
		if i == triedAlone && len(candidates) > triedAlone+2 {
			all := base.asked
			for _, p := range candidates[i:] {
				all = all.with(p, v)
			}
			if s, listed := g.caller.try(ctx, all); listed && g.sample.alike(s.rows, base.rows) && !g.mayClash(candidates[i:]) {
				break
			}
		}
		if test(p) {
			return p
		}
	}
	return parameter{}
}

// mayClash means that one of the parameters lies within another, so that one call cannot have both.
func (g guesser) mayClash(params []parameter) bool {
	return slices.ContainsFunc(params, func(outer parameter) bool {
		return outer.inBody && slices.ContainsFunc(params, func(p parameter) bool { return p.inBody && strings.HasPrefix(p.name, outer.name+".") })
	})
}

// hinted puts first what a document names, and then the listed names that the request or the reply has, in their spelling.
func (g guesser) hinted(documented []Hint, listed ...string) []parameter {
	isListed := func(hint string) bool {
		return slices.ContainsFunc(listed, func(name string) bool { return names.SnakeCase(name) == names.SnakeCase(hint) })
	}
	var hints []string
	for _, path := range g.sample.first.paths() {
		hints = append(hints, leaf(path))
	}
	if link, err := g.sample.first.address.Parse(g.sample.first.linkToNext()); err == nil {
		hints = append(hints, sortedKeys(link.Query())...)
	}
	hints = append(slices.DeleteFunc(hints, func(hint string) bool { return !isListed(hint) }), listed...)
	candidates := append(g.params.placed(documented), slices.DeleteFunc(g.params.known(), func(p parameter) bool {
		return !isListed(p.name) && (!p.inBody || !holdsPaging(p.name) || !isListed(leaf(p.name)))
	})...)
	for _, at := range g.params.places() {
		for _, name := range hints {
			if !at.inBody || !strings.Contains(name, "[") {
				candidates = append(candidates, parameter{name: at.name + name, inBody: at.inBody})
			}
		}
	}
	return candidates
}
