package rest

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/sources/jsonrow"
)

var (
	changeField   = regexp.MustCompile(`(^|_)(updated?|modified|modification|changed|edited|lastmodified|mtime)(_|$)`)
	creationField = regexp.MustCompile(`(^|_)(created?|creation|inserted)(_|$)`)
)

func cursorParams(field string) []string {
	stem := strings.TrimSuffix(field, "_at")
	return []string{
		"since", field + "__gte", "updated_since", "updated_after", "modified_since", "modified_after", "updatedSince", "updatedAfter",
		stem + "_since", stem + "_after", field + "_after", field + "_gte", field + "[gte]", field + "_min", "min_" + field, "filter[" + field + "][gte]",
	}
}

// timeFields are those with such a name that are a time in every record seen.
func (sm *sample) timeFields(named *regexp.Regexp) []string {
	rows := sm.longest
	return slices.DeleteFunc(sm.fields(rows[0]), func(field string) bool {
		// The time of a related object says nothing of the record.
		owner, _, nested := strings.Cut(field, ".")
		if nested && !slices.Contains([]string{"attributes", "properties", "fields", "meta", "metadata", "node", "sys"}, owner) {
			return true
		}
		return !named.MatchString(names.SnakeCase(field)) || slices.ContainsFunc(rows, func(row []byte) bool {
			_, s, ok := parseCursor(jsonrow.Lookup(row, field), "")
			return !ok || !s.isTime()
		})
	})
}

func cursorIn(row []byte, field string) cursorValue {
	m, _, _ := parseCursor(jsonrow.Lookup(row, field), "")
	return m
}

// cursorFinder finds a field with the time of change, and a parameter that filters by it.
type cursorFinder struct {
	caller  *caller
	sample  *sample
	report  *report
	params  draftParams
	guesser guesser
	total   place
}

func (f cursorFinder) find(ctx context.Context) (cursor cursorKeys) {
	const whole = "so each sync reads the whole list"
	fields := f.sample.timeFields(changeField)
	if len(fields) == 0 {
		f.report.say("cursor", "no field gives every record a time of change, %s", whole)
		return cursor
	}
	field := fields[0]
	_, s, _ := parseCursor(jsonrow.Lookup(f.sample.first.rows[0], field), "")
	bounds, doubt := f.boundsToTry(field, s)
	named := cursorParams(leaf(field))
	if f.sample.declaredKey() != nil {
		named = slices.Concat([]string{field + "__gte"}, named)
	}
	totalFollows := true
	param := f.guesser.guess(ctx, f.sample.first, f.guesser.hinted(f.params.target.hints.Cursor, named...), s.write(bounds[0]), func(param parameter) bool {
		for i, bound := range bounds {
			got, listed := f.caller.try(ctx, f.sample.first.asked.with(param, s.write(bound)))
			if !listed || !f.isFiltered(got, field, bound) {
				return false
			}
			if all, counted := f.sample.first.totalAt(f.total); counted && i == 0 {
				some, known := got.totalAt(f.total)
				totalFollows = some < all && (known || got.rows == nil)
			}
		}
		return true
	})
	name := param.name
	switch _, given := f.params.get(param); {
	case name == "":
		f.report.say("cursor", "none of the usual parameters filters by %s, %s; if the API has one, add cursor: {field: %[1]s, param: NAME}", field, whole)
	case !totalFollows:
		f.report.say("cursor", "%s filters by %s but the total does not follow it, %s; add it as cursor if you remove total", name, field, whole)
	case given:
		f.report.say("cursor", "%s filters by %s but is fixed in the request, %s; leave it out to get a cursor", name, field, whole)
	default:
		cursor = cursorKeys{field: field, from: param}
		if doubt != "" && !strings.Contains(name, leaf(field)) && !changeField.MatchString(names.SnakeCase(name)) {
			f.report.say("cursor", "%s filters by %s, or else by %s: no record seen tells them apart, so check the API's manual", name, field, doubt)
		} else {
			f.report.say("cursor", "%s left out just the records with an earlier %s", name, field)
		}
	}
	return cursor
}

// boundsToTry starts with one that leaves records out, and has one that keeps some. If no record shows that
// the filter is not by the time of creation, doubt names that field.
func (f cursorFinder) boundsToTry(field string, s spelling) (bounds []cursorValue, doubt string) {
	rows := slices.SortedFunc(slices.Values(f.sample.first.rows), func(a, b []byte) int { return cmp.Compare(cursorIn(a, field), cursorIn(b, field)) })
	kept := rows[len(rows)/2]
	if created := f.sample.timeFields(creationField); len(created) > 0 {
		doubt = created[0]
		for _, row := range rows {
			if cursorIn(row, created[0]) < s.below(cursorIn(row, field)) {
				kept, doubt = row, ""
			}
		}
	}
	bound := s.below(cursorIn(kept, field))
	if cursorIn(rows[0], field) < bound {
		return []cursorValue{bound}, doubt
	}
	return []cursorValue{s.above(cursorIn(rows[len(rows)-1], field)) + s.step(), bound}, doubt
}

// isFiltered means that nothing is earlier than the bound, and that the first page's later records are all there.
func (f cursorFinder) isFiltered(got samplePage, field string, bound cursorValue) bool {
	later := slices.DeleteFunc(slices.Clone(f.sample.first.rows), func(row []byte) bool { return cursorIn(row, field) <= bound })
	if slices.ContainsFunc(got.rows, func(row []byte) bool { return cursorIn(row, field) < bound }) {
		return false
	}
	return len(f.sample.besides(got.rows, later)) == 0
}
