package explore

import (
	"maps"
	"slices"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

func paramsOf(subject query.Subject) query.Params {
	if subject.Params == nil {
		return nil
	}
	return *subject.Params
}

// parametersIn gives them as they are spelled, with their sign.
func parametersIn(query string) (names []string) {
	for _, t := range sqltext.Tokens(query) {
		if t.Kind == sqltext.Parameter && t.Source[0] != '?' && !slices.Contains(names, t.Source) {
			names = append(names, t.Source)
		}
	}
	return names
}

// askForParams prompts for each in turn, and then reads the result again. No answer leaves a parameter to its default.
func (v *view) askForParams(names []string) {
	at, values := v.unread(), query.Params{}
	maps.Copy(values, paramsOf(at.subject))
	at.subject.Params = &values
	var ask func(left []string)
	ask = func(left []string) {
		if len(left) == 0 {
			v.replace(at)
			return
		}
		name := left[0][1:]
		v.host.Ask("Value of "+kit.Clip(left[0], 40)+" =", values[name], kit.Prompt{Submit: func(typed string) error {
			values[name] = typed
			if typed == "" {
				delete(values, name)
			}
			ask(left[1:])
			return nil
		}})
	}
	ask(names)
}

func paramsText(params query.Params) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		parts = append(parts, name+" = "+params[name])
	}
	return strings.Join(parts, ", ")
}
