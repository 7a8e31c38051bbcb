package sync

import (
	"context"
	"errors"
	"fmt"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
)

// widen gives an answer that is all of one view, such as one type of activity, that view's columns and its leads' addresses.
func (a *Answer) widen(ctx context.Context, src *source, ahead sources.Plan, database string, w sources.Watcher) error {
	only := ahead.Parts.Only
	if len(only.Values) != 1 || len(ahead.Views) != 1 || ahead.Views[0].Each || ahead.Views[0].Only.Column != only.Column {
		return nil
	}
	view := &ahead.Views[0]
	a.Rows.View, a.Rows.Emails = view, leadEmails(src, a.Rows.Table.Stream)
	if a.Rows.Emails == nil || view.Emails == nil {
		return nil
	}
	ids, anyForgotten, err := a.Rows.UnknownLeads(database)
	if err != nil || len(ids) == 0 {
		return err
	}
	why := "none is looked up in a file that has forgotten somebody"
	if !anyForgotten {
		a.Rows.Emails.Fetched, err = view.Emails(ctx, w, ids)
		refusal, refused := errors.AsType[*problem.Problem](err)
		if !refused || isBudget(err) {
			return err
		}
		why = refusal.What
	}
	a.Lacks = fmt.Sprintf("email is empty for %s that %s lacks: %s", show.Plural(int64(len(ids)), "lead"), a.Rows.Emails.Leads.Name(), why)
	return nil
}

// leadEmails is nil unless the stream's rows name a lead, and the source has leads whose address is not excluded.
func leadEmails(src *source, stream sources.Stream) *storage.LeadEmails {
	fieldOf := func(s sources.Stream, kind sources.Identifier) string {
		for field, is := range s.People.Fields {
			if is == kind {
				return field
			}
		}
		return ""
	}
	for _, leads := range src.Streams {
		field, email := fieldOf(stream, sources.LeadID), fieldOf(leads, sources.Email)
		if leads.MergedBy != nil && field != "" && email != "" && !src.settings.Exclude.Has(email) {
			return &storage.LeadEmails{Field: field, EmailField: email, Leads: storage.Table{Source: src.name, Stream: leads}}
		}
	}
	return nil
}
