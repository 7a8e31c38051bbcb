package rest

import (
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
	smallNumber    = regexp.MustCompile(`^\d{0,6}$`)
	someTime       = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|1\d{9}(\d{3})?$)`)
)

// isPosition is true of a parameter that would have the list start further on.
func isPosition(name, text string) bool {
	name = names.SnakeCase(name)
	return tokenPosition.MatchString(name) || (numberedPosition.MatchString(name) && smallNumber.MatchString(text)) || (eitherPosition.MatchString(name) && !someTime.MatchString(text))
}

// leaveOut takes a position out of the request.
func (t *Target) leaveOut(p parameter) {
	t.positions = append(t.positions, p)
	if p.inBody {
		t.body.remove(p.name)
	} else {
		t.params = slices.DeleteFunc(t.params, func(pair sources.Pair) bool { return pair.Name == p.name })
	}
}
