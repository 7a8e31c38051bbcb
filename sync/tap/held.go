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
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

const (
	// mostHeldRows and mostHeldBytes bound the keys that the state holds for one stream.
	mostHeldRows, mostHeldBytes = 10_000, 2 << 20
	// mostUnpackedBytes is more than those can come to as JSON.
	mostUnpackedBytes = 16 * mostHeldBytes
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

// held is the live rows that a target has of one stream, which tell what a later read lacks.
type held struct {
	// rows are by key, and nil once they have passed the bound.
	rows             map[string]heldRow
	bytes            int
	changed, tooMany bool
	realm            string
	log              *slog.Logger
}

type heldRow struct {
	// Sent is in epoch milliseconds.
	Sent  int64  `json:"t"`
	Realm string `json:"r,omitempty"`
}

func unpack(keys Keys, realm string, log *slog.Logger) (*held, error) {
	h := &held{rows: map[string]heldRow{}, tooMany: keys.TooMany, realm: realm, log: log}
	if len(keys.Packed) == 0 {
		return h, nil
	}
	text, err := gzip.NewReader(bytes.NewReader(keys.Packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(text, mostUnpackedBytes)).Decode(&h.rows)
	}
	for key, row := range h.rows {
		h.bytes += len(key) + len(row.Realm)
		if err == nil {
			_, err = membersOf(key)
		}
	}
	if err != nil {
		return nil, &problem.Problem{What: "the stream's keys in the state cannot be read", Next: "take its entry out of `keys` in the state", Err: err}
	}
	return h, nil
}

func (h *held) pack() (Keys, error) {
	keys := Keys{TooMany: h.tooMany}
	if len(h.rows) == 0 {
		return keys, nil
	}
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	if err := json.NewEncoder(text).Encode(h.rows); err != nil {
		return keys, err
	}
	err := text.Close()
	keys.Packed = packed.Bytes()
	return keys, err
}

// note records that a batch's row is being sent.
func (h *held) note(key string, batch *row.Batch, row int) {
	if h.rows == nil {
		return
	}
	sent := heldRow{Sent: batch.AsOf.UnixMilli()}
	if h.realm != "" {
		sent.Realm = string(valueIn(batch, row, h.realm).text())
	}
	if _, known := h.rows[key]; !known {
		h.bytes += len(key) + len(sent.Realm)
	}
	h.rows[key], h.changed = sent, true
	if len(h.rows) <= mostHeldRows && h.bytes <= mostHeldBytes {
		return
	}
	if !h.tooMany {
		h.log.Warn(fmt.Sprintf("the state cannot hold more than %d keys or %d MB of them, so this stream's deletions are not sent; `tapdeck sync` has no such limit", mostHeldRows, mostHeldBytes>>20))
	}
	h.rows, h.tooMany = nil, true
}

func membersOf(key string) (members map[string]json.RawMessage, err error) {
	err = json.Unmarshal([]byte("{"+key+"}"), &members)
	return members, err
}

// fieldText returns the row's realm or a part of its key. No other field is known.
func (h *held) fieldText(key, name string) (text string, known bool) {
	if name == h.realm {
		return h.rows[key].Realm, true
	}
	members, _ := membersOf(key) // unpack has checked it.
	raw, known := members[name]
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	return text, known
}

// within lists the keys that are known to be in scope.
func (h *held) within(scope row.Scope) []string {
	if h == nil || !scope.Window.Empty() {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.rows)), func(key string) bool {
		if scope.Only.Column != "" {
			text, _ := h.fieldText(key, scope.Only.Column)
			if n, err := strconv.ParseInt(text, 10, 64); err != nil || !slices.Contains(scope.Only.Values, n) {
				return true
			}
		}
		if scope.Parent == "" {
			return false
		}
		parent, known := h.fieldText(key, scope.Parent)
		return !known || slices.Contains(scope.Except, parent)
	})
}

// Absent says what Retire would take.
func (s *Sink) Absent(name string, scope row.Scope, since time.Time) (storage.Absence, error) {
	t := s.streams[name]
	absence, parents := storage.Absence{Partitions: map[string]storage.Share{}, Live: t.size()}, map[string]bool{}
	for _, key := range t.held.within(scope) {
		row := t.held.rows[key]
		share := absence.Partitions[row.Realm]
		if row.Sent >= since.UnixMilli() {
			share.Present++
		} else if share.Absent++; scope.Parent != "" {
			parent, _ := t.held.fieldText(key, scope.Parent)
			parents[parent] = true
		}
		absence.Partitions[row.Realm] = share
	}
	absence.Parents = slices.Sorted(maps.Keys(parents))
	return absence, nil
}

// RemoveAbsent sends the deletion of the rows in scope that were last sent before since, except in the spared realms.
func (s *Sink) RemoveAbsent(name string, scope row.Scope, since time.Time, spared []string) (change storage.Change, err error) {
	t := s.streams[name]
	for _, key := range t.held.within(scope) {
		if record := t.held.rows[key]; record.Sent < since.UnixMilli() && !slices.Contains(spared, record.Realm) {
			s.stateIsLast = false
			if err := t.writeDeletion(s.out, key, since.UTC().Format(row.MillisLayout)); err != nil {
				return change, err
			}
			delete(t.held.rows, key)
			t.held.changed = true
			change.Swept++
		}
	}
	change.Rows = t.size()
	return change, nil
}

// Extent knows of no rows: it is asked about events, whose keys are not held.
func (*Sink) Extent(string, row.Scope, string) (first, last time.Time, err error) {
	return first, last, nil
}
