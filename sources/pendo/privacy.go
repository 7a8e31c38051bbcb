package pendo

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// withPeople declares which of a stream's fields name the visitor that a row is about.
func withPeople(stream sources.Stream) sources.Stream {
	if slices.ContainsFunc(stream.Columns, func(c row.Column) bool { return c.Name == "visitorId" }) {
		isVisitors := stream.Name == "visitors"
		stream.People = sources.People{Fields: map[string]sources.Identifier{"visitorId": sources.VisitorID}, AnyEmail: isVisitors, Links: isVisitors}
	}
	return stream
}
