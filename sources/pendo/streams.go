package pendo

import "tapdeck/sources"

// declaration is what a stream is made from.
type declaration interface {
	stream(*client) sources.Stream
}

var declarations = []declaration{
	events{name: "guide_events", source: "guideEvents", time: "guideTimestamp", id: "guideId", doc: "One row per thing that a visitor did with a guide."},
}

func (c *client) streams() []sources.Stream {
	streams := make([]sources.Stream, len(declarations))
	for i, d := range declarations {
		streams[i] = d.stream(c)
	}
	return streams
}
