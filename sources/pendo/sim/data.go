package sim

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// The sources of data. The first twelve are also their names in an aggregation.
const (
	GuideEvents   = "guideEvents"
	PollEvents    = "pollEvents"
	PageEvents    = "pageEvents"
	FeatureEvents = "featureEvents"
	TrackEvents   = "trackEvents"
	Events        = "events"
	Visitors      = "visitors"
	Accounts      = "accounts"
	TrackTypes    = "trackTypes"
	Pages         = "pages"
	Features      = "features"
	Guides        = "guides"
	Reports       = "reports"
	Segments      = "segments"
	// VisitorSchema and AccountSchema hold records of group → field → description.
	VisitorSchema = "visitorSchema"
	AccountSchema = "accountSchema"
	// History records carry a visitorId, which replies leave out.
	History = "history"
)

// timeFields names the field by which each timed source is selected.
var timeFields = map[string]string{
	GuideEvents: "guideTimestamp", PollEvents: "guideTimestamp",
	PageEvents: "hour", FeatureEvents: "hour", TrackEvents: "hour", Events: "hour",
	History: "ts",
}

// Record is a JSON object. One given to the simulator may hold anything that
// encoding/json can write. One returned by it is a copy that holds only nil,
// bool, string, json.Number, []any and map[string]any.
type Record = map[string]any

// Data is what a server starts with: the rows of each source, in any order.
type Data map[string][]Row

// Row is a record and the conditions on which it is served.
type Row struct {
	// Fields is the content of a row built by hand. Generated events keep
	// theirs packed, so read any row with Record.
	Fields    Record
	VisibleAt time.Time // zero: always
	// App confines a record without an appId, such as an account, to one app.
	App int64

	packed *packed
}

// packed is a generated event in a tenth of a map's memory: two shared sets
// of fields, and its own times and counts.
type packed struct {
	who, what *part
	names     []string
	numbers   [5]int64
}

// part is a set of fields that many events share, encoded once.
type part struct {
	fields  Record
	members []byte
}

func newPart(fields Record) *part {
	object := must(json.Marshal(fields))
	return &part{fields: exactRecord(fields), members: object[1 : len(object)-1]}
}

// Record returns a copy of the row's content.
func (r Row) Record() Record {
	p := r.packed
	if p == nil {
		return exactRecord(r.Fields)
	}
	record := exactRecord(p.who.fields)
	maps.Copy(record, exactRecord(p.what.fields))
	for i, name := range p.names {
		record[name] = exact(p.numbers[i])
	}
	return record
}

func (r *Row) get(name string) any {
	p := r.packed
	if p == nil {
		return r.Fields[name]
	}
	if i := slices.Index(p.names, name); i >= 0 {
		return p.numbers[i]
	}
	if v, ok := p.what.fields[name]; ok {
		return v
	}
	return p.who.fields[name]
}

// integer reads a whole number, or 0 if the field holds none.
func (r *Row) integer(name string) int64 {
	n, _ := scalar(r.get(name)).(int64)
	return n
}

func (r *Row) appendJSON(out []byte) []byte {
	p := r.packed
	if p == nil {
		return append(out, must(json.Marshal(r.Fields))...)
	}
	out = append(append(out, '{'), p.who.members...)
	out = append(append(out, ','), p.what.members...)
	for i, name := range p.names {
		out = append(append(append(out, `,"`...), name...), `":`...)
		out = strconv.AppendInt(out, p.numbers[i], 10)
	}
	return append(out, '}')
}

func exactRecord(record Record) Record {
	out := make(Record, len(record))
	for name, v := range record {
		out[name] = exact(v)
	}
	return out
}

// exact copies v as a client that keeps numbers exact would decode it.
func exact(v any) any {
	switch v := v.(type) {
	case nil, bool, string, json.Number:
		return v
	case int:
		return json.Number(strconv.Itoa(v))
	case int64:
		return json.Number(strconv.FormatInt(v, 10))
	case Record:
		return exactRecord(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = exact(item)
		}
		return out
	}
	return must(decodeJSON(must(json.Marshal(v))))
}

func decodeJSON(text []byte) (any, error) {
	var v any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&v)
	return v, err
}
