package storage

import (
	"fmt"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// originOf gives the record of the table that another is, holds the versions of, or was set aside from. It is nil for the user's own.
func originOf(name string, records map[string]*file.Record) (r *file.Record, isVersions bool) {
	if r := records[name]; r != nil {
		return r, false
	}
	original := setAside.ReplaceAllString(name, "")
	if r := records[original]; r != nil {
		return r, false
	}
	if match := file.VersionsName.FindStringSubmatch(original); match != nil {
		if r := records[match[1]]; r != nil && (r.Layout.Versions == name || original != name) {
			return r, true
		}
	}
	return nil, false
}

// withEarlierRows widens the condition for a person's versions to all those of a row that is theirs, or was when it was deleted.
// An earlier version may have had another email, or none.
func (pf personFinder) withEarlierRows(h candidate, who person, condition string) (string, error) {
	if h.live == nil {
		return condition, nil
	}
	theirs, err := pf.rowsOf(*h.live, who)
	key, last := file.QuoteAll(h.Key), "1"
	if h.Has(file.DeletedColumn) {
		last = file.DeletedColumn + " IS NOT NULL"
	}
	return fmt.Sprintf("(%s OR (%s) IN (SELECT %[2]s FROM %s WHERE %s UNION ALL SELECT %[2]s FROM %[5]s WHERE %[6]s AND %[1]s))",
		condition, key, sqltext.Quote(h.live.name), theirs, sqltext.Quote(h.name), last), err
}

// withoutSharedEmails narrows the condition for the versions that link to a person.
// An email that was replaced, and that another record has or had too, may be a placeholder, a slip or passed on.
func (pf personFinder) withoutSharedEmails(h candidate, condition string) (string, error) {
	if h.live == nil || !h.Has(file.DeletedColumn) {
		return condition, nil
	}
	for name, kind := range h.naming {
		if kind != sources.Email || !h.live.Has(name) {
			continue
		}
		email, key := "lower("+sqltext.Quote(name)+")", file.QuoteAll(h.Key)
		earlier, err := file.Column[string](pf.conn, fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE %[1]s IS NOT NULL AND %[3]s", email, sqltext.Quote(h.name), condition))
		if err != nil {
			return "", err
		} else if len(earlier) == 0 {
			continue
		}
		holders := func(table string) string {
			return fmt.Sprintf("SELECT %s AS _email, %s FROM %s WHERE %[1]s IN (%[4]s)", email, key, sqltext.Quote(table), file.TextList(earlier))
		}
		shared, err := file.Column[string](pf.conn, fmt.Sprintf("SELECT _email FROM (%s UNION %s) GROUP BY 1 HAVING count(*) > 1", holders(h.live.name), holders(h.name)))
		if err != nil {
			return "", err
		}
		condition += fmt.Sprintf(" AND (%s IS NOT NULL OR coalesce(%s, '') NOT IN (%s))", file.DeletedColumn, email, file.TextList(shared))
	}
	return condition, nil
}
