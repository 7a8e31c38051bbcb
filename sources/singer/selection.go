package singer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
)

// patterns are those under a source's `streams`.
type patterns struct {
	source string
	list   []string
}

func (t tap) patterns() patterns { return patterns{t.Name, t.Streams} }

func (p patterns) matches(pattern string, spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(name string) bool {
		// A pattern has lost the source's prefix, which the tap's own name may start with.
		name = names.SnakeCase(name)
		whole, _ := path.Match(pattern, name)
		short, _ := path.Match(pattern, strings.TrimPrefix(name, p.source+"_"))
		return whole || short
	})
}

func (p patterns) wants(spellings ...string) bool {
	return slices.ContainsFunc(p.list, func(pattern string) bool { return p.matches(pattern, spellings...) })
}

// choose says for each stream whether it is wanted. A user's catalog decides, unless `streams` is set or it selects none.
func (t tap) choose(c Catalog) (map[*Entry]bool, error) {
	preset := t.catalogPath != "" && slices.Equal(t.Streams, []string{"*"}) && slices.ContainsFunc(c.Streams, (*Entry).Selected)
	chosen := map[*Entry]bool{}
	var known []string
	for _, e := range c.Streams {
		chosen[e], known = t.patterns().wants(e.Name(), e.ID) && (!preset || e.Selected()), append(known, names.SnakeCase(e.Name()))
	}
	for _, pattern := range t.Streams {
		if known != nil && !slices.ContainsFunc(c.Streams, func(e *Entry) bool { return t.patterns().matches(pattern, e.Name(), e.ID) }) {
			return nil, &problem.Problem{What: fmt.Sprintf("the tap has no stream %.60q", pattern), Next: parse.Suggest(pattern, known)}
		}
	}
	return chosen, nil
}

// selection is which streams a run wants: those chosen from the catalog, and any other that the patterns match.
type selection struct {
	catalog  Catalog
	chosen   map[*Entry]bool
	patterns patterns
}

// entry finds a stream in the catalog, or makes one up. Taps differ on which of its two names they send.
func (sel selection) entry(stream string) (e *Entry, wanted bool, err error) {
	where := func(entries []*Entry, holds func(*Entry) bool) []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !holds(e) })
	}
	named := where(sel.catalog.Streams, func(e *Entry) bool { return e.Name() == stream || e.ID == stream })
	switch chosen := where(named, func(e *Entry) bool { return sel.chosen[e] }); {
	case len(chosen) > 1:
		return nil, false, &problem.Problem{
			What: fmt.Sprintf("the tap sends both %.60q and %.60q as %.60q, so their rows would mix", chosen[0].id(), chosen[1].id(), stream),
			Next: "name one of them in streams, and the other in a second source",
		}
	case len(chosen) == 1:
		return chosen[0], true, nil
	case len(named) > 0:
		return named[0], false, nil
	default:
		return &Entry{Stream: stream}, sel.patterns.wants(stream), nil
	}
}
