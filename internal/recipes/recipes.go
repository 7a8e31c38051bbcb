// Package recipes has the ready-made queries.
package recipes

import (
	_ "embed"
	"regexp"
	"strings"
)

// book is the queries, each under a comment with its title.
//
//go:embed recipes.sql
var book string

var prefix = regexp.MustCompile(`\b(marketo|pendo)_`)

// Recipe is a query to start from.
type Recipe struct{ Title, SQL string }

// For returns the recipes that the sources allow. names gives a source's name for each type of source.
func For(names map[string]string) (recipes []Recipe) {
	for entry := range strings.SplitSeq(strings.TrimSpace(book), "\n\n") {
		title, query, _ := strings.Cut(strings.TrimPrefix(entry, "-- "), "\n")
		possible := true
		query = prefix.ReplaceAllStringFunc(query, func(found string) string {
			name, configured := names[strings.TrimSuffix(found, "_")]
			possible = possible && configured
			return name + "_"
		})
		if possible {
			recipes = append(recipes, Recipe{title, query})
		}
	}
	return recipes
}
