package sync

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// privacy keeps excluded fields and forgotten people out of one stream's rows.
type privacy struct {
	writer   *commit.Writer
	source   string
	stream   sources.Stream
	excluded sources.Exclusion
	// declared are all of the source's streams.
	declared []sources.Stream
}

// forgottenPeople is nil unless the sink is a file in which somebody was forgotten. The file itself keeps their rows out.
func (p privacy) forgottenPeople() *storage.Forgotten {
	if file := p.writer.File; file != nil {
		return file.Privacy.Forgotten()
	}
	return nil
}

// screen takes the excluded fields out of a batch. A file that looks for forgotten emails must see them first, and then does so itself.
// A recount never reaches the file, so its forgotten rows are dropped here.
func (p privacy) screen(stream sources.Stream, batch *row.Batch, recounting bool) {
	people := p.forgottenPeople()
	if people != nil && recounting {
		people.DropRows(p.source, stream, batch)
	}
	if len(p.excluded) > 0 && people == nil {
		p.excluded.Screen(stream.Echo).Apply(batch, stream.Key...)
	}
}

// forgotten is the stream's sources.Task.Forgotten.
func (p privacy) forgotten() func(field, value string) bool {
	people := p.forgottenPeople()
	if people == nil {
		return nil
	}
	return func(field, value string) bool {
		kind := p.stream.People.Identifier(field)
		return kind != "" && people.Has(p.source, kind, value)
	}
}

// screenTable takes the excluded fields out of a table's declaration.
func (p privacy) screenTable(t *storage.Table) error {
	if p.stream.Members != nil {
		t.Stream.People.AnyEmail = true
	}
	excluded := p.excluded
	if len(excluded) == 0 {
		return nil
	}
	t.Exclude, t.Stream.Columns, t.Columns = excluded, excluded.Without(t.Stream.Columns), excluded.Without(t.Columns)
	t.Echoes = map[string]*sources.Echo{}
	for _, stream := range p.declared {
		if stream.Echo != nil {
			t.Echoes[stream.Name] = stream.Echo
		}
	}
	t.Views = slices.DeleteFunc(slices.Clone(t.Views), func(v sources.View) bool { return excluded.Has(v.JSON) })
	for i := range t.Views {
		t.Views[i].Keep = slices.DeleteFunc(slices.Clone(t.Views[i].Keep), excluded.Has)
	}
	return excluded.Check(t.Stream)
}
