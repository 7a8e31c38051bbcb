package marketo

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// listKind is the value of list_leads' list_type.
type listKind string

const (
	staticList listKind = "static"
	smartList  listKind = "smart"

	// mostNamesakes is how many lists of one name a message tells apart.
	mostNamesakes = 5
)

// listChoice is `static_list` or `smart_list` as the user typed it. The zero value is neither.
type listChoice struct {
	kind  listKind
	typed string
}

// chosenList is a list of the account.
type chosenList struct {
	Kind listKind `json:"kind"`
	ID   int64    `json:"id"`
	name string
}

func (k listKind) key() string { return string(k) + "_list" }

func (k listKind) other() listKind {
	if k == staticList {
		return smartList
	}
	return staticList
}

func configuredList(keys sources.Options) (choice listChoice) {
	for _, kind := range []listKind{staticList, smartList} {
		switch typed := strings.TrimSpace(keys.Text(kind.key())); {
		case typed == "":
		case choice.typed != "":
			keys.Reject(kind.key(), "cannot be set along with static_list, since list_leads reads one list at a time")
		default:
			choice = listChoice{kind, typed}
		}
	}
	return choice
}

// find looks the list up among those of its kind.
func (choice listChoice) find(ctx context.Context, c *api.Client, w sources.Watcher, among list) (chosenList, error) {
	key := choice.kind.key()
	all, err := among.parents(ctx, c, w)
	if id, isID := row.ParseInteger([]byte(strings.TrimPrefix(choice.typed, "id "))); isID && id > 0 && api.Refused(err) {
		return chosenList{choice.kind, id, choice.typed}, api.WarnIfRefused(w, err, key+" is taken as an id")
	} else if err != nil {
		return chosenList{}, err
	}
	// "id 12" picks a list whose id is another's name.
	found, err := choose(key, []string{choice.typed}, all, func(p parent) []string {
		id := strconv.FormatInt(p.id, 10)
		return []string{p.name, id, "id " + id}
	})
	if err != nil {
		return chosenList{}, err
	}
	if len(found) == 1 {
		return chosenList{choice.kind, found[0].id, found[0].name}, nil
	}
	var namesakes []string
	for _, p := range found[:min(len(found), mostNamesakes)] {
		namesake := fmt.Sprintf(`"id %d"`, p.id)
		if p.program != "" {
			namesake += fmt.Sprintf(" (in %.60q)", p.program)
		}
		namesakes = append(namesakes, namesake)
	}
	return chosenList{}, &problem.Problem{
		What: fmt.Sprintf("%s names %.80q, which is ambiguous: it fits %d lists", key, choice.typed, len(found)),
		Next: "name one by its id, such as " + strings.Join(namesakes, " or "),
		Err:  sources.ErrBadChoice,
	}
}

func (l chosenList) filter() bulk.Filter {
	if l.Kind == smartList {
		return bulk.Filter{SmartListID: l.ID}
	}
	return bulk.Filter{StaticListID: l.ID}
}
