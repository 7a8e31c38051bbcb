package tap

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// stream is one stream on its way out. Its schema gains the fields that its rows turn out to hold.
type stream struct {
	name     string
	log      *slog.Logger
	declared sources.Stream
	wanted   map[string]bool
	fields   []field
	// places indexes fields by name.
	places map[string]int
	// types are those of the fields that are not built in, as this run or an earlier one first sent them.
	types      map[string]row.Type
	schemaSent bool
	// gone has the time of each deletion that a feed reported in this run, by key. unsent wait for the schema.
	gone   map[string]string
	unsent []string
	// sent is set if the stream is read whole.
	sent *sentRows
	// records counts those sent.
	records          int64
	warnedOf         map[string]bool
	encoder, misfits jx.Encoder
}

// size is the number of rows that the target is known to have.
func (t *stream) size() int64 {
	if t.sent != nil && t.sent.rows != nil {
		return int64(len(t.sent.rows))
	}
	return t.records
}

// place returns the index of each column among the fields, or -1 if it is not wanted.
func (t *stream) place(columns []row.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		at, known := t.places[c.Name]
		switch {
		case t.wanted != nil && !t.wanted[c.Name] && !slices.Contains(t.declared.Key, c.Name) && !isAdded(c.Name):
			at = -1
		case !known:
			at, t.places[c.Name], t.fields, t.schemaSent = len(t.fields), len(t.fields), append(t.fields, t.newField(c)), false
		}
		places[i] = at
	}
	return places
}

// adds reports whether the tap fills a field. In a stream without deletions, one named like the mark is the source's own.
func (t *stream) adds(name string) bool {
	if name != markField {
		return isAdded(name)
	}
	_, deletable := t.places[deletedField]
	return deletable
}

func (t *stream) newField(c row.Column) field {
	f := fieldOf(c)
	if isAdded(c.Name) || slices.Contains(t.declared.Columns, c) {
		return f
	}
	if before := t.types[f.name]; before != "" && before != f.kind {
		t.log.Warn("a field keeps the type that the target knows; to change it, take it out of `types` in the state", "field", f.name, "type", before, "now", f.kind)
		f.kind = before
	}
	t.types[f.name] = f.kind
	return f
}

// admit adds a batch's new fields, and returns the place of each of its columns.
func (t *stream) admit(batch *row.Batch) ([]int, error) {
	columns := batch.Columns
	if at := slices.IndexFunc(columns, func(c row.Column) bool { return c.Name == batch.DeletedAt }); at >= 0 && batch.DeletedAt != "" {
		columns = slices.Clone(columns)
		columns[at] = deletedColumn
		columns = append(columns, markColumn)
	}
	places := t.place(columns)
	if len(t.fields) > row.MaxFields {
		return nil, row.TooManyFields(t.fields[len(t.fields)-1].name)
	}
	return places, nil
}

// keyOf gives a row's key as the members of a JSON object.
func (t *stream) keyOf(values []value) ([]byte, error) {
	e := &t.encoder
	e.Reset()
	e.ObjStart()
	for _, name := range t.declared.Key {
		at, known := t.places[name]
		if !known || values[at].isNull() {
			return nil, row.BadKey(t.name, fmt.Sprintf("without its key %q", t.declared.Key))
		}
		e.FieldStart(name)
		if !values[at].encode(e, t.fields[at].kind) {
			return nil, row.BadKey(t.name, fmt.Sprintf("whose key %s is %.40q, which is no %s", name, values[at].text(), t.fields[at].kind))
		}
	}
	return e.Bytes()[1:], nil
}

func (t *stream) writeRecords(out io.Writer, batch *row.Batch, places []int) error {
	values, extracted := make([]value, len(t.fields)), batch.AsOf.UTC().Format(row.MillisLayout)
	for row := range batch.Len() {
		clear(values)
		for _, cell := range batch.Row(row) {
			if at := places[cell.Column]; at >= 0 {
				values[at] = value{batch, cell}
			}
		}
		key, err := t.keyOf(values)
		if err != nil {
			return err
		}
		if t.sent != nil {
			t.sent.note(string(key), batch, row)
		}
		// An export may have been made before a deletion that has gone out.
		deletedAt := t.gone[string(key)]
		at, deletable := t.places[deletedField]
		isDeletion := deletable && !values[at].isNull()
		if isDeletion {
			deletedAt = deletionTime(values[at].text(), batch.AsOf)
		}
		t.startRecord(extracted)
		t.encodeFields(values, isDeletion)
		if err := t.endRecord(out, deletedAt); err != nil {
			return err
		}
	}
	return nil
}

// encodeFields spells out nulls, since some targets leave a missing field as it was. A deletion wants just that.
func (t *stream) encodeFields(values []value, isDeletion bool) {
	e, misfits := &t.encoder, &t.misfits
	misfits.Reset()
	misfits.ObjStart()
	for at, f := range t.fields {
		v := values[at]
		if t.adds(f.name) || (v.isNull() && isDeletion) {
			continue
		}
		e.FieldStart(f.name)
		if v.isNull() {
			e.Null()
		} else if !v.encode(e, f.kind) {
			e.Null()
			t.setAside(f, v)
		}
	}
	if at, has := t.places[markField]; has && t.adds(markField) && !isDeletion && !values[at].isNull() {
		t.setAside(t.fields[at], values[at])
	}
	// A source that is itself tapdeck brings its own.
	if theirs := values[t.places[misfitsField]]; !theirs.isNull() {
		t.setAside(field{misfitsField, row.Text}, theirs)
	}
	e.FieldStart(misfitsField)
	if len(misfits.Bytes()) == 1 {
		e.Null()
	} else {
		misfits.ObjEnd()
		e.ByteStrEscape(misfits.Bytes())
	}
}

func (t *stream) setAside(f field, v value) {
	t.misfits.FieldStart(f.name)
	t.misfits.ByteStrEscape(v.text())
	if !t.warnedOf[f.name] {
		t.warnedOf[f.name] = true
		t.log.Warn("values that do not fit their field's type are sent as null, with their text in "+misfitsField, "field", f.name, "type", f.kind)
	}
}

// writeDeletion sends a record of only a key and the time of its going.
func (t *stream) writeDeletion(out io.Writer, key, at string) error {
	t.startRecord("")
	t.encoder.RawStr(key)
	return t.endRecord(out, at)
}

func (t *stream) startRecord(extracted string) {
	e := &t.encoder
	e.Reset()
	e.ObjStart()
	for _, member := range [...][2]string{{"type", "RECORD"}, {"stream", t.name}, {"time_extracted", extracted}} {
		if member[1] != "" {
			e.FieldStart(member[0])
			e.Str(member[1])
		}
	}
	e.FieldStart("record")
	e.ObjStart()
}

func (t *stream) endRecord(out io.Writer, deletedAt string) error {
	e := &t.encoder
	for _, name := range [...]string{deletedField, markField} {
		if _, declared := t.places[name]; !declared || !t.adds(name) {
			continue
		}
		e.FieldStart(name)
		if deletedAt == "" {
			e.Null()
		} else {
			e.Str(deletedAt)
		}
	}
	e.ObjEnd()
	e.ObjEnd()
	t.records++
	_, err := out.Write(append(e.Bytes(), '\n'))
	return err
}

// deletionTime takes the time of reading for one that the source does not spell as a time.
func deletionTime(text []byte, read time.Time) string {
	at, known := row.ParseTime(text)
	if !known {
		at = read
	}
	return at.UTC().Format(time.RFC3339Nano)
}
