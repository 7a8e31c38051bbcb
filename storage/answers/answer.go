// Package answers runs a query for a period: split, compared with the period before, and marked where the file lacks some of it.
// The command line, the Answers view and the dashboard all show what it gives. It computes no metric itself.
package answers

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/recipes"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
)

// Answer is a query and how to present it, as its opening comments say:
//
//	-- keys: the columns that tell its rows apart, by which two periods are matched
//	-- totals: a SELECT of one row, whose columns are the headline figures
//	-- trend: a SELECT of a local day and some of those figures; without it, totals is run for each day
//	-- rows: a SELECT of what lies behind one row, which takes its keys as parameters
//	-- chart: the column to draw as a bar for each row
//	-- events: the tables of events that must cover the period, or none; by default all that it reads
//	-- dashboard, or -- alert: a saved query is shown with the answers, or raises an alert if it has rows
//
// A line may be repeated to go on with its text. Other comments there are the definition.
type Answer struct {
	Name, Title, SQL string
	Definition       string
	Keys             []string
	Totals, Trend    string
	Rows, Chart      string
	Events           []string
	// Dashboard is also set by totals.
	Dashboard, Alert bool
}

var setting = regexp.MustCompile(`(?i)^(?:(keys|totals|trend|rows|chart|events):(.*)|(dashboard|alert)(?::.*)?$)`)

// Read takes an answer from a ready-made or saved query.
func Read(name, title, sql string) Answer {
	settings := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(sql)) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "--")
		if !isComment {
			break
		}
		key, text := "", strings.TrimSpace(comment)
		if found := setting.FindStringSubmatch(text); found != nil {
			key, text = strings.ToLower(found[1]+found[3]), strings.TrimSpace(found[2]+found[3])
		}
		settings[key] = strings.TrimSpace(settings[key] + " " + text)
	}
	list := func(key string) []string { return strings.Fields(strings.ReplaceAll(settings[key], ",", " ")) }
	return Answer{
		Name: name, Title: title, SQL: sql, Definition: settings[""], Keys: list("keys"), Events: list("events"),
		Totals: settings["totals"], Trend: settings["trend"], Rows: settings["rows"], Chart: settings["chart"],
		Dashboard: settings["totals"]+settings["dashboard"] != "", Alert: settings["alert"] != "",
	}
}

// Find lists the dashboard's answers: the ready-made ones, and then the file's saved queries that ask to be there.
func Find(path string, ready []recipes.Recipe) ([]Answer, error) {
	var all []Answer
	for _, r := range ready {
		all = append(all, Read(r.Name, r.Title, r.SQL))
	}
	saved, err := query.SavedQueries(path)
	for _, q := range saved {
		all = append(all, Read(q.Name, q.Name, q.SQL))
	}
	return slices.DeleteFunc(all, func(a Answer) bool { return !a.Dashboard }), err
}

// takesPeriod reports whether the SQL names :from, :to or during().
func takesPeriod(sql string) bool {
	return slices.ContainsFunc(sqltext.Code(sql), func(t sqltext.Token) bool { return periodWord.MatchString(t.Source) })
}

var periodWord = regexp.MustCompile(`^([:@$](from|to)|during)$`)
