package explore

import (
	"cmp"
	"slices"
	"strings"

	"tapdeck/ui/internal/kit"
)

// group is a part of the catalog. Those from activityViews on start folded.
type group int

const (
	savedQueries group = iota
	readyQueries
	modelViews
	tablesAndViews
	activityViews
	innerViews
	versionTables
	ownTables
	groupCount
)

var groupTexts = [groupCount]struct{ title, about string }{
	{"Saved queries", "Queries that are kept in the file. w saves one."},
	{"Ready-made queries", "Answers to common questions, and SQL to start from."},
	{"Models", "Views that work out figures from the tables."},
	{"Tables and views", "The rows of each stream, and what you imported or made."},
	{"Activities by type", "A view for each type of activity, with its attributes as columns."},
	{"Inner views of models", "The steps from which the models are made."},
	{"Versions", "The rows that were replaced or deleted, for each table that keeps history."},
	{"tapdeck's own tables", "What was fetched, the journal, and what resuming needs."},
}

// innerWords end the names of the models that are only steps to others.
var innerWords = []string{
	"actions", "changes", "coverage", "days", "events", "ids", "names", "outcomes", "ratings", "removals", "shares", "survivors", "totals", "visits",
}

func (l listing) groupOf(e entry) group {
	owner := l.owners[e.name]
	table, isVersions := strings.CutSuffix(e.name, "_versions")
	isModel := strings.HasSuffix(owner, ":model") || e.lacking != nil
	switch {
	case isModel && (e.name[0] == '_' || slices.Contains(innerWords, e.name[strings.LastIndex(e.name, "_")+1:])):
		return innerViews
	case strings.HasSuffix(owner, "_activities"):
		return activityViews
	case isVersions && l.versioned[table] != nil:
		return versionTables
	case strings.HasPrefix(e.name, "_") && l.has("_sources"):
		return ownTables
	case e.kind == "model":
		return modelViews
	default:
		return tablesAndViews
	}
}

func (e entry) isHeading() bool { return e.members > 0 }

// outline is how the catalog's entries are laid out.
type outline struct {
	filter string
	// toggled are the groups that are not as they started.
	toggled [groupCount]bool
	// sorted counts the list's columns from 1, and is negative for descending.
	sorted int
}

func (o *outline) folded(g group) bool { return o.toggled[g] != (g >= activityViews) }

func (o *outline) fold(g group, folded bool) { o.toggled[g] = folded != (g >= activityViews) }

// lay puts entries under their headings. A filter looks into the folded groups too, and needs no headings.
func (o *outline) lay(all []entry) (lines []entry) {
	slices.SortStableFunc(all, o.compare)
	for g := range groupCount {
		var members []entry
		for _, e := range all {
			if e.group == g && (kit.Contains(e.name, o.filter) || e.kind == o.filter) {
				members = append(members, e)
			}
		}
		if o.filter == "" && members != nil {
			lines = append(lines, entry{name: groupTexts[g].title, definition: groupTexts[g].about, group: g, members: len(members)})
		}
		if o.filter != "" || !o.folded(g) {
			lines = append(lines, members...)
		}
	}
	return lines
}

func (o *outline) compare(a, b entry) int {
	if o.sorted < 0 {
		a, b = b, a
	}
	return [...]int{
		0, strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name)), strings.Compare(a.kind, b.kind),
		cmp.Compare(a.subject.Rows, b.subject.Rows), cmp.Compare(len(a.columns), len(b.columns)),
	}[max(o.sorted, -o.sorted)]
}

// nextSort goes from up to down to none. Columns count from 1.
func nextSort(sorted, column int) int {
	switch sorted {
	case column:
		return -column
	case -column:
		return 0
	default:
		return column
	}
}

func sortMark(sorted, column int) string {
	return map[int]string{column: "↑", -column: "↓"}[sorted]
}
