package pendo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
)

// mostIDsInFilter keeps a filter short enough for any parser.
const mostIDsInFilter = 100

// query is one aggregation.
type query struct {
	source string
	params *sourceParams
	series *timeSeries
	filter string
	sort   []string
	// limit is 0 for all rows.
	limit int
	// summary, if set, is a last step that gives numbers in place of the rows.
	summary step
	// doubtEmpty has a reply without rows confirmed by a second.
	doubtEmpty bool
	// timeouts, if set, is how many to put up with before giving gate.ErrTimeout.
	timeouts int
}

// step is a stage of a pipeline, or a part of one.
type step = map[string]any

type sourceParams struct {
	// apps are those that AppID names; nil is all.
	apps       []string
	AppID      json.RawMessage `json:"appId,omitempty"`
	Identified bool            `json:"identified,omitempty"`
	PageID     string          `json:"pageId,omitempty"`
	FeatureID  string          `json:"featureId,omitempty"`
}

// timeSeries selects whole hours, from the one holding First through the one holding Last.
type timeSeries struct {
	Period string `json:"period"`
	First  int64  `json:"first"`
	Last   int64  `json:"last"`
}

// inApps always names the apps: without that, Pendo silently serves the default app only.
func inApps(apps []string, identified bool) *sourceParams {
	if len(apps) == 0 {
		return &sourceParams{AppID: json.RawMessage(`"expandAppIds(\"*\")"`), Identified: identified}
	}
	return &sourceParams{apps: apps, AppID: json.RawMessage("[" + strings.Join(apps, ",") + "]"), Identified: identified}
}

// allOf joins the conditions that are not empty.
func allOf(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " && ")
}

// anyOf keeps the rows whose field has one of the values.
func anyOf(field string, values []string) string {
	tests := make([]string, len(values))
	for i, value := range values {
		tests[i] = field + " == " + quoted(value)
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

// noneOf keeps the others, and those without the field whichever way Pendo compares a missing value.
func noneOf(field string, values []string) string {
	tests := make([]string, len(values))
	for i, value := range values {
		tests[i] = fmt.Sprintf("(%s != %s || !(%[1]s == %[2]s))", field, quoted(value))
	}
	return allOf(tests...)
}

// quoted makes any text a string in a filter.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func (q query) body() ([]byte, error) {
	type object = map[string]any
	source := object{q.source: q.params}
	if q.series != nil {
		source["timeSeries"] = q.series
	}
	pipeline := []object{{"source": source}}
	if q.filter != "" {
		pipeline = append(pipeline, object{"filter": q.filter})
	}
	if q.sort != nil {
		pipeline = append(pipeline, object{"sort": q.sort})
	}
	if q.limit > 0 {
		pipeline = append(pipeline, object{"limit": q.limit})
	}
	if q.summary != nil {
		pipeline = append(pipeline, q.summary)
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // People read filters in the log.
	err := encoder.Encode(object{"response": object{"mimeType": "application/json"}, "request": object{"pipeline": pipeline}})
	return bytes.TrimSpace(body.Bytes()), err
}

// page is what paging needs to know of a reply.
type page struct {
	rows int
	last []byte
	// begun means that a reply to this call had rows, if only one that broke off.
	begun bool
}

// doubtful reports whether an empty reply is to be confirmed by a second.
func (p page) doubtful(doubtEmpty bool) bool { return p.rows == 0 && (doubtEmpty || p.begun) }

// receiver takes the rows of replies. After a broken reply it gets them again from the first.
type receiver struct {
	row func(object []byte) error
	// decodes means that row begins by decoding the whole object, which checks it.
	decodes bool
	// begin comes before each reply, and end after one that was whole. They may be nil.
	begin func()
	end   func() error
}

// receive passes on an array: the whole body, or that member of an aggregation's reply.
func (r receiver) receive(reply *gate.Reply, member string, p *page) error {
	p.rows = 0
	if r.begin != nil {
		r.begin()
	}
	each := jsonrow.Each
	if r.decodes {
		each = jsonrow.EachUnchecked
	}
	err := each(reply.Body, member, "startTime", func(object []byte) error {
		p.rows, p.last, p.begun = p.rows+1, append(p.last[:0], object...), true
		return r.row(object)
	})
	if err == nil && r.end != nil {
		err = r.end()
	}
	return err
}

// aggregate streams a query's rows.
func (c *client) aggregate(ctx context.Context, w sources.Watcher, q query, to receiver) (p page, err error) {
	body, err := q.body()
	if err != nil {
		return p, err
	}
	call := c.call("/aggregation", body, func(reply *gate.Reply) error {
		w.Phase("load")
		return to.receive(reply, "results", &p)
	})
	call.Timeouts = q.timeouts
	w.Phase("query")
	return c.confirmed(ctx, w, call, &p, q.doubtEmpty)
}

// confirmed makes a call that fills p, and once more if its being empty is in doubt.
func (c *client) confirmed(ctx context.Context, w sources.Watcher, call gate.Call, p *page, doubtEmpty bool) (page, error) {
	return paging.Confirm(func() (page, error) {
		err := c.gate.Do(ctx, w, call)
		return *p, err
	}, func(p page, err error) bool { return err == nil && p.doubtful(doubtEmpty) })
}
