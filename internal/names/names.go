// Package names makes the names of tables and columns.
package names

import (
	"fmt"
	"strings"
	"unicode"
)

// SnakeCase spells an API's name as a table or column: marketoGUID is
// marketo_guid. It never starts with an underscore, which marks tapdeck's own names.
func SnakeCase(name string) string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && startsWord(runes[i-1], runes[i+1:]) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	if len(words) == 0 {
		return "field"
	}
	return strings.Join(words, "_")
}

// startsWord judges a capital by its neighbours. The s of "IDs" starts nothing.
func startsWord(before rune, after []rune) bool {
	if !unicode.IsUpper(before) {
		return true
	}
	lower := func(i int) bool { return i < len(after) && unicode.IsLower(after[i]) }
	return lower(0) && (after[0] != 's' || lower(1))
}

// Claim takes the name or, if that is taken, the first free one of name_2, name_3 and so on.
func Claim(taken map[string]bool, name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[free] = true
	return free
}
