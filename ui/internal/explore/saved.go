package explore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// saver saves and removes the file's queries.
type saver struct {
	host     kit.Host
	database string
	changed  func(name string)
}

func (s saver) action(text string, keys ...string) kit.Action {
	sql := strings.TrimSpace(text)
	return kit.On(keys...).Does("save the query in the file, under a name").Hint("save").When(sql != "").Run(func() {
		s.host.Ask("Save the query as:", "", kit.Prompt{Example: "Weekly leads", Submit: func(name string) error {
			name = strings.TrimSpace(strings.TrimLeft(name, "@ "))
			if name == "" {
				return errors.New("give the query a name")
			}
			s.saveIfNew(name, sql)
			return nil
		}})
	})
}

func (s saver) saveIfNew(name, sql string) {
	save := func() { s.save("@"+name, sql, "Saved; tapdeck query "+kit.ShellWord("@"+name)+" runs it too") }
	kit.Start(s.host, new(kit.Job), "saving", func(context.Context) ([]query.SavedQuery, error) { return query.SavedQueries(s.database) },
		func(saved []query.SavedQuery, err error) {
			switch {
			case err != nil:
				sayFailure(s.host, err)
			case slices.ContainsFunc(saved, func(q query.SavedQuery) bool { return strings.EqualFold(q.Name, name) }):
				s.host.Confirm("Replace the saved query "+kit.Clip(name, 36)+"?", save)
			default:
				save()
			}
		})
}

// save takes no query to remove one. Each is a job of its own, which nothing cancels.
func (s saver) save(name, sql, done string) {
	kit.Start(s.host, new(kit.Job), "saving", func(context.Context) (string, error) { return done, query.SaveQuery(s.database, name, sql) },
		func(done string, err error) {
			if err != nil {
				sayFailure(s.host, err)
				return
			}
			s.host.Say("%s", done)
			s.changed(name)
		})
}
