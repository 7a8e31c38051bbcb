// Package recipes has the ready-made queries.
package recipes

import (
	_ "embed"
	"regexp"
	"strings"
)

// book is the queries, each under a comment with its name and title.
//
//go:embed recipes.sql
var book string

var prefix = regexp.MustCompile(`\b(marketo|pendo)_`)

// The funnel starts with the steps of a source that is there.
const marketoSteps, pendoSteps = "Send Email > Open Email > Click Email", "Viewed page % > Clicked feature %"

// Recipe is a query to start from.
type Recipe struct {
	Title, SQL string
	// Name is what follows the @ on the command line.
	Name string
}

// For returns the recipes that the sources allow. names gives a source's name for each type of source.
func For(names map[string]string) (recipes []Recipe) {
	for entry := range strings.SplitSeq(strings.TrimSpace(book), "\n\n") {
		heading, query, _ := strings.Cut(strings.TrimPrefix(entry, "-- "), "\n")
		possible := !strings.Contains(query, "people_timeline") || names["marketo"]+names["pendo"] != ""
		query = prefix.ReplaceAllStringFunc(query, func(found string) string {
			name, configured := names[strings.TrimSuffix(found, "_")]
			possible = possible && configured
			return name + "_"
		})
		if names["marketo"] == "" {
			query = strings.Replace(query, marketoSteps, pendoSteps, 1)
		}
		if name, title, _ := strings.Cut(heading, ": "); possible {
			recipes = append(recipes, Recipe{title, query, name})
		}
	}
	return recipes
}
