package rest

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/names"
)

// guesser finds which of a parameter's usual names the server heeds.
type guesser struct {
	caller *caller
	sample *sample
	params draftParams
}

// guess returns the first name that passes the test. One call with them all shows if the server ignores every one.
func (g guesser) guess(ctx context.Context, base samplePage, names []string, v value, test func(name string) bool) string {
	const triedAlone = 1
	var seen []string
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		unfit := name == "" || slices.Contains(seen, name) || reference.MatchString(name)
		seen = append(seen, name)
		return unfit
	})
	for i, name := range names {
		if i == triedAlone && len(names) > triedAlone+2 {
			all := base.asked
			for _, name := range names[i:] {
				all = all.with(inQuery(name), v)
			}
			if s, listed := g.caller.try(ctx, all); listed && g.sample.alike(s.rows, base.rows) {
				break
			}
		}
		if test(name) {
			return name
		}
	}
	return ""
}

// hinted puts first the names that the address or the reply has, in their spelling.
func (g guesser) hinted(listed ...string) []string {
	hints := slices.Clone(g.params.positions())
	for _, param := range g.params.resource.params {
		hints = append(hints, param.Name)
	}
	for _, path := range g.sample.first.paths() {
		hints = append(hints, leaf(path))
	}
	if link, err := g.sample.first.address.Parse(g.sample.first.linkToNext()); err == nil {
		hints = append(hints, sortedKeys(link.Query())...)
	}
	return append(slices.DeleteFunc(hints, func(hint string) bool {
		return !slices.ContainsFunc(listed, func(name string) bool { return names.SnakeCase(name) == names.SnakeCase(hint) })
	}), listed...)
}

func leaf(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func inQuery(name string) parameter { return parameter{name: name} }

func numberValue(n int) value { return value(strconv.Itoa(n)) }
