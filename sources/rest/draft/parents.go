package draft

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/rest"
)

var (
	pluralEnding = regexp.MustCompile(`(x|ss|ch|sh|tus|lias)(?:es)?$|([^s])s$`)
	plainField   = regexp.MustCompile(`^[\pL_][\pL\d_-]*$`)
	// The usual fields that stand in an address, for a placeholder that is a number in its list, an id, or a name.
	numberFields = []string{"number", "iid", "index", "id"}
	idFields     = []string{"id", "uuid", "gid", "sid", "pk", "key", "code", "sha", "slug", "name"}
	nameFields   = []string{"login", "username", "slug", "key", "code", "name", "id", "uuid"}
)

// shape is a path without the names of its placeholders.
func shape(path string) string { return pathSlot.ReplaceAllString(path, "{}") }

// stem is the path below which a list's records have their own.
func stem(path string) string { return listVerb.ReplaceAllString(path, "") }

func singular(noun string) string {
	if root, is := strings.CutSuffix(noun, "ies"); is {
		return root + "y"
	}
	return pluralEnding.ReplaceAllString(noun, "$1$2")
}

// parentSlots is the place in a path at which a parent's record is named.
type parentSlots struct {
	// head is the path before it, and item the path up to its end.
	head, item string
	// noun says what the parent is, and names are the placeholders that it fills.
	noun  string
	names []string
	// from and to bound its slots: several for such as /repos/{owner}/{repo}.
	from, to int
}

func (c *call) parentSlots() parentSlots {
	path, slots := c.op.path, c.slots
	places, to := pathSlot.FindAllStringIndex(path, -1), len(slots)
	if c.inherited != nil {
		return parentSlots{head: path, noun: strings.TrimSuffix(c.inherited.plain(), "_id"), names: []string{c.inherited.name}, from: to - 1, to: to}
	}
	for slots[to-1] != "" {
		to--
	}
	from := to - 1
	for from > 0 && slots[from-1] == "" && places[from-1][1]+1 == places[from][0] {
		from--
	}
	head := strings.TrimSuffix(path[:places[from][0]], "/")
	noun := singular(names.SnakeCase(lastPart(strings.TrimRight(pathSlot.ReplaceAllString(head, ""), "/"))))
	return parentSlots{head: head, item: path[:places[to-1][1]], noun: noun, names: placeholdersOf(path)[from:to], from: from, to: to}
}

// parents are the lists that may have the parent: first the one above it, and then others of its name.
func (d *Document) parents(c *call, at parentSlots) (found []*operation) {
	var others []*operation
	for _, op := range d.operations {
		switch {
		case !op.lists || op == c.op || len(placeholdersOf(op.path)) != at.from:
		case c.inherited == nil && shape(stem(op.path)) == shape(at.head):
			found = append(found, op)
		case singular(names.SnakeCase(lastPart(stem(op.path)))) == at.noun:
			others = append(others, op)
		}
	}
	byLength := func(a, b *operation) int { return len(a.path) - len(b.path) }
	slices.SortStableFunc(found, byLength)
	slices.SortStableFunc(others, byLength)
	// Another list's placeholders can be trusted to mean the same only if they are spelt in the same path, or are an owner's.
	others = slices.DeleteFunc(others, func(op *operation) bool {
		samePlace := strings.HasPrefix(shape(at.head), strings.TrimSuffix(shape(stem(op.path)), lastPart(stem(op.path))))
		owned := strings.HasSuffix(at.head, "}") && !slices.Contains(c.slots[:at.from], "")
		return !samePlace && !owned && (at.from > 0 || found != nil)
	})
	return append(found, others...)
}

