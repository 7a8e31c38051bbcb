package tap

import (
	"errors"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync"
)

// quietSuffix sets apart the bookmark of a feed whose own rows were not sent, so that selecting it later sends them all.
const quietSuffix = ":deletions"

// Follow notes the selected streams whose deletions come by a feed. It adds
// the feeds that are not selected, whose own rows are not sent.
func (s *Sink) Follow(configured []sync.Source) {
	for i := range configured {
		source := &configured[i]
		chosen, _ := sources.Select(source.Open(sources.Env{}).Streams, source.Settings.Streams)
		prefix := source.Name + "_"
		for _, entities := range chosen {
			s.selected[prefix+entities.Name] = true
			by := entities.DeletedBy
			if by == nil || slices.ContainsFunc(chosen, func(c sources.Stream) bool { return c.Name == by.Stream }) {
				continue
			}
			source.Settings.Streams = append(slices.Clip(source.Settings.Streams), by.Stream)
			s.quiet[prefix+by.Stream] = true
			// A selected stream of events may fill the table of merges too.
			if entities.MergedBy != nil && !slices.ContainsFunc(chosen, func(c sources.Stream) bool { return !c.Entity }) {
				s.quiet[prefix+entities.MergedBy.Stream] = true
			}
		}
	}
}

// Excuse turns the failure of a feed that Follow added into a warning.
func (s *Sink) Excuse(err error) error {
	incomplete, is := errors.AsType[*sync.Incomplete](err)
	if !is || len(incomplete.Failed) == 0 {
		return err
	}
	incomplete.Failed = slices.DeleteFunc(incomplete.Failed, func(stream sync.StreamStatus) bool {
		if s.quiet[stream.Name] {
			s.log.Warn("deletions were not sent: "+stream.Failure.What+"; "+stream.Failure.Next, "stream", stream.Name)
		}
		return s.quiet[stream.Name]
	})
	if len(incomplete.Failed)+len(incomplete.Waiting) == 0 {
		return nil
	}
	return err
}

func (s *Sink) bookmarkName(stream string) string {
	if s.quiet[stream] {
		return stream + quietSuffix
	}
	return stream
}

// feed is a table whose rows name the deleted entities of another.
type feed struct {
	*sources.Tombstones
	entities storage.Table
}

func (s *Sink) noteFeed(table storage.Table) {
	if table.Deletes == nil {
		return
	}
	entities := storage.Table{Source: table.Source, Stream: *table.Deletes}
	for _, by := range []*sources.Tombstones{table.Deletes.DeletedBy, table.Deletes.MergedBy} {
		if by != nil && by.Stream == table.Stream.Name && s.selected[entities.Name()] {
			s.feeds[table.Name()] = feed{by, entities}
		}
	}
}

// passOn sends the deletions in a batch of the feed, or keeps them until the entities have their schema.
func (s *Sink) passOn(f feed, batch *row.Batch) error {
	t, keyName := s.stream(f.entities.Name()), f.entities.Stream.Key[0]
	keyType := fieldOf(f.entities.Stream.Columns[slices.IndexFunc(f.entities.Stream.Columns, func(c row.Column) bool { return c.Name == keyName })]).kind
	for row := range batch.Len() {
		e, id := &t.encoder, valueIn(batch, row, f.KeyColumn)
		e.Reset()
		e.ObjStart()
		e.FieldStart(keyName)
		if id.isNull() || !id.encode(e, keyType) {
			continue // No entity has such a key.
		}
		if key := string(e.Bytes()[1:]); t.gone[key] == "" {
			t.gone[key], t.unsent = deletionTime(valueIn(batch, row, f.TimeColumn).text(), batch.AsOf), append(t.unsent, key)
		}
	}
	if t.fields == nil {
		return nil
	}
	return s.sendDeletions(t)
}

func (s *Sink) sendDeletions(t *stream) error {
	for ; len(t.unsent) > 0; t.unsent = t.unsent[1:] {
		s.stateIsLast = false
		if err := t.writeDeletion(s.out, t.unsent[0], t.gone[t.unsent[0]]); err != nil {
			return err
		}
	}
	return nil
}

// waiting returns entities whose deletions wait for their schema. No state may pass those.
func (s *Sink) waiting() (entities storage.Table, found bool) {
	for _, f := range s.feeds {
		if t := s.streams[f.entities.Name()]; t != nil && len(t.unsent) > 0 {
			return f.entities, true
		}
	}
	return entities, false
}
