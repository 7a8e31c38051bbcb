package sync

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// forgottenPeople is nil unless the sink is a file in which somebody was forgotten. The file itself keeps their rows out.
func (r *runner) forgottenPeople() *storage.Forgotten {
	if file := r.writer.File; file != nil {
		return file.Forgotten()
	}
	return nil
}

// screen takes the excluded fields out of a batch. A file that looks for forgotten emails must see them first, and then does so itself.
// A recount never reaches the file, so its forgotten rows are dropped here.
func (r *read) screen(stream sources.Stream, batch *row.Batch) {
	people := r.forgottenPeople()
	if people != nil && r.recount != nil {
		people.DropRows(r.source.name, stream, batch)
	}
	if excluded := r.source.settings.Exclude; len(excluded) > 0 && people == nil {
		batch.DropColumns(excluded.Has)
	}
}

// forgotten is the stream's sources.Task.Forgotten.
func (r *runner) forgotten() func(field, value string) bool {
	people := r.forgottenPeople()
	if people == nil {
		return nil
	}
	return func(field, value string) bool {
		kind := r.stream.People.Identifier(field)
		return kind != "" && people.Has(r.source.name, kind, value)
	}
}

// screenTable takes the excluded fields out of a table's declaration.
func (r *runner) screenTable(t *storage.Table) error {
	if r.stream.Members != nil {
		t.Stream.People.AnyEmail = true
	}
	excluded := r.source.settings.Exclude
	if len(excluded) == 0 {
		return nil
	}
	t.Exclude, t.Stream.Columns, t.Columns = excluded, excluded.Without(t.Stream.Columns), excluded.Without(t.Columns)
	t.Views = slices.DeleteFunc(slices.Clone(t.Views), func(v sources.View) bool { return excluded.Has(v.JSON) })
	for i := range t.Views {
		t.Views[i].Keep = slices.DeleteFunc(slices.Clone(t.Views[i].Keep), excluded.Has)
	}
	return excluded.Check(t.Stream)
}