// findParent fills the empty slots from a list above, with fields that the server bears out.
func (w *drafter) findParent(ctx context.Context, c *call) (rest.Sample, error) {
	const mostTried = 4
	at, slots := c.parentSlots(), slices.Clone(c.slots)
	missing := at.names
	next := "add --set " + strings.Join(missing, "=VALUE --set ") + "=VALUE"
	var first, unpicked error
	candidates := w.document.parents(c, at)
	for _, op := range candidates[:min(len(candidates), mostTried)] {
		if op.method == http.MethodPost && !slices.Contains(w.picked, op) {
			unpicked = cmp.Or(unpicked, error(&problem.Problem{What: fmt.Sprintf("the parents of %s are listed by a POST, which is sent only if you pick it", c.op.path), Next: "add --path " + op.path + ", or " + next}))
			continue
		}
		parent, err := w.probe(ctx, op, slots[:at.from])
		if err == nil && parent.call.inherited != nil {
			continue
		} else if err == nil {
			var page rest.Sample
			if page, err = w.adopt(ctx, c, parent, at); err == nil {
				return page, nil
			}
		}
		if ctx.Err() != nil {
			return rest.Sample{}, err
		}
		first = cmp.Or(first, fmt.Errorf("%w, or %s", err, next))
	}
	return rest.Sample{}, cmp.Or(unpicked, first, error(&problem.Problem{What: fmt.Sprintf("no list in the document gives {%s} for %s", strings.Join(missing, "} and {"), c.op.path), Next: next}))
}

// adopt tries the parent's likeliest fields in the slots.
func (w *drafter) adopt(ctx context.Context, c *call, parent *list, at parentSlots) (rest.Sample, error) {
	c.parent, c.base, c.example = parent, parent.call.base, map[string]json.RawMessage{}
	for i, slot := range parent.call.slots {
		c.slots[i] = slot
		if field := strings.Trim(slot, "{}"); parent.call.example[field] != nil && "{"+field+"}" == slot {
			named := field
			if grandparent := parent.call.parent; i >= len(grandparent.call.slots) {
				named = grandparent.name + "." + field
			}
			c.slots[i], c.example[named] = "{"+named+"}", parent.call.example[field]
		}
	}
	placeholders := at.names
	var empty []string
	var failure error
	for _, fields := range guessFields(placeholders, at.noun, parent.sample()[0]) {
		c.useFields(at, fields)
		named, known, err := w.namesParent(ctx, c, at)
		if err != nil {
			return rest.Sample{}, err
		} else if known && !named {
			continue
		}
		page, err := c.findExample(ctx)
		switch {
		case err != nil && page.Status == 0:
			return page, err
		case err != nil:
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", c.op.path, w.explain(c.op, page.Status, err)))
		case len(page.Rows) > 0 || named:
			c.say("parent", "%s, from %s: the server takes its %s as {%s}", parent.name, parent.call.op.path, strings.Join(fields, " and "), strings.Join(placeholders, "} and {"))
			return page, nil
		case empty == nil:
			empty = fields
		}
	}
	if empty != nil {
		c.useFields(at, empty) // A filter may be what hides the records.
		return c.get(ctx, c.chosen)
	}
	return rest.Sample{}, cmp.Or(failure, error(&problem.Problem{What: fmt.Sprintf("no field of %s was accepted as {%s} in %s", parent.call.op.path, strings.Join(placeholders, "} and {"), c.op.path), Next: "write the child by hand"}))
}

func (c *call) useFields(at parentSlots, fields []string) {
	for i, field := range fields {
		c.slots[at.from+i] = "{" + field + "}"
	}
	c.sampler, c.example = nil, c.exampleOf(c.parent.sample()[0])
}

// exampleOf has the values of the slots for one of the parent's records.
func (c *call) exampleOf(record []byte) map[string]json.RawMessage {
	example := maps.Clone(c.example)
	for _, slot := range c.slots[len(c.parent.call.slots):] {
		if field, is := strings.CutPrefix(strings.TrimSuffix(slot, "}"), "{"); is {
			example[field] = json.RawMessage(jsonrow.Lookup(record, field))
		}
	}
	return example
}

