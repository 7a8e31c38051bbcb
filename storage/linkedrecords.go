package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A record that is a person's is known by its key, whose values keySeparator joins. Both constants go into stored hashes.
const recordPrefix, keySeparator = "record:", "\x1f"

func recordKind(stream string) sources.Identifier { return sources.Identifier(recordPrefix + stream) }

func (id identifier) isRecord() bool { return strings.HasPrefix(string(id.kind), recordPrefix) }

// recordIn gives the record that a row of a batch is, or belongs to.
func recordIn(source string, key sources.RecordKey, batch *row.Batch, cells []row.Cell) identifier {
	values := make([]string, len(key.Fields))
	for _, c := range cells {
		if i := slices.Index(key.Fields, batch.Columns[c.Column].Name); i >= 0 {
			values[i] = cellText(batch, c)
		}
	}
	return identifier{recordKind(key.Stream), source, strings.Join(values, keySeparator)}
}

// text is the SQL for a field's value, or "" if the table lacks it.
func (h candidate) text(field string) string {
	at := slices.IndexFunc(h.fields, func(c file.LayoutColumn) bool { return c.Field == field })
	if at < 0 {
		at = slices.IndexFunc(h.fields, func(c file.LayoutColumn) bool { return sources.SameField(c.Field, field) })
	}
	if at < 0 {
		return ""
	}
	return "CAST(" + sqltext.Quote(h.fields[at].Name) + " AS TEXT)"
}

// record is recordIn as SQL.
func (h candidate) record(key sources.RecordKey) string {
	var values []string
	for _, field := range key.Fields {
		values = append(values, h.text(field))
	}
	if len(values) == 0 || slices.Contains(values, "") {
		return "NULL"
	}
	return strings.Join(values, " || "+file.Literal(keySeparator)+" || ")
}

// ofRecords are the conditions for the rows that are a person's records, or belong to them.
func (h candidate) ofRecords(who person) (conditions []string) {
	for _, key := range h.people.Records {
		var values []string
		for id := range who {
			if id.kind == recordKind(key.Stream) && id.source == h.source {
				values = append(values, id.value)
			}
		}
		if len(values) > 0 {
			conditions = append(conditions, fmt.Sprintf("%s IN (%s)", h.record(key), file.TextList(values)))
		}
	}
	return conditions
}

// traceRecords adds to a person the records that have their email.
func (pf personFinder) traceRecords(candidates []candidate, who person) error {
	for _, h := range candidates {
		if len(h.people.Records) == 0 {
			continue
		}
		own := h.people.Records[0]
		h.people.Records = nil
		condition, err := pf.rowsOf(h, who)
		if err == nil {
			condition, err = pf.withoutSharedEmails(h, condition)
		}
		if err == nil {
			condition, err = pf.withoutSharedWrapped(h, who, condition)
		}
		if err != nil {
			return err
		}
		keys, err := file.Column[string](pf.conn, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL AND %[3]s", h.record(own), sqltext.Quote(h.name), condition))
		if err != nil {
			return err
		}
		for _, key := range keys {
			who[identifier{recordKind(own.Stream), h.source, key}] = true
		}
	}
	return nil
}

// withoutSharedWrapped is withoutSharedEmails for an email in such as a profile.
func (pf personFinder) withoutSharedWrapped(h candidate, who person, condition string) (string, error) {
	if h.live == nil || !h.Has(file.DeletedColumn) {
		return condition, nil
	}
	wrapped, err := pf.wrappedRowsOf(h, who)
	if err != nil || wrapped == nil {
		return condition, err
	}
	now, err := pf.rowsOf(*h.live, who)
	earlier := "coalesce(" + strings.Join(wrapped, " OR ") + ", 0)"
	holders := fmt.Sprintf("SELECT count(*) FROM (SELECT %s FROM %s WHERE %s UNION SELECT %[1]s FROM %[4]s WHERE %[5]s)",
		file.QuoteAll(h.Key), sqltext.Quote(h.live.name), now, sqltext.Quote(h.name), earlier)
	return fmt.Sprintf("%s AND (%s IS NOT NULL OR NOT %s OR (%s) = 1)", condition, file.DeletedColumn, earlier, holders), err
}

// traceReferred notes which rows are referred to by the person's and by nobody else's.
func (pf personFinder) traceReferred(candidates []candidate, who person) error {
	for i, h := range candidates {
		var theirs, shared []string
		for _, ref := range h.people.ReferredBy {
			for _, middle := range candidates {
				if middle.origin != h.source+"_"+ref.Stream || middle.text(ref.From) == "" || h.text(ref.To) == "" {
					continue
				}
				condition, err := pf.rowsOf(middle, who)
				referring := fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL AND ", middle.text(ref.From), sqltext.Quote(middle.name))
				values, readErr := file.Column[string](pf.conn, referring+condition)
				if err := errors.Join(err, readErr); err != nil {
					return err
				}
				theirs = append(theirs, fmt.Sprintf("%s COLLATE NOCASE IN (%s)", h.text(ref.To), file.TextList(values)))
				shared = append(shared, fmt.Sprintf("%s COLLATE NOCASE IN (%s NOT coalesce(%s, 0))", h.text(ref.To), referring, condition))
			}
		}
		if theirs != nil {
			candidates[i].referred = []string{fmt.Sprintf("((%s) AND NOT coalesce(%s, 0))", strings.Join(theirs, " OR "), strings.Join(shared, " OR "))}
		}
	}
	return nil
}
