package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/query"
)

// takenNames are what a new source's name, which begins its tables' names, must keep clear of.
type takenNames struct {
	// tables are those in the file, and those that a configured source may make.
	sources, tables []string
	configured      []config.Source
}

func namesTaken(database string, configured []config.Source) (*takenNames, error) {
	t := &takenNames{configured: configured}
	relations, err := query.Catalog(database)
	if err != nil {
		return nil, err
	}
	saved, err := storage.Inspect(database)
	if err != nil {
		return nil, err
	}
	for _, r := range relations {
		t.tables = append(t.tables, strings.ToLower(r.Name))
	}
	for stream := range saved.Bookmarks {
		t.tables = append(t.tables, stream)
	}
	for _, s := range configured {
		t.sources = append(t.sources, s.Name)
		for _, stream := range s.Open(sources.Env{}).Streams {
			t.tables = append(t.tables, s.Name+"_"+stream.Name)
		}
	}
	return t, nil
}

var plainName = regexp.MustCompile(`^[a-z][a-z\d_]{0,39}$`)

func (t *takenNames) check(name string) error {
	at := slices.IndexFunc(t.tables, func(table string) bool { return strings.HasPrefix(table, name+"_") })
	switch {
	case !plainName.MatchString(name) || names.SnakeCase(name) != name:
		return errors.New("use up to 40 small letters, digits and underscores, such as billing_eu")
	case strings.HasPrefix(name+"_", "sqlite_"):
		return errors.New("SQLite reserves that name; choose another")
	case slices.Contains(t.sources, name):
		return fmt.Errorf("there is a source %s already; choose another name", name)
	case at >= 0:
		return fmt.Errorf("the table %.30s begins with that name; choose another", show.Clean(t.tables[at]))
	}
	return nil
}

// checkAccount refuses what the engine would, which is too late once the source is in the config.
func (t *takenNames) checkAccount(added config.Source) error {
	mine := added.Open(sources.Env{})
	wanted, _ := sources.Select(mine.Streams, added.Settings.Streams)
	for _, other := range t.configured {
		theirs := other.Open(sources.Env{})
		read, _ := sources.Select(theirs.Streams, other.Settings.Streams)
		for _, stream := range wanted {
			if mine.Identity != "" && mine.Identity == theirs.Identity && slices.ContainsFunc(read, func(s sources.Stream) bool { return s.Name == stream.Name }) {
				return fmt.Errorf("the source %s reads %s of this account already; for more of its streams, press esc, and then a and space", other.Name, stream.Name)
			}
		}
	}
	return nil
}

// free is the wanted name, with a number if it is taken.
func (t *takenNames) free(wanted string) string {
	if wanted = fmt.Sprintf("%.30s", wanted); !plainName.MatchString(wanted) || strings.HasPrefix(wanted, "sqlite") {
		wanted = "source"
	}
	name := names.SnakeCase(wanted)
	for n := 2; t.check(name) != nil; n++ {
		name = names.SnakeCase(wanted + strconv.Itoa(n))
	}
	return name
}

// askForName asks only where there are other sources and tables.
func (w *wizard) askForName(ctx context.Context, wanted string) (string, error) {
	if w.taken == nil {
		return wanted, nil
	}
	offered, typed := w.taken.free(wanted), ""
	read := func(answer string) string { return cmp.Or(strings.ToLower(strings.TrimSpace(answer)), offered) }
	err := runForm(ctx, huh.NewGroup(huh.NewInput().Title("Name of the source").Placeholder(offered).Value(&typed).
		Description("Its tables begin with it. Enter alone takes "+offered+".").
		Validate(func(answer string) error { return w.taken.check(read(answer)) })))
	return read(typed), err
}
