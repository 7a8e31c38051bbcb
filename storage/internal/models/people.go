package models

import (
	"fmt"
	"strings"

	"tapdeck/storage/sqltext"
)

// PeopleViews has the queries of the views that span all sources, given the views of a model. One that is not to be made is empty.
func PeopleViews(viewsOf func(model string) []string) map[string]string {
	union := func(views []string) string {
		selects := make([]string, len(views))
		for i, view := range views {
			selects[i] = "SELECT * FROM " + sqltext.Quote(view)
		}
		return strings.Join(selects, "\nUNION ALL ")
	}
	queries := map[string]string{PeopleTimeline: "", leadByEmail: "", visitorByEmail: "", visitorEmails: ""}
	if timelines := viewsOf(Timeline); len(timelines) > 0 {
		queries[PeopleTimeline] = "-- What each person did, in every source. Pick one by email, in lower case, or by lead_id or visitor_id, and order by time.\n" + union(timelines)
	}
	// A timeline that the user has redefined may still name these, so they outlast ours.
	if ids := viewsOf(personIDsModel); len(ids) > 0 {
		queries[leadByEmail], queries[visitorByEmail] = fmt.Sprintf(leadByEmailQuery, union(ids)), fmt.Sprintf(visitorByEmailQuery, union(ids))
		queries[visitorEmails] = fmt.Sprintf(visitorEmailsQuery, union(ids))
		if len(ids) == 1 { // There is nobody to match, so nothing need be read.
			queries[leadByEmail] += " LIMIT 0"
			queries[visitorByEmail] += " LIMIT 0"
		}
	}
	return queries
}

const (
	// leadByEmailQuery sorts only the leads that a visitor can match.
	leadByEmailQuery = `-- The lead of each email that a visitor has too. Of several it is the first that is not deleted.
SELECT email, coalesce(min(iif(deleted, NULL, lead_id)), min(lead_id)) AS lead_id FROM (%s)
WHERE lead_id IS NOT NULL AND email IN (SELECT email FROM (%[1]s) WHERE lead_id IS NULL) GROUP BY email`
	visitorByEmailQuery = `-- The visitor of each email. Of several it is the first that is not deleted.
SELECT email, coalesce(min(iif(deleted, NULL, visitor_id)), min(visitor_id)) AS visitor_id FROM (%s)
WHERE visitor_id IS NOT NULL AND email IS NOT NULL GROUP BY email`
	visitorEmailsQuery = `-- Each visitor who has an email, deleted or not.
SELECT DISTINCT email, visitor_id FROM (%s) WHERE visitor_id IS NOT NULL AND email IS NOT NULL`
)
