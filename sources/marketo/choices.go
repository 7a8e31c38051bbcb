package marketo

import (
	"context"
	"strconv"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

// ofAList sends an extract of a list's leads to the stream that reads them.
var ofAList = map[string]string{"leads": "list_leads"}

var selectors = []sources.Selector{
	{Key: "activity_types", Title: "Activity types", Streams: []string{"activities"}},
	{Key: "programs", Title: "Programs", Streams: []string{"program_members"}},
	{Key: "static_list", Title: "Static list", Streams: []string{"list_leads"}, Single: true, Instead: ofAList},
	{Key: "smart_list", Title: "Smart list", Streams: []string{"list_leads"}, Single: true, Instead: ofAList},
	{Key: "lead_fields", Title: "Fields", Streams: []string{"leads", "list_leads"}},
	{Key: "all_leads", Title: "Every lead", Streams: []string{"leads"}, Single: true, Choices: []string{"true", "false"}},
}

func choicesFrom(c *api.Client) func(context.Context, sources.Watcher, string) ([]sources.Choice, error) {
	return func(ctx context.Context, w sources.Watcher, key string) ([]sources.Choice, error) {
		return listChoices(ctx, c, w, key)
	}
}

func listChoices(ctx context.Context, c *api.Client, w sources.Watcher, key string) (choices []sources.Choice, err error) {
	switch key {
	case "activity_types":
		types, err := api.FetchTwice[activityType](ctx, c, w, activityTypesRequest)
		var named []parent
		for _, t := range types {
			if t.ID != deleteLeadType {
				named = append(named, parent{id: t.ID, name: t.Name})
			}
		}
		return choicesAmong(named, ""), err
	case "lead_fields":
		fields, err := leadFieldList(ctx, c, w)
		for _, f := range fields {
			choices = append(choices, sources.Choice{Value: f.Name, Label: f.DisplayName})
		}
		return choices, err
	case "programs":
		programs, err := programList().parents(ctx, c, w)
		return choicesAmong(programs, ""), err
	case "static_list":
		lists, err := staticLists().parents(ctx, c, w)
		return choicesAmong(lists, "id "), err
	case "smart_list":
		lists, err := smartLists().parents(ctx, c, w)
		return choicesAmong(lists, "id "), err
	default:
		return nil, nil
	}
}

// choicesAmong gives each thing by its name, or by its id where that name would pick another too.
func choicesAmong(things []parent, idPrefix string) (choices []sources.Choice) {
	namesakes := map[string]int{}
	for _, thing := range things {
		namesakes[strings.ToLower(thing.name)]++
		namesakes[strconv.FormatInt(thing.id, 10)]++
	}
	for _, thing := range things {
		id := strconv.FormatInt(thing.id, 10)
		if namesakes[strings.ToLower(thing.name)] > 1 || thing.name == "" {
			choices = append(choices, sources.Choice{Value: idPrefix + id, Label: thing.name})
		} else {
			choices = append(choices, sources.Choice{Value: thing.name, Label: "id " + id})
		}
	}
	return choices
}
