package singer

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

var (
	metricLine = regexp.MustCompile(`\bMETRIC: *(\{.*\})`)
	// Early versions of the Meltano SDK print a Python dict.
	pythonToJSON  = strings.NewReplacer("'", `"`, ": None", ": null", ": True", ": true", ": False", ": false")
	queryValue    = regexp.MustCompile(`([?&;#][^=&]*=)[^&]*`)
	metricAddress = regexp.MustCompile(`[^"'\s]+`)
	urlUser       = regexp.MustCompile(`://[^/?]*@`)
)

// requestIn reads the METRIC of an HTTP call that has just ended. Its Method is empty unless the tap names one.
func requestIn(line string, now time.Time) (r sources.Request, found bool) {
	match := metricLine.FindStringSubmatch(line)
	if match == nil {
		return r, false
	}
	if strings.HasPrefix(match[1], "{'") {
		match[1] = pythonToJSON.Replace(match[1])
	}
	var point struct {
		Metric string
		Value  float64
		Tags   json.RawMessage
	}
	const longestSeconds = 1e6
	if json.Unmarshal([]byte(match[1]), &point) != nil || point.Metric != "http_request_duration" || point.Value < 0 || point.Value > longestSeconds {
		return r, false
	}
	tag := func(name string) string {
		text, _ := jsonrow.Text(point.Tags, name)
		return text
	}
	took := time.Duration(point.Value * float64(time.Second))
	status, _ := row.ParseInteger([]byte(strings.Trim(string(jsonrow.Member(point.Tags, "http_status_code")), `"`)))
	r = sources.Request{
		At: now.Add(-took), Latency: took, Duration: took, Attempt: 1, Stream: tag("stream"), Method: truncate(tag("method")),
		URL: truncate(withoutCredentials(cmp.Or(tag("url"), tag("endpoint")))), Status: int(status), Refused: status == http.StatusTooManyRequests,
	}
	if tag("status") == "failed" || status >= http.StatusBadRequest {
		r.Error = "the tap reports that the call failed"
	}
	return r, true
}

// withoutCredentials hides every value of a query: a tap may use tokens that its config does not hold, under any name.
func withoutCredentials(address string) string {
	return queryValue.ReplaceAllString(urlUser.ReplaceAllString(address, "://"), "${1}"+sources.Redacted)
}

func (t tap) observeMetric(w sources.Watcher, line string) {
	r, found := requestIn(line, t.Clock.Now())
	if !found || t.Observe == nil {
		return
	}
	r.Source = t.Name
	if r.Stream == "" {
		r.Stream = w.Stream()
	} else {
		r.Stream = t.Name + "_" + names.SnakeCase(truncate(r.Stream))
	}
	t.Observe(r)
}
