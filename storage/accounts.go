package storage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// placeID refuses an id that two accounts have given to different people, and confines a lead's to the accounts that have it.
// A visitor's id is of the customer's own choosing, so it holds for all.
func (pf personFinder) placeID(candidates []candidate, who person, id identifier) error {
	emails, err := pf.emailsBySource(candidates, who)
	if err != nil || len(emails) == 0 {
		return err
	}
	hosts, err := hostsIn(pf.conn)
	if err != nil {
		return err
	}
	account := func(source string) string { return cmp.Or(strings.ToLower(hosts[source]), source) }
	different, accounts := map[string]bool{}, map[string]bool{}
	for source, email := range emails {
		if email != "" {
			different[email], accounts[account(source)] = true, true
		}
	}
	for source := range emails {
		if id.kind == sources.LeadID && !accounts[account(source)] {
			different[""], accounts[account(source)] = true, true
		}
	}
	found := slices.Sorted(maps.Keys(emails))
	if len(different) > 1 {
		return &problem.Problem{What: "that id belongs to different people in " + strings.Join(found, " and "), Next: "name the person with --email"}
	}
	if id.kind == sources.LeadID {
		delete(who, id)
		for _, source := range slices.AppendSeq(found, maps.Keys(hosts)) {
			if accounts[account(source)] {
				who.add(source, id.kind, id.value)
			}
		}
	}
	return nil
}

// emailsBySource has each source with rows of a person, and their email there if it is known.
func (pf personFinder) emailsBySource(candidates []candidate, who person) (map[string]string, error) {
	emails := map[string]string{}
	for _, h := range candidates {
		if h.role != syncedRows || len(h.naming) == 0 || emails[h.source] != "" {
			continue
		}
		email := "NULL"
		for _, name := range slices.Sorted(maps.Keys(h.naming)) {
			if h.links && h.naming[name] == sources.Email {
				email = fmt.Sprintf("coalesce(%s, nullif(%s, ''))", email, sqltext.Quote(name))
			}
		}
		condition, err := pf.rowsOf(h, who)
		values, readErr := file.Column[string](pf.conn, fmt.Sprintf("SELECT coalesce(%s, '') FROM %s WHERE %s ORDER BY _rowid_ DESC LIMIT 1", email, sqltext.Quote(h.name), condition))
		if err := errors.Join(err, readErr); err != nil {
			return nil, err
		}
		for _, value := range values {
			emails[h.source] = newIdentifier("", sources.Email, value).value
		}
	}
	return emails, nil
}
