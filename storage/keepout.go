package storage

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// keepOut takes the forgotten out of a batch, and then the excluded fields, among which their email may be.
func (p *Privacy) keepOut(t *table, batch *row.Batch) error {
	f := p.Forgotten()
	if f == nil {
		return nil
	}
	kinds := identifiersIn(t.Stream, batch)
	linked := person{}
	isTheirs := func(cells []row.Cell) bool {
		theirs := f.ownsRow(t.Source, kinds, batch, cells) || f.ownsWrapped(t.Stream.People, kinds, batch, cells)
		if records := t.Stream.People.Records; theirs && len(records) > 0 {
			linked[recordIn(t.Source, records[0], batch, cells)] = true
		}
		for i := 0; theirs && t.Stream.People.Links && i < len(cells); i++ {
			if kind := kinds[cells[i].Column]; kind != "" {
				linked.add(t.Source, kind, cellText(batch, cells[i]))
			}
		}
		return theirs || f.ownsRecord(t.Source, t.Stream.People, batch, cells)
	}
	batch.DropRows(isTheirs)
	// What they are newly known by may be in rows that were just let through.
	for ; f.lacksAny(linked); batch.DropRows(isTheirs) {
		if err := p.forgetToo(linked); err != nil {
			return err
		}
	}
	batch.DropRows(func(cells []row.Cell) bool { return f.redactRow(t.Stream.Key, kinds, batch, cells) })
	batch.DropColumns(f.mentionedIn)
	t.Exclude.Screen(t.Stream.Echo).Apply(batch, t.Stream.Key...)
	return nil
}

// DropRows takes out of a batch the rows that the file would not store, and changes nothing in the file.
func (f *Forgotten) DropRows(source string, stream sources.Stream, batch *row.Batch) {
	kinds := identifiersIn(stream, batch)
	batch.DropRows(func(cells []row.Cell) bool {
		return f.ownsRow(source, kinds, batch, cells) || f.ownsWrapped(stream.People, kinds, batch, cells) ||
			f.ownsRecord(source, stream.People, batch, cells) || f.redactRow(stream.Key, kinds, batch, cells)
	})
}

// identifiersIn says how each of a batch's columns names a person.
func identifiersIn(stream sources.Stream, batch *row.Batch) []sources.Identifier {
	kinds := make([]sources.Identifier, len(batch.Columns))
	for i, c := range batch.Columns {
		kinds[i] = stream.People.Identifier(c.Name)
	}
	return kinds
}

func (f *Forgotten) ownsRow(source string, kinds []sources.Identifier, batch *row.Batch, cells []row.Cell) bool {
	return slices.ContainsFunc(cells, func(c row.Cell) bool {
		return kinds[c.Column] != "" && f.Has(source, kinds[c.Column], cellText(batch, c))
	})
}

// ownsWrapped is true of a row that has a forgotten email in such as its profile, and no email beside that.
func (f *Forgotten) ownsWrapped(people sources.People, kinds []sources.Identifier, batch *row.Batch, cells []row.Cell) (theirs bool) {
	for _, c := range cells {
		switch {
		case !c.HasText() || !bytes.ContainsRune(batch.Bytes(c), '@'):
		case kinds[c.Column] == sources.Email:
			return false
		case people.Wraps(batch.Columns[c.Column].Name):
			theirs = theirs || f.isWrappedIn(batch.Bytes(c))
		}
	}
	return theirs
}

func (f *Forgotten) isWrappedIn(value []byte) bool {
	return slices.ContainsFunc(sources.WrappedEmails(value), func(email string) bool { return f.Has("", sources.Email, email) })
}

func (f *Forgotten) ownsRecord(source string, people sources.People, batch *row.Batch, cells []row.Cell) bool {
	return slices.ContainsFunc(people.Records, func(key sources.RecordKey) bool { return f.has(recordIn(source, key, batch, cells)) })
}

func cellText(batch *row.Batch, c row.Cell) string {
	switch c.Kind {
	case row.FloatValue:
		return strconv.FormatFloat(c.Float(), 'f', -1, 64)
	case row.IntValue, row.BoolValue:
		return strconv.FormatInt(c.Int(), 10)
	default:
		return string(batch.Bytes(c))
	}
}

// redactRow takes the forgotten emails out of somebody else's row, and reports whether its key holds one.
func (f *Forgotten) redactRow(key []string, kinds []sources.Identifier, batch *row.Batch, cells []row.Cell) (inKey bool) {
	for i, c := range cells {
		if (c.Kind != row.TextValue && c.Kind != row.JSONValue) || nextAtSign(batch.Bytes(c), 0) < 0 {
			continue
		}
		text := string(batch.Bytes(c))
		if clean := f.withoutEmailsIn(kinds[c.Column], text); clean != text {
			cells[i], inKey = batch.WithText(c, clean), inKey || slices.Contains(key, batch.Columns[c.Column].Name)
		}
	}
	return inKey
}

func (f *Forgotten) lacksAny(who person) bool {
	for id := range who {
		if !f.has(id) {
			return true
		}
	}
	return false
}

// forgetToo deals with a forgotten person who has turned up under a new id or email.
func (p *Privacy) forgetToo(who person) error {
	records, err := file.StoredRecords(p.conn, "1")
	candidates, listErr := peopleIn(p.conn).candidates(records)
	if err := errors.Join(err, listErr, peopleIn(p.conn).trace(candidates, who)); err != nil {
		return err
	}
	// No text is searched for a record's key.
	onlyRecords := !slices.ContainsFunc(slices.Collect(maps.Keys(who)), func(id identifier) bool { return !id.isRecord() })
	// Only a new email is worth a search of every row's text.
	emails := maps.Clone(who)
	maps.DeleteFunc(emails, func(id identifier, _ bool) bool { return id.kind != sources.Email })
	for i := range candidates {
		candidates[i].searched = onlyRecords || (candidates[i].role == syncedRows && !p.Forgotten().lacksAny(emails))
	}
	return p.erase(candidates, who)
}
