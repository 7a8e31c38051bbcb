package draft

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/rest"
)

var (
	sortName = regexp.MustCompile(`^(sort|order|ordering|sort_?by|order_?by|sort_(field|key|column)|sorting)$`)
	// steadySorts are orders in which an edit moves no record, the best first.
	steadySorts = []*regexp.Regexp{
		regexp.MustCompile(`^(?i)id([_:,. ]?asc)?$`), regexp.MustCompile(`^(?i)(-id|id[_:,. ]?desc)$`),
		regexp.MustCompile(`^(?i)(oldest|created(_?(at|on|date|time))?([_:,. -]?asc)?)$`), regexp.MustCompile(`^(?i)(newest|-?created(_?(at|on|date|time))?([_:,. -]?desc)?)$`),
	}
)

// chooseSort asks for an order that holds from one page to the next.
func (c *call) chooseSort(ctx context.Context, schemas schemas, page rest.Sample) error {
	for _, p := range c.op.inputs {
		if !p.isSettable() || c.given[p.hint()] != nil || !sortName.MatchString(p.plain()) || len(page.Rows) == 0 {
			continue
		}
		choices, candidates := p.enum(schemas), []string(nil)
		for _, sort := range steadySorts {
			if at := slices.IndexFunc(choices, sort.MatchString); at >= 0 {
				candidates = append(candidates, choices[at])
			}
		}
		field := idField(page.Rows[0], lastPart(stem(c.op.path)))
		if choices == nil && field != "" {
			candidates = []string{field}
		}
		for _, choice := range candidates {
			// A server may fail on a sort that it does not know, and that is no reason to give up.
			sorted, accepted, _ := c.try(ctx, p.hint(), p.value(choice))
			if accepted && size(sorted) == size(page) && (choices != nil || inOrder(sorted.Rows, field)) {
				c.chosen[p.hint()] = p.value(choice)
				c.say("params", "added %s=%s, an order in which an edit moves no record to another page", p.name, choice)
				return nil
			}
		}
	}
	return ctx.Err()
}

// idField is the one that is, by its name, the id of a list's record.
func idField(row []byte, list string) string {
	fields := jsonrow.Names(row)
	for _, wanted := range []string{"id", singular(names.SnakeCase(list)) + "_id"} {
		if at := slices.IndexFunc(fields, func(field string) bool { return names.SnakeCase(field) == wanted }); at >= 0 {
			return fields[at]
		}
	}
	return ""
}

func inOrder(rows [][]byte, field string) bool {
	compare := func(a, b []byte) int {
		a, b = jsonrow.Member(a, field), jsonrow.Member(b, field)
		if len(a) > 0 && a[0] == '"' {
			return slices.Compare(a, b)
		}
		return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b))
	}
	return slices.IsSortedFunc(rows, compare) || slices.IsSortedFunc(rows, func(a, b []byte) int { return compare(b, a) })
}
