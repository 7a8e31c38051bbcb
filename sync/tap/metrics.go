package tap

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sync"
)

// Metrics takes lines such as `METRIC: {…}`, as singer-python logs them.
type Metrics func(line string)

type metricTags struct {
	Endpoint string `json:"endpoint,omitempty"`
	JobType  string `json:"job_type,omitempty"`
	Stream   string `json:"stream,omitempty"`
	Method   string `json:"http_method,omitempty"`
	Path     string `json:"path,omitempty"`
	Code     int    `json:"http_status_code,omitempty"`
	Status   string `json:"status,omitempty"`
}

func (m Metrics) send(kind, name string, value float64, tags metricTags) {
	text, _ := json.Marshal(struct { // Nothing in it can fail to encode.
		Type   string     `json:"type"`
		Metric string     `json:"metric"`
		Value  float64    `json:"value"`
		Tags   metricTags `json:"tags"`
	}{kind, name, value, tags})
	m("METRIC: " + string(text))
}

func outcome(succeeded bool) string {
	if succeeded {
		return "succeeded"
	}
	return "failed"
}

// Request reports one HTTP call.
func (m Metrics) Request(r sources.Request) {
	path, _, _ := strings.Cut(r.URL, "?")
	m.send("timer", "http_request_duration", r.Duration.Seconds(), metricTags{
		Endpoint: r.Stream, Stream: r.Stream, Method: r.Method, Path: path, Code: r.Status, Status: outcome(r.Error == "" && r.Status != 0 && r.Status < 400),
	})
}

// Totals reports the records and the time of each stream in a run that has ended.
func (m Metrics) Totals(sink *Sink, began time.Time, end sync.Snapshot) {
	for _, name := range slices.Sorted(maps.Keys(sink.streams)) {
		m.send("counter", "record_count", float64(sink.streams[name].records), metricTags{Endpoint: name, Stream: name})
	}
	for _, s := range end.Streams {
		ended := end.Now
		if s.State == sync.Done && s.LastPass.After(began) {
			ended = s.LastPass
		}
		if !sink.quiet[s.Name] {
			m.send("timer", "job_duration", ended.Sub(began).Seconds(), metricTags{JobType: s.Name, Stream: s.Name, Status: outcome(s.State == sync.Done)})
		}
	}
}
