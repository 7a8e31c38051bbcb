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

func (t tap) matches(pattern string, spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(name string) bool {
		// A pattern has lost the source's prefix, which the tap's own name may start with.
		name = names.SnakeCase(name)
		whole, _ := path.Match(pattern, name)
		short, _ := path.Match(pattern, strings.TrimPrefix(name, t.Name+"_"))
		return whole || short
	})
}

func (t tap) wants(spellings ...string) bool {
	return slices.ContainsFunc(t.Streams, func(pattern string) bool { return t.matches(pattern, spellings...) })
}

// choose says for each stream whether it is wanted. A user's catalog decides, unless `streams` is set or it selects none.
func (t tap) choose(c Catalog) (map[*Entry]bool, error) {
	preset := t.catalogPath != "" && slices.Equal(t.Streams, []string{"*"}) && slices.ContainsFunc(c.Streams, (*Entry).Selected)
	chosen := map[*Entry]bool{}
	var known []string
	for _, e := range c.Streams {
		chosen[e], known = t.wants(e.Name(), e.ID) && (!preset || e.Selected()), append(known, names.SnakeCase(e.Name()))
	}
	for _, pattern := range t.Streams {
		if known != nil && !slices.ContainsFunc(c.Streams, func(e *Entry) bool { return t.matches(pattern, e.Name(), e.ID) }) {
			return nil, &problem.Problem{What: fmt.Sprintf("the tap has no stream %.60q", pattern), Next: parse.Suggest(pattern, known)}
		}
	}
	return chosen, nil
}
