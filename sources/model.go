package sources

import (
	"io/fs"
	"path"
	"strings"
)

// Model is a view that answers a question from a source's tables.
type Model struct {
	// Name gets the source's prefix. The models named timeline together make `people_timeline`.
	// Those named person_ids, with the columns email, lead_id, visitor_id and deleted, link its people.
	// Explore folds away those that are steps to others, by the last word of the name; see its innerWords.
	Name string
	// SQL is a comment that defines it, and then one SELECT. It is a text/template with these functions:
	//
	//	table STREAM               the stream's table, without which the view is not made
	//	withDeleted STREAM FIELD…  the same with its deleted rows, as they last were: the key and those fields
	//	liveAndDeleted STREAM      a list of the table and, if it has versions, a subquery of its deleted rows
	//	lastKnown STREAM FIELD KEY the field of the row, live or deleted, whose key the SQL gives, or NULL
	//	has STREAM [FIELD]         whether the file has that table, or that field of it
	//	field ALIAS STREAM FIELD   the field's column, or NULL
	//	fields STREAM GLOB         the columns of the fields whose names, in lower case, match
	//	emailFields STREAM         the columns for a person's own address, likeliest first
	//	columns STREAM             a map from each field's name, as SQL text, to its column
	//	remembered KEY             the JSON that the source's Memory has under a key
	//	model NAME                 the view of another of the source's models
	//	day EXPRESSION             a time's date in the config's time zone
	//	source                     the source's name, as text
	//	leadByEmail                the view of email and lead_id, over all sources
	//	visitorByEmail             the view of email and visitor_id
	//	visitorEmails              the same with every visitor of an email, not just the first
	//
	// A query's during('view') is the same text for the period from :from up to :to, by way of these:
	//
	//	during EXPRESSION          whether a stored time lies in the period; always, in the view
	//	modelDuring NAME           another of the source's models, for the same period
	//	bounded                    whether there is a period
	//	shared                     if there is, SharedMark; it opens the model or a subquery
	//
	// The writer stores the rows of a costly step, and the view reads those while nothing that they come from has changed:
	//
	//	totals NAME                a subquery of the template NAME, a SELECT that may use table, has, field, model and day, and gives no row of a person
	//	wanted EXPRESSION          in that SELECT, the condition that every row it reads must meet; the expression is the row's part
	//	changed STREAM COLUMN…     in the template NAME.parts, a table of the rows that a sync has changed, as they were and as they are
	//
	// NAME.columns lists the SELECT's columns, of which the first is the part. NAME.parts, if defined, is a SELECT of the parts
	// to count again, and NAME.index the table and expression of an index that finds them.
	//
	// And these, which give SQL that says what the file has read at the time of the query:
	//
	//	fetched STREAM             a SELECT of the ranges, from_time and to_time, read for the whole selection
	//	fetchedParts STREAM        a SELECT of the ranges asked for, which may overlap, each with its part or '*'
	//	start STREAM               the time at which the sync starts
	//	expiredTo STREAM           the end of the last range whose rows had expired, some or all, when it was read
	//	gapless STREAM             whether a windowed stream lacks no range since its start
	//	finished STREAM            whether any other stream has been read to its end
	//	narrowed STREAM            whether the config selects only some of the stream
	SQL string
}

// SharedMark opens a subquery that reads nothing of the query around it, and that several queries have word for word.
// A dashboard works it out once for them all.
const SharedMark = "/* shared */"

// Models reads models/*.sql. Each may use the templates that models/shared.tmpl defines.
func Models(files fs.FS) (models []Model) {
	shared, _ := fs.ReadFile(files, "models/shared.tmpl") // There need be none.
	names, _ := fs.Glob(files, "models/*.sql")
	for _, name := range names {
		text, _ := fs.ReadFile(files, name) // They are embedded.
		models = append(models, Model{Name: strings.TrimSuffix(path.Base(name), ".sql"), SQL: string(text) + string(shared)})
	}
	return models
}
