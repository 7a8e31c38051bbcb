package singer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// catalog is the user's own, or what the tap discovers. It has no streams if the tap cannot.
func (t tap) catalog(ctx context.Context, w sources.Watcher) (c Catalog, err error) {
	if t.catalogPath != "" {
		if c, err = LoadCatalog(t.catalogPath); err != nil {
			err = &sources.Problem{What: fmt.Sprintf("cannot read the catalog %s (%v)", t.catalogPath, err), Next: "mend it, or remove catalog to have the tap discover its streams"}
		}
		return c, err
	}
	w.Phase("discover")
	var unreadable error
	err = t.run(ctx, w, []string{"--discover"}, func(out io.Reader) error {
		if c, unreadable = ReadCatalog(out); errors.Is(unreadable, errNoCatalog) {
			return unreadable // It has begun to sync instead.
		}
		_, err := io.CopyN(io.Discard, out, MaxCatalogBytes)
		if errors.Is(err, io.EOF) {
			return nil
		}
		return cmp.Or(err, errNoCatalog)
	})
	switch {
	case errors.Is(err, errNoCatalog) && errors.Is(unreadable, errNoCatalog), err == nil && errors.Is(unreadable, io.EOF), complainsOf(err, "--discover", "-discover\n"):
		w.Log().Info("the tap has no discovery, so it runs without a catalog")
		return Catalog{}, nil
	case unreadable != nil && (err == nil || errors.Is(err, errNoCatalog)):
		return c, &sources.Problem{What: fmt.Sprintf("the tap's --discover printed no catalog (%v)", unreadable), Next: "run it by hand to see why, or give a catalog file"}
	default:
		return c, err
	}
}

func (t tap) matches(pattern string, spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(name string) bool {
		// A pattern has lost the source's prefix, which the tap's own name may start with.
		name = sources.SnakeCase(name)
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
		chosen[e], known = t.wants(e.Name(), e.ID) && (!preset || e.Selected()), append(known, sources.SnakeCase(e.Name()))
	}
	for _, pattern := range t.Streams {
		if known != nil && !slices.ContainsFunc(c.Streams, func(e *Entry) bool { return t.matches(pattern, e.Name(), e.ID) }) {
			return nil, &sources.Problem{What: fmt.Sprintf("the tap has no stream %.60q", pattern), Next: parse.Suggest(pattern, known)}
		}
	}
	return chosen, nil
}
