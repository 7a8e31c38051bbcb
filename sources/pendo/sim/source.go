package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	allApps         = `expandAppIds("*")`
	anonymousPrefix = "_PENDO_T_"
)

// sourceParams lists each aggregation source's parameters besides appId.
var sourceParams = map[string][]string{
	GuideEvents: {"blacklist", "guideId"}, PollEvents: {"blacklist", "guideId"},
	PageEvents: {"blacklist", "pageId"}, FeatureEvents: {"blacklist", "featureId"},
	TrackEvents: {"blacklist", "trackTypeId"}, Events: {"blacklist"},
	Visitors: {"identified"}, Accounts: nil, TrackTypes: nil, Pages: nil, Features: nil, Guides: nil,
}

func (q *query) parseSource(arg any) error {
	members, _ := arg.(Record)
	members = maps.Clone(members)
	series, timed := members["timeSeries"]
	delete(members, "timeSeries")
	name, params, ok := single(members)
	if !ok {
		return errors.New("source must name exactly one source")
	}
	if _, known := sourceParams[name]; !known {
		return fmt.Errorf("unknown source '%s'", name)
	}
	q.Source = name
	if err := q.parseParams(params); err != nil {
		return err
	}
	if timeFields[name] != "" {
		if err := q.parseSeries(series); err != nil {
			return err
		}
	} else if timed {
		return fmt.Errorf("source '%s' takes no timeSeries", name)
	}
	q.then(func(rows []*Row) []*Row { return shuffled(q.random, rows) })
	return nil
}

func (q *query) parseParams(raw any) error {
	if raw == nil {
		raw = Record{}
	}
	params, err := object(raw, q.Source, append([]string{"appId"}, sourceParams[q.Source]...)...)
	if err != nil {
		return err
	}
	if _, given := params["appId"]; !given {
		q.only(inApps([]int64{DefaultApp}))
	}
	for name, value := range params {
		if !q.applyParam(name, value) {
			return fmt.Errorf("bad value for '%s' in %s: %v", name, q.Source, value)
		}
	}
	return nil
}

func (q *query) applyParam(name string, value any) (valid bool) {
	switch name {
	case "appId":
		return value == allApps || q.applyApps(value)
	case "blacklist":
		return value == "apply" || value == "ignore"
	case "identified":
		if value == true {
			q.only(identified)
		}
		return value == true || value == false
	}
	id, valid := value.(string)
	q.only(func(row *Row) bool { return row.get(name) == id })
	return valid
}

func (q *query) applyApps(value any) (valid bool) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	apps := make([]int64, len(list))
	for i, item := range list {
		apps[i], valid = scalar(item).(int64)
		if !valid {
			return false
		}
	}
	q.apps = len(apps)
	q.only(inApps(apps))
	return valid
}

// inApps also accepts the rows that belong to no one app.
func inApps(apps []int64) func(*Row) bool {
	return func(row *Row) bool {
		app := cmp.Or(row.App, row.integer("appId"))
		return app == 0 || slices.Contains(apps, app)
	}
}
