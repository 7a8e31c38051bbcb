package cli

import (
	"io"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync"
)

// streamReport is one stream in `status --json`. Its keys are public.
type streamReport struct {
	Stream      string        `json:"stream"`
	Source      string        `json:"source"`
	Kind        sources.Kind  `json:"kind"`
	State       sync.State    `json:"state"`
	Rows        int64         `json:"rows"`
	Covered     span.Ranges   `json:"covered"`
	Provisional span.Ranges   `json:"provisional"`
	Expired     span.Ranges   `json:"expired"`
	Gaps        span.Ranges   `json:"gaps"`
	LastPass    time.Time     `json:"last_pass,omitzero"`
	LastError   *sync.Failure `json:"last_error"`
	WaitReason  string        `json:"wait_reason,omitempty"`
	WaitUntil   time.Time     `json:"wait_until,omitzero"`
	Note        string        `json:"note,omitempty"`

	Selection     string                `json:"selection,omitempty"`
	Pending       sync.PendingDeletions `json:"withheld,omitzero"`
	Edited        string                `json:"edited,omitempty"`
	PartlyExpired span.Ranges           `json:"partly_expired"`
	ShortLived    string                `json:"short_lived,omitempty"`

	Confirmed []sync.Confirmation `json:"confirmed"`
	History   storage.HistorySize `json:"history,omitzero"`
}

// alertReport is one raised alert in `status --json`. Its keys are public.
type alertReport struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Error string `json:"error,omitempty"`
}

func writeStatusJSON(out io.Writer, file fileStatus) error {
	report := struct {
		Database string         `json:"database"`
		Streams  []streamReport `json:"streams"`
		Alerts   []alertReport  `json:"alerts,omitempty"`
	}{Database: file.path, Streams: []streamReport{}}
	for _, a := range file.alerts {
		raised := alertReport{Name: a.Name, Rows: a.Rows}
		if a.Err != nil {
			raised.Error = a.Err.Error()
		}
		report.Alerts = append(report.Alerts, raised)
	}
	for _, s := range file.Streams {
		confirmed := []sync.Confirmation{}
		for _, c := range s.Timeline.Confirmed {
			confirmed = append(confirmed, sync.Confirmation{Range: c.Range, At: c.At.UTC()})
		}
		report.Streams = append(report.Streams, streamReport{
			Stream: s.Name, Source: s.Source, Kind: s.Kind, State: s.State, Rows: s.Rows,
			Covered: orEmpty(s.Timeline.Fetched), Provisional: orEmpty(s.Timeline.Provisional),
			Expired: orEmpty(s.Timeline.Expired), Gaps: orEmpty(s.Timeline.Gaps),
			LastPass: s.LastPass.UTC(), LastError: s.Failure,
			WaitReason: s.Wait.Reason, WaitUntil: s.Wait.Until.UTC(), Note: s.Note,
			Selection: s.Selection, Pending: s.PendingDeletions, Edited: s.Edited,
			PartlyExpired: orEmpty(s.Timeline.PartlyExpired), ShortLived: s.Timeline.ShortLived,
			Confirmed: confirmed, History: s.History,
		})
	}
	return writeJSON(out, report)
}
