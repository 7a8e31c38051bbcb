package file

import "regexp"

// OurViews is the end of a query of the views that are as tapdeck made them.
const OurViews = " FROM _views v JOIN sqlite_schema s ON name = view_name AND s.sql = v.sql "

// MadeView matches a stream's view as the writer makes it, and captures the table.
var MadeView = regexp.MustCompile(`^CREATE VIEW "[^"]+" AS SELECT\n(?:  (?:t\.(?:"[^"]+"|\w+)|item\.key \+ 1|(?:json_extract\(CASE |\(SELECT )(?:[^'\n]|'[^']*')+\)) AS "[^"]+",?\n)+` +
	`FROM "([^"]+)" t(?:, json_each\(CASE .+ END\) item)?(?: WHERE t\."[^"]+" IN \([-\d, ]*\))?$`)
