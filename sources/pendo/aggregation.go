package pendo

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
)

// query is one aggregation.
type query struct {
	source string
	params *sourceParams
	series *timeSeries
	filter string
	sort   []string
	// limit is 0 for all rows.
	limit int
	// count asks for the number of rows in their place.
	count bool
	// doubtEmpty has a reply without rows confirmed by a second.
	doubtEmpty bool
	// timeouts, if set, is how many to put up with before giving gate.ErrTimeout.
	timeouts int
}

type sourceParams struct {
	// apps are those that AppID names; nil is all.
	apps       []string
	AppID      json.RawMessage `json:"appId,omitempty"`
	Identified bool            `json:"identified,omitempty"`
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
	if q.count {
		pipeline = append(pipeline, object{"count": nil})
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
}

// receiver takes the rows of replies. After a broken reply it gets them again from the first.
type receiver struct {
	row func(object []byte) error
	// begin comes before each reply, and end after one that was whole. They may be nil.
	begin func()
	end   func() error
}

// receive passes on an array: the whole body, or that member of an aggregation's reply.
func (r receiver) receive(reply *gate.Reply, member string) (p page, err error) {
	if r.begin != nil {
		r.begin()
	}
	err = jsonrow.EachMarked(reply.Body, member, "startTime", func(object []byte) error {
		p.rows, p.last = p.rows+1, append(p.last[:0], object...)
		return r.row(object)
	})
	if err == nil && r.end != nil {
		err = r.end()
	}
	return p, err
}

// aggregate streams a query's rows.
func (c *client) aggregate(ctx context.Context, w sources.Watcher, q query, to receiver) (p page, err error) {
	body, err := q.body()
	if err != nil {
		return p, err
	}
	call := c.call("/aggregation", body, func(reply *gate.Reply) (err error) {
		w.Phase("load")
		p, err = to.receive(reply, "results")
		return err
	})
	call.Timeouts = q.timeouts
	w.Phase("query")
	return paging.Confirm(func() (page, error) {
		err := c.gate.Do(ctx, w, call)
		return p, err
	}, func(p page, err error) bool { return err == nil && p.rows == 0 && q.doubtEmpty })
}
