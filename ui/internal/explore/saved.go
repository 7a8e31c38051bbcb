package explore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

func (v *view) saveAction(keys ...string) kit.Action {
	query := strings.TrimSpace(v.editor.text)
	return kit.On(keys...).Does("save the query in the file, under a name").Hint("save").When(query != "").Run(func() {
		v.host.Ask("Save the query as:", "", kit.Prompt{Example: "weekly_leads", Submit: func(name string) error {
			name = strings.TrimPrefix(strings.TrimSpace(name), "@")
			if name == "" {
				return errors.New("give the query a name")
			}
			v.saveIfNew(name, query)
			return nil
		}})
	})
}

func (v *view) saveIfNew(name, sql string) {
	save := func() { v.save(name, sql, "Saved; tapdeck query @"+name+" runs it too") }
	kit.Start(v.host, new(kit.Job), "saving", func(context.Context) ([]query.SavedQuery, error) { return query.SavedQueries(v.database) },
		func(saved []query.SavedQuery, err error) {
			switch {
			case err != nil:
				v.sayFailure(err)
			case slices.ContainsFunc(saved, func(q query.SavedQuery) bool { return strings.EqualFold(q.Name, name) }):
				v.host.Confirm("Replace the saved query "+kit.Clip(name, 36)+"?", save)
			default:
				save()
			}
		})
}

// save takes no query to remove one. Each is a job of its own, which nothing cancels.
func (v *view) save(name, sql, done string) {
	kit.Start(v.host, new(kit.Job), "saving", func(context.Context) (string, error) { return done, query.SaveQuery(v.database, name, sql) },
		func(done string, err error) {
			if err != nil {
				v.sayFailure(err)
				return
			}
			v.host.Say("%s", done)
			v.catalog.load()
		})
}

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
