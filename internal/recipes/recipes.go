// Package recipes puts together the ready-made queries: each connector's, and those that span sources.
package recipes

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
)

// shared are the queries that belong to no one connector, written as in Book.SQL.
//
//go:embed recipes.sql
var shared string

// stepsMark stands for Book.FunnelSteps.
const stepsMark = "{{steps}}"

// membersMark stands for members, which no model can hold, as it reads two sources. It is one line so that it fits in a comment.
const membersMark = "{{members}}"

// members has each new member of a program, and whether they used the product after joining.
const members = `(/* shared */ SELECT m.program_id, m.lead_id, m.time AS joined_at, k.email, k.visitor_id, max(EXISTS (` +
	`SELECT 1 FROM pendo_events e WHERE e.visitor_id = k.visitor_id AND coalesce(e.last_time, e.hour) >= substr(m.time, 1, 19))) AS used ` +
	`FROM during('marketo_program_events') m LEFT JOIN (/* shared */ SELECT * FROM marketo_lead_visitors) k ON k.lead_id = m.lead_id ` +
	`WHERE m.new_members GROUP BY m.program_id, m.lead_id)`

var prefix = regexp.MustCompile(`\b[a-z]+_`)

// Book is a connector's ready-made queries.
type Book struct {
	// SQL has the queries, with a blank line between them, each under a comment like "-- name: Title".
	// Their tables have the connector's type as a prefix.
	SQL string
	// FunnelSteps, if the connector adds to people_timeline, are the default steps of the funnel.
	FunnelSteps string
}

// Source is a type of source with its queries. Name is that of the source to query, or "" if there is none of the type.
type Source struct {
	Type, Name string
	Book       Book
}

// Recipe is a query to start from.
type Recipe struct {
	Title, SQL string
	// Name is what follows the @ on the command line.
	Name string
}

// For returns the recipes that the sources allow, in their order, and then those that span them.
func For(sources []Source) (recipes []Recipe) {
	var books []string
	var steps string
	names := map[string]string{}
	for _, source := range sources {
		if source.Book.SQL != "" {
			books, names[source.Type+"_"] = append(books, strings.TrimSpace(source.Book.SQL)), source.Name
		}
		if source.Name != "" {
			steps = cmp.Or(steps, source.Book.FunnelSteps)
		}
	}
	for entry := range strings.SplitSeq(strings.Join(append(books, strings.TrimSpace(strings.ReplaceAll(shared, membersMark, members))), "\n\n"), "\n\n") {
		heading, query, _ := strings.Cut(strings.TrimPrefix(entry, "-- "), "\n")
		possible := steps != "" || !strings.Contains(query, stepsMark)
		query = prefix.ReplaceAllStringFunc(query, func(found string) string {
			name, isType := names[found]
			if !isType {
				return found
			}
			possible = possible && name != ""
			return name + "_"
		})
		if name, title, _ := strings.Cut(heading, ": "); possible {
			recipes = append(recipes, Recipe{title, strings.Replace(query, stepsMark, steps, 1), name})
		}
	}
	return recipes
}
