package cli

import (
	"io"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync"
)

// estimateReport is a stream, or the total, in `plan --json`. Its keys are public, and null means unknown.
type estimateReport struct {
	Stream    string       `json:"stream,omitempty"`
	Source    string       `json:"source,omitempty"`
	Kind      sources.Kind `json:"kind,omitempty"`
	Exports   *int         `json:"exports"`
	Calls     *int         `json:"calls"`
	Bytes     *int64       `json:"bytes"`
	Megabytes *float64     `json:"megabytes"`
	Rows      *int64       `json:"rows"`
	Ranges    span.Ranges  `json:"ranges"`
	Counted   span.Ranges  `json:"counted"`
	EndsAt    *time.Time   `json:"ends_at"`
	Resets    int          `json:"quota_resets"`
	// AtLeast names the keys whose values are only floors.
	AtLeast []string `json:"at_least"`
	Error   string   `json:"error,omitempty"`
}

func reportOfEstimate(e sync.Estimate) estimateReport {
	r := estimateReport{
		Stream: e.Stream, Source: e.Source, Kind: e.Kind, Bytes: e.Bytes, Rows: e.Rows,
		Ranges: orEmpty(e.Ranges), Counted: orEmpty(e.Checked), Resets: e.Resets, AtLeast: []string{},
	}
	if e.Err != nil {
		r.Error = e.Err.Error()
		return r
	}
	r.Exports = &e.Exports
	if !e.Opaque {
		r.Calls = &e.Calls
	}
	if !e.Ends.IsZero() {
		r.EndsAt = new(e.Ends.UTC().Round(time.Second))
	}
	if e.Bytes != nil {
		r.Megabytes = new(float64(*e.Bytes) / 1e6)
	}
	if e.MoreExports {
		r.AtLeast = append(r.AtLeast, "exports")
	}
	if e.MoreExports && e.Bytes != nil {
		r.AtLeast = append(r.AtLeast, "bytes", "megabytes")
	}
	if e.MoreCalls {
		r.AtLeast = append(r.AtLeast, "calls")
	}
	if e.MoreCalls || (e.Exports > 0 && e.Bytes == nil) {
		r.AtLeast = append(r.AtLeast, "ends_at")
	}
	return r
}

func writePlanJSON(out io.Writer, estimates []sync.Estimate) error {
	report := struct {
		Streams []estimateReport `json:"streams"`
		Total   estimateReport   `json:"total"`
	}{Streams: []estimateReport{}, Total: reportOfEstimate(sync.Total(estimates))}
	for _, e := range estimates {
		report.Streams = append(report.Streams, reportOfEstimate(e))
	}
	return writeJSON(out, report)
}
