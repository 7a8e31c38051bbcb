package sources

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// Excluded stands in a text where an excluded field's value may have been.
const Excluded = "[excluded]"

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

// Reaches reports whether the field, or a member of it, is named.
func (e Exclusion) Reaches(field string) bool {
	inner, _ := pathsOf(e).under(field)
	return field != "" && (len(inner) > 0 || e.Has(field))
}

// Matcher is a quick test for a whole name, in any spelling.
func (e Exclusion) Matcher() func(name string) bool {
	plain := map[string]bool{}
	for _, entry := range e {
		plain[letters(entry)] = true
	}
	return func(name string) bool { return name != "" && plain[letters(name)] }
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Mention finds the last name of an entry in any text, as its first group. It is nil without entries.
func (e Exclusion) Mention() *regexp.Regexp {
	var spellings []string
	for _, entry := range e {
		last := entry[strings.LastIndex(entry, ".")+1:]
		spellings = append(spellings, strings.Join(strings.Split(letters(names.SnakeCase(last)), ""), `(?:[-_ +]|%20)*`))
	}
	if spellings == nil {
		return nil
	}
	return regexp.MustCompile(`(?i)(?:^|[^\pL\d]|%[\da-f]{2})(` + strings.Join(spellings, "|") + `)(?:[^\pL\d]|$)`)
}

// CutAt ends a text at the first name that a Mention finds: in any format, and however the text was cut, the field's values come later.
func CutAt(mention *regexp.Regexp, text string) string {
	if mention == nil {
		return text
	}
	if at := mention.FindStringSubmatchIndex(text); at != nil && at[3] < len(text) {
		return text[:at[3]] + " " + Excluded
	}
	return text
}

// Misspelt refuses an entry for this source alone that names none of its fields, and is the label of a described one or a slip for it.
// described has the label of each, if any. Any other entry may name a field that is yet to come.
func (s Settings) Misspelt(described map[string]string, others []string) error {
	fields := slices.Sorted(maps.Keys(described))
	for _, entry := range s.OwnExclude {
		one := Exclusion{entry}
		if slices.ContainsFunc(slices.Concat(fields, others), one.Reaches) {
			continue
		}
		if meant := meantBy(entry, fields, described); meant != "" && !s.Exclude.Has(meant) {
			return &problem.Problem{What: fmt.Sprintf("exclude_fields names %.80q, which this account does not have", entry), Next: "did you mean " + meant + "?", Err: ErrBadChoice}
		}
	}
	return nil
}

func meantBy(entry string, fields []string, labels map[string]string) string {
	typed, plain := letters(entry), make([]string, len(fields))
	for i, field := range fields {
		plain[i] = letters(field)
		last := letters(field[strings.LastIndex(field, ".")+1:])
		if typed == letters(labels[field]) || typed == last || typed+"c" == plain[i] { // A custom field's name ends in __c.
			return field
		}
	}
	// Any two short names are near each other.
	const shortest = 5
	nearest, found := parse.Nearest(typed, plain)
	if !found || (len(typed) < shortest && !strings.HasPrefix(nearest, typed)) {
		return ""
	}
	return fields[slices.Index(plain, nearest)]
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
			if e.Reaches(field) || slices.Contains(e, field) {
				return &problem.Problem{What: fmt.Sprintf("%s %s %s, so it cannot be excluded", field, needed.role, s.Name), Next: "remove it from exclude_fields, or leave that stream out"}
			}
		}
	}
	return nil
}
