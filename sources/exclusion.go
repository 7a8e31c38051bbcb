package sources

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// Exclusion is the value of `exclude_fields`: fields that are never stored.
type Exclusion []string

// Has reports whether a field, or a path that it lies under, is named in the API's or the column's spelling.
func (e Exclusion) Has(field string) bool {
	for path := field; len(e) > 0 && path != "" && path != row.DerivedKey; path = path[:max(strings.LastIndex(path, "."), 0)] {
		plain := plainName(path)
		if slices.ContainsFunc(e, func(typed string) bool { return plainName(typed) == plain }) {
			return true
		}
	}
	return false
}

// Without returns the columns that are not excluded.
func (e Exclusion) Without(columns []row.Column) []row.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c row.Column) bool { return e.Has(c.Name) })
}

// Check refuses to exclude a field that the stream cannot be kept without.
func (e Exclusion) Check(s Stream) error {
	ids := slices.DeleteFunc(slices.Clone(s.Joins), func(field string) bool { return !strings.HasSuffix(field, "Id") })
	for field, kind := range s.People.Fields {
		if kind != Email {
			ids = append(ids, field)
		}
	}
	for _, needed := range []struct {
		role   string
		fields []string
	}{
		{"is part of the key of", s.Key},
		{"is the time field of", []string{s.TimeColumn}},
		{"is needed to check", slices.Concat(ids, s.Sums, []string{s.Partition})},
	} {
		for _, field := range needed.fields {
			if e.Has(field) || slices.Contains(e, field) {
				return &problem.Problem{What: fmt.Sprintf("%s %s %s, so it cannot be excluded", field, needed.role, s.Name), Next: "remove it from exclude_fields, or leave that stream out"}
			}
		}
	}
	return nil
}
