package rest

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources"
)

var (
	numberedPosition = regexp.MustCompile(`^(((current|cur)_?)?page(_?(number|num|no|nr|index|idx|offset))?|paged|pg|p|offset|skip(_count)?|from|start(_?(at|index|row|position|offset))?|first_result)$`)
	tokenPosition    = regexp.MustCompile(`^((page|next|start|end|after|before|pagination)_)?cursor$|^(next|(page|paging|next|next_page|continuation|pagination)_?token|continuation|starting_after|ending_before|search_after|scroll_id|marker|page_(after|before|info)|(after|since|max|before)_id)$`)
	// Each of these is a position in one API, and a filter by time in another.
	eitherPosition = regexp.MustCompile(`^(after|before|offset|page)$`)
	pageInPath     = regexp.MustCompile(`/page/\d{1,6}(/?)$`)
	pointsBack     = regexp.MustCompile(`(^|_)prev(ious)?(_page)?(_url|_uri|_link|_href)?$`)
	saysEarlier    = regexp.MustCompile(`(^|_)has_prev(ious)?(_page)?$`)
	headerPrefix   = regexp.MustCompile(`(?i)^x-(ms-)?`)
	smallNumber    = regexp.MustCompile(`^\d{0,6}$`)
	someTime       = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|1\d{9}(\d{3})?$)`)
)

// isPosition is true of a parameter that would have the list start further on.
func isPosition(name, text string) bool {
	name = names.SnakeCase(name)
	return tokenPosition.MatchString(name) || (numberedPosition.MatchString(name) && smallNumber.MatchString(text)) || (eitherPosition.MatchString(name) && !someTime.MatchString(text))
}

func (t *Target) notePosition(p parameter, pasted value) {
	t.positions = append(t.positions, p)
	if name := leaf(p.name); (name == "from" || name == "start") && !isNull(pasted) && smallNumber.MatchString(textOf(pasted)) {
		t.maybeFilters[p] = pasted
	}
}

// leaveOut takes a position out of the request.
func (t *Target) leaveOut(p parameter) {
	object, name := t.body.holder(p.name)
	pasted, _ := json.Marshal(object[name]) // It was read as JSON.
	t.notePosition(p, pasted)
	if p.inBody {
		t.body.remove(p.name)
	} else {
		t.params = slices.DeleteFunc(t.params, func(pair sources.Pair) bool { return pair.Name == p.name })
	}
}

func isSize(name string) bool {
	return slices.ContainsFunc(sizeParams, func(usual string) bool { return names.SnakeCase(usual) == names.SnakeCase(leaf(name)) })
}

// startFinder sees whether the request starts further on, by a parameter that has no usual name.
type startFinder struct {
	caller *caller
	sample *sample
	report *report
	params draftParams
}

// find returns that parameter. If earlier records exist and it finds none, the config is unfinished.
func (f startFinder) find(ctx context.Context) parameter {
	first := f.sample.first
	links, sign := map[string]string{"next": first.linkToNext()}, ""
	for relation, to := range first.links() {
		if pointsBack.MatchString(relation) {
			links["previous"] = to.URI
		}
	}
	for _, path := range first.paths() {
		switch name, v := names.SnakeCase(path), first.Members[path]; {
		case saysEarlier.MatchString(name) && string(v) == "true":
			sign = "the reply has " + path + ": true"
		case pointsBack.MatchString(name) && isAddress(v):
			links["previous"] = textOf(v)
		case slices.Contains(first.pointers(), path) && isAddress(v):
			links["next"] = textOf(v)
		}
	}
	if moved := f.movedIn(links["next"], false); moved.name != "" {
		return moved
	}
	if previous, err := f.caller.requests.nextLink(first.address, links["previous"]); err == nil && links["previous"] != "" {
		// A first page may link back to itself.
		if earlier, listed := f.caller.try(ctx, requestArgs{link: previous}); listed && 2*len(f.sample.besides(first.rows, earlier.rows)) > len(earlier.rows) {
			if moved := f.movedIn(previous, true); moved.name != "" {
				return moved
			}
			sign = "its link to the previous page gave other records"
		}
	}
	if sign != "" {
		f.report.lack("paging", "the request does not start at the first record: "+sign, "probe the request for the first page")
	}
	return parameter{}
}

// restoreFilter puts back what was taken for a position but skips no records, such as from=2020. It reports whether there was one.
func (f startFinder) restoreFilter(ctx context.Context, paging parameter) bool {
	const skipped = 2
	t, rows := f.params.target, f.sample.first.rows
	for _, p := range t.positions {
		pasted, maybeFilter := t.maybeFilters[p]
		if !maybeFilter || p == paging || len(rows) <= skipped {
			continue
		}
		delete(t.maybeFilters, p)
		s, listed := f.caller.try(ctx, f.sample.first.asked.with(p, numberValue(skipped)))
		// It may count from 0 or from 1.
		if listed && len(s.rows) > 0 && len(f.sample.besides(rows[1:skipped+1], s.rows[:1])) == 0 {
			continue
		}
		t.positions = slices.DeleteFunc(t.positions, func(other parameter) bool { return other == p })
		f.params.set(p, pasted)
		return true
	}
	return false
}

// movedIn returns the one parameter in which a link to a neighbouring page differs from the request. A link back may lack it.
func (f startFinder) movedIn(address string, back bool) parameter {
	linked, err := url.Parse(address)
	if err != nil || address == "" {
		return parameter{}
	}
	asked, other := f.sample.first.address.Query(), linked.Query()
	var moved []string
	for name := range other {
		if !isSize(name) && !slices.Equal(asked[name], other[name]) {
			moved = append(moved, name)
		}
	}
	for name := range asked {
		if back && !other.Has(name) && !isSize(name) && !maybeSecret(name, "") {
			moved = append(moved, name)
		}
	}
	if len(moved) != 1 {
		return parameter{}
	} else if _, given := f.params.get(inQuery(moved[0])); !given {
		return parameter{}
	}
	return inQuery(moved[0])
}