// namesParent asks for the parent's own address, if the document has one: an id and a number may both be accepted, for different records.
func (w *drafter) namesParent(ctx context.Context, c *call, at parentSlots) (named, known bool, err error) {
	found := slices.IndexFunc(w.document.operations, func(op *operation) bool {
		return op.method == http.MethodGet && op != c.op && at.item != "" && strings.TrimSuffix(strings.TrimSuffix(shape(op.path), "/"), ".json") == shape(at.item)
	})
	if found < 0 {
		return false, false, nil
	}
	item := &call{op: w.document.operations[found], options: c.options, base: c.base, slots: c.slots[:at.to], parent: c.parent}
	if filled := item.fillInputs(w.set, w.document.keyParameters()) == nil; !filled || item.inherited != nil {
		return false, false, nil
	}
	records, key := c.parent.sample(), c.parent.draft.Resources[0].Key
	for _, record := range [][]byte{records[0], records[len(records)-1]} {
		item.example = c.exampleOf(record)
		got, err := item.get(ctx, item.chosen)
		if got.Status != 0 {
			return false, got.Status != http.StatusUnauthorized && got.Status != http.StatusForbidden, nil
		} else if err != nil {
			return false, false, err
		}
		for _, field := range key {
			id := jsonrow.Lookup(got.Body, field)
			if len(id) == 0 {
				id = jsonrow.Lookup(got.Body, "data."+field)
			}
			if len(id) > 0 && textOf(id) != textOf(jsonrow.Lookup(record, field)) {
				return false, true, nil
			}
		}
	}
	return true, true, nil
}

// findExample settles on the parent with the most children, as paging shows only on several.
func (c *call) findExample(ctx context.Context) (best rest.Sample, err error) {
	const mostTried, afterSome, mostRefused, enough = 100, 30, 5, 50
	var refused rest.Sample
	var example map[string]json.RawMessage
	for i, record := range c.parent.sample() {
		if i == mostTried || len(best.Rows) >= enough || best.Total > int64(len(best.Rows)) || (i >= afterSome && len(best.Rows) > 1) || (i == mostRefused && example == nil) {
			break
		}
		c.example = c.exampleOf(record)
		page, failure := c.get(ctx, c.chosen)
		switch {
		case failure != nil && page.Status == 0:
			return page, failure
		case failure != nil:
			refused, err = page, failure
		case example == nil || len(page.Rows) > len(best.Rows):
			best, example = page, c.example
		}
	}
	if example == nil {
		return refused, err
	}
	c.example = example
	return best, nil
}

// guessFields returns ways to fill the placeholders from a record, the likeliest first.
func guessFields(placeholders []string, noun string, record []byte) [][]string {
	const mostWays = 6
	ways := [][]string{nil}
	for _, placeholder := range placeholders {
		var longer [][]string
		for _, way := range ways {
			for _, field := range fieldsFor(names.SnakeCase(placeholder), noun, record) {
				if !slices.Contains(way, field) && len(longer) < mostWays {
					longer = append(longer, append(slices.Clone(way), field))
				}
			}
		}
		ways = longer
	}
	return ways
}

func fieldsFor(placeholder, noun string, record []byte) (fields []string) {
	last := placeholder[strings.LastIndex(placeholder, "_")+1:]
	usual := nameFields
	switch last {
	case "index", "number", "num", "no", "iid":
		usual = numberFields
	case "id", "pk", "uuid", "identifier":
		usual = idFields
	}
	for _, wanted := range slices.Concat([]string{placeholder, strings.TrimPrefix(placeholder, noun+"_"), last, noun + "_" + last}, usual, []string{noun + "_id"}) {
		for _, field := range jsonrow.Names(record) {
			if names.SnakeCase(field) != wanted || !plainField.MatchString(field) {
				continue
			}
			switch v := jsonrow.Member(record, field); {
			case v[0] == '{' && wanted == placeholder:
				if inner := fieldsFor("login", wanted, v); inner != nil {
					return []string{field + "." + inner[0]}
				}
			case !strings.ContainsRune("{[ntf", rune(v[0])) && string(v) != `""` && !slices.Contains(fields, field):
				fields = append(fields, field)
			}
		}
	}
	return fields
}
