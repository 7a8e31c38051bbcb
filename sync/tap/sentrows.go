package tap

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

const (
	// mostKeptRows and mostKeptBytes bound the keys that the state holds for one stream.
	mostKeptRows, mostKeptBytes = 10_000, 2 << 20
	// mostUnpackedBytes is more than those can come to as JSON.
	mostUnpackedBytes = 16 * mostKeptBytes
)

// Keys is what the state says about the rows of a stream that is read whole.
type Keys struct {
	// Packed is the gzipped JSON of the rows that the target has.
	Packed []byte `json:"packed,omitempty"`
	// TooMany means that the user has been told that they do not fit.
	TooMany bool `json:"too_many,omitempty"`
}

func isReadWhole(stream sources.Stream) bool {
	return stream.Kind == sources.Snapshot && stream.Entity && len(stream.Key) > 0
}

// sentRows is the live rows that a target has of one stream, which tell what a later read lacks.
type sentRows struct {
	// rows are by key, and nil once they have passed the bound.
	rows             map[string]sentRow
	bytes            int
	changed, tooMany bool
	partition        string
	log              *slog.Logger
}

type sentRow struct {
	// Sent is in epoch milliseconds.
	Sent      int64  `json:"t"`
	Partition string `json:"r,omitempty"`
}

func unpack(keys Keys, partition string, log *slog.Logger) (*sentRows, error) {
	s := &sentRows{rows: map[string]sentRow{}, tooMany: keys.TooMany, partition: partition, log: log}
	if len(keys.Packed) == 0 {
		return s, nil
	}
	text, err := gzip.NewReader(bytes.NewReader(keys.Packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(text, mostUnpackedBytes)).Decode(&s.rows)
	}
	for key, row := range s.rows {
		s.bytes += len(key) + len(row.Partition)
		if err == nil {
			_, err = membersOf(key)
		}
	}
	if err != nil {
		return nil, &problem.Problem{What: "the stream's keys in the state cannot be read", Next: "take its entry out of `keys` in the state", Err: err}
	}
	return s, nil
}

func (s *sentRows) pack() (Keys, error) {
	keys := Keys{TooMany: s.tooMany}
	if len(s.rows) == 0 {
		return keys, nil
	}
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	if err := json.NewEncoder(text).Encode(s.rows); err != nil {
		return keys, err
	}
	err := text.Close()
	keys.Packed = packed.Bytes()
	return keys, err
}

// note records that a batch's row is being sent.
func (s *sentRows) note(key string, batch *row.Batch, row int) {
	if s.rows == nil {
		return
	}
	sent := sentRow{Sent: batch.AsOf.UnixMilli()}
	if s.partition != "" {
		sent.Partition = string(valueIn(batch, row, s.partition).text())
	}
	if _, known := s.rows[key]; !known {
		s.bytes += len(key) + len(sent.Partition)
	}
	s.rows[key], s.changed = sent, true
	if len(s.rows) <= mostKeptRows && s.bytes <= mostKeptBytes {
		return
	}
	if !s.tooMany {
		s.log.Warn(fmt.Sprintf("the state cannot hold more than %d keys or %d MB of them, so this stream's deletions are not sent; `tapdeck sync` has no such limit", mostKeptRows, mostKeptBytes>>20))
	}
	s.rows, s.tooMany = nil, true
}

func membersOf(key string) (members map[string]json.RawMessage, err error) {
	err = json.Unmarshal([]byte("{"+key+"}"), &members)
	return members, err
}

// fieldText returns the row's partition or a part of its key. No other field is known.
func (s *sentRows) fieldText(key, name string) (text string, known bool) {
	if name == s.partition {
		return s.rows[key].Partition, true
	}
	members, _ := membersOf(key) // unpack has checked it.
	raw, known := members[name]
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	return text, known
}

// within lists the keys that are known to be in scope.
func (s *sentRows) within(scope row.Scope) []string {
	if s == nil || !scope.Window.Empty() {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.rows)), func(key string) bool {
		if sent := time.UnixMilli(s.rows[key].Sent); len(scope.Unselected.Within(span.Range{From: sent, To: sent.Add(time.Millisecond)})) > 0 {
			return true
		}
		if scope.Only.Column != "" {
			text, _ := s.fieldText(key, scope.Only.Column)
			if n, err := strconv.ParseInt(text, 10, 64); err != nil || !slices.Contains(scope.Only.Values, n) {
				return true
			}
		}
		if scope.Parent == "" {
			return false
		}
		parent, known := s.fieldText(key, scope.Parent)
		return !known || slices.Contains(scope.Except, parent)
	})
}

// Absent says what RemoveAbsent would remove.
func (s *Sink) Absent(name string, scope row.Scope, since time.Time) (storage.Absence, error) {
	t := s.streams[name]
	absence, parents := storage.Absence{Partitions: map[string]storage.Share{}, Live: t.size()}, map[string]bool{}
	for _, key := range t.sent.within(scope) {
		row := t.sent.rows[key]
		share := absence.Partitions[row.Partition]
		if row.Sent >= since.UnixMilli() {
			share.Present++
		} else {
			share.Absent++
			if scope.Parent != "" {
				parent, _ := t.sent.fieldText(key, scope.Parent)
				parents[parent] = true
			}
		}
		absence.Partitions[row.Partition] = share
	}
	absence.Parents = slices.Sorted(maps.Keys(parents))
	return absence, nil
}

// RemoveAbsent sends the deletion of the rows in scope that were last sent before since, except in the spared partitions.
func (s *Sink) RemoveAbsent(name string, scope row.Scope, since time.Time, spared []string) (change storage.Change, err error) {
	t := s.streams[name]
	for _, key := range t.sent.within(scope) {
		if record := t.sent.rows[key]; record.Sent < since.UnixMilli() && !slices.Contains(spared, record.Partition) {
			s.stateIsLast = false
			if err := t.writeDeletion(s.out, key, since.UTC().Format(row.MillisLayout)); err != nil {
				return change, err
			}
			delete(t.sent.rows, key)
			t.sent.changed = true
			change.Removed++
		}
	}
	change.Rows = t.size()
	return change, nil
}

// Extent knows of no rows: it is asked about events, whose keys are not kept.
func (*Sink) Extent(string, row.Scope, string) (first, last time.Time, err error) {
	return first, last, nil
}
