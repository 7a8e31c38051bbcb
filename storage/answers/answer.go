// Package answers runs a query for a period: split, compared with the period before, and marked where the file lacks some of it.
// The command line, the Answers view and the dashboard all show what it gives. It computes no metric itself.
package answers

import (
	"regexp"
	"strings"
)

// Answer is a query and how to present it, as its opening comments say:
//
//	-- keys: the columns that tell its rows apart, by which two periods are matched
//	-- totals: a SELECT of one row, whose columns are the headline figures
//	-- trend: a SELECT of a local day and some of those figures; without it, totals is run for each day
//	-- rows: a SELECT of what lies behind one row, which takes its keys as parameters
//	-- chart: the column to draw as a bar for each row
//
// A line may be repeated to go on with its text. Other comments there are the definition.
type Answer struct {
	Name, Title, SQL string
	Definition       string
	Keys             []string
	Totals, Trend    string
	Rows, Chart      string
}

var setting = regexp.MustCompile(`^(keys|totals|trend|rows|chart):(.*)`)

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
			key, text = found[1], strings.TrimSpace(found[2])
		}
		settings[key] = strings.TrimSpace(settings[key] + " " + text)
	}
	return Answer{
		Name: name, Title: title, SQL: sql, Definition: settings[""], Keys: strings.Fields(strings.ReplaceAll(settings["keys"], ",", " ")),
		Totals: settings["totals"], Trend: settings["trend"], Rows: settings["rows"], Chart: settings["chart"],
	}
}

// OnDashboard reports whether the answer has headline figures.
func (a Answer) OnDashboard() bool { return a.Totals != "" }
