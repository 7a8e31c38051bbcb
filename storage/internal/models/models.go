// Package models renders the connectors' models as the SQL of views, for the writer to store and for a reader of an older file.
package models

import (
	"crypto/sha256"
	"fmt"

	"tapdeck/sources"
)

const (
	// Timeline names a source's part of PeopleTimeline.
	Timeline = "timeline"
	// PeopleTimeline unites the sources' timelines.
	PeopleTimeline = "people_timeline"
	// leadByEmail and visitorByEmail look people up in the models named personIDsModel.
	leadByEmail, visitorByEmail, personIDsModel = "_lead_by_email", "_visitor_by_email", "person_ids"
	// visitorEmails has every visitor of an email, where visitorByEmail picks one.
	visitorEmails = "_visitor_emails"
	// MissingMemory has, for each source, the views that are not made and the streams that they lack.
	MissingMemory = "_missing_models"
)

// Owner stands for the table in a model's row of `_views`. No table has such a name.
func Owner(source string) string { return source + ":model" }

// VersionMemory has, for each source, the modelsVersion of its stored views.
const VersionMemory = "_models_version"

// Version is JSON, as all of `_memory` is.
func Version(models []sources.Model) string {
	sum := sha256.New()
	for _, model := range models { // One at a time: this runs at every start, and all at once takes megabytes.
		_, _ = fmt.Fprint(sum, model)
	}
	_, _ = fmt.Fprint(sum, coverageSQL, leadByEmailQuery, visitorByEmailQuery, visitorEmailsQuery)
	return fmt.Sprintf(`"%.8x"`, sum.Sum(nil))
}
