package pendo

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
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
	// timeouts, if set, is how many to put up with before giving gate.ErrTimeout.
	timeouts int
}

type sourceParams struct {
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
func inApps(apps []string) *sourceParams {
	if len(apps) == 0 {
		return &sourceParams{AppID: json.RawMessage(`"expandAppIds(\"*\")"`)}
	}
	return &sourceParams{AppID: json.RawMessage("[" + strings.Join(apps, ",") + "]")}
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

// aggregate streams a query's rows to use. After a broken reply it gives them again from the first.
func (c *client) aggregate(ctx context.Context, w sources.Watcher, q query, use func(object []byte) error) (p page, err error) {
	body, err := q.body()
	if err != nil {
		return p, err
	}
	call := c.call("/aggregation", body, func(reply *gate.Reply) error {
		w.Phase("load")
		p.rows = 0
		return jsonrow.Each(reply.Body, "results", func(object []byte) error {
			p.rows, p.last = p.rows+1, append(p.last[:0], object...)
			return use(object)
		})
	})
	call.Timeouts = q.timeouts
	w.Phase("query")
	err = c.gate.Do(ctx, w, call)
	return p, err
}
