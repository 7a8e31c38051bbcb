package requests

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

type parameter struct{ name, value string }

func parameters(query string) (all []parameter) {
	values, _ := url.ParseQuery(query)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			all = append(all, parameter{name, value})
		}
	}
	return all
}

// curlLines spells a request as a shell command, with variables for its secrets.
// Every line fits the width, and the lines can be pasted as they are.
func curlLines(r sources.Request, width int) []string {
	argument := func(flag, text, secretName string) string {
		if before, secret := strings.CutSuffix(text, sources.Redacted); secret && secretName != "" {
			return flag + shellQuoted(before, width) + `"$` + strings.ToUpper(names.SnakeCase(r.Source+"_"+secretName)) + `"`
		}
		return flag + shellQuoted(text, width)
	}
	words := []string{"curl -X " + r.Method}
	if address, query, _ := strings.Cut(r.URL, "?"); strings.Contains(query, sources.Redacted) {
		words = append(words, argument("  -G ", address, ""))
		for _, p := range parameters(query) {
			words = append(words, argument("  --data-urlencode ", p.name+"="+p.value, p.name))
		}
	} else {
		words = append(words, argument("  -g ", r.URL, ""))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		secretName := "key"
		if name == "Authorization" {
			secretName = "token"
		}
		words = append(words, argument("  -H ", name+": "+r.Header.Get(name), secretName))
	}
	if r.Body != "" {
		words = append(words, argument("  --data-raw ", r.Body, ""))
	}
	return strings.Split(strings.Join(words, " \\\n"), "\n")
}

// shellQuoted breaks long text between two quoted parts, which the shell joins again.
func shellQuoted(text string, width int) string {
	const firstFlag, lineEnd = len("  --data-urlencode '"), len(`'\''' \`)
	var quoted strings.Builder
	column := firstFlag
	for _, r := range show.Clean(text) {
		if column >= width-lineEnd {
			quoted.WriteString("'\\\n'")
			column = 1
		}
		escaped := strings.ReplaceAll(string(r), "'", `'\''`)
		quoted.WriteString(escaped)
		column += kit.Cells(escaped)
	}
	return "'" + quoted.String() + "'"
}
