package pendo

import (
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// declaration is what a stream is made from.
type declaration interface {
	stream(*client) sources.Stream
}

var declarations = []declaration{
	events{name: "guide_events", source: "guideEvents", time: "guideTimestamp", id: "guideId", doc: "One row per thing that a visitor did with a guide."},
	events{name: "poll_events", source: "pollEvents", time: "guideTimestamp", id: "pollId", doc: "One row per answer to a poll."},
	events{name: "page_events", source: "pageEvents", time: "hour", id: "pageId", tagList: "pages", doc: "A visitor's views of a page, totalled by hour."},
	events{name: "feature_events", source: "featureEvents", time: "hour", id: "featureId", tagList: "features", doc: "A visitor's clicks on a feature, totalled by hour."},
	events{name: "track_events", source: "trackEvents", time: "hour", id: "trackTypeId", doc: "A visitor's track events, totalled by hour and properties."},
	events{name: "events", source: "events", time: "hour", id: "visitorId", doc: "All of a visitor's activity, totalled by hour."},
	people{kind: "visitor", doc: "One row per visitor, with a column for each metadata field."},
	people{kind: "account", doc: "One row per account, with a column for each metadata field."},
	list{name: "track_types", source: "trackTypes", perApp: true, doc: "One row per type of track event."},
	list{name: "pages", path: "/page?expand=*", perApp: true, doc: "One row per tagged page."},
	list{name: "features", path: "/feature?expand=*", perApp: true, doc: "One row per tagged feature."},
	list{name: "guides", path: "/guide?expand=*", perApp: true, doc: "One row per guide; views show its steps and polls.", views: []sources.View{
		guideView("steps", "id", "name", "type", "pollIds", "advanceMethod", "elementPathRule"),
		guideView("polls", "id", "question", "numericResponses"),
	}},
	list{name: "reports", path: "/report", doc: "One row per public report."},
	list{name: "segments", path: "/segment", doc: "One row per public segment."},
	metadataSchemas{},
	history{},
}

// guideView gives a row for each item of one of a guide's arrays.
func guideView(array string, fields ...string) sources.View {
	view := sources.View{Name: "guide " + array, KeyAs: "guide_id", Keep: []string{"appId"}, JSON: array, Each: true}
	for _, name := range fields {
		view.Fields = append(view.Fields, row.Column{Name: name, Type: row.Any})
	}
	return view
}

func listNamed(name string) list {
	for _, d := range declarations {
		if l, isList := d.(list); isList && l.name == name {
			return l
		}
	}
	panic("no list is named " + name)
}

func (c *client) streams() (streams []sources.Stream) {
	c.tags = map[string]*tags{}
	for _, d := range declarations {
		if e, isEvents := d.(events); isEvents && e.tagList != "" {
			c.tags[e.tagList] = newTags(c, listNamed(e.tagList))
		}
		streams = append(streams, withPeople(d.stream(c)))
	}
	return streams
}
