package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/storage/answers"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

type statusOptions struct {
	streams       []string
	maxAge        string
	asJSON, check bool
}

func (o *statusOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	flags.BoolVar(&o.check, "check", false, "exit with 5 on a failure, a gap, stale data or an alert")
	flags.StringVar(&o.maxAge, "max-age", usualMaxAge, "the `age` past which a stream's last sync is stale; implies --check")
	flags.StringSliceVar(&o.streams, "stream", nil, "show and check only this `stream`; repeat it or use a glob for more")
}

func newStatusCommand(p *program) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each stream's rows, covered and confirmed ranges, gaps, history and last error",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.check = o.check || cmd.Flags().Changed("max-age")
			return runStatus(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	return cmd
}

func runStatus(ctx context.Context, p *program, o statusOptions) error {
	oldest, err := parse.ReadSpan(o.maxAge)
	if err != nil {
		return usagef("--max-age: %v", err)
	}
	file, err := readStatus(ctx, p, o.streams)
	if err != nil {
		return err
	}
	write := writeStatus
	if o.asJSON {
		write = writeStatusJSON
	}
	if err := write(p.Out, file); err != nil || !o.check {
		return err
	}
	return checkHealth(file, file.Now.Sub(oldest.Before(file.Now)))
}

// fileStatus is a file's streams and its raised alerts.
type fileStatus struct {
	sync.Snapshot
	path   string
	alerts []answers.Alert
}

// readStatus runs no alert if only some streams are asked about.
func readStatus(ctx context.Context, p *program, streams []string) (file fileStatus, err error) {
	if file.path, err = p.databasePath(); err != nil {
		return file, err
	}
	if file.Snapshot, err = p.stored(file.path); err != nil {
		return file, err
	}
	zone, err := p.zoneFor(file.path)
	if err != nil {
		return file, err
	}
	file.Now = file.Now.In(zone)
	if len(streams) > 0 {
		file.Streams, err = onlyNamed(file.Streams, streams)
	} else if len(file.Streams) > 0 {
		file.alerts, err = answers.File{Path: file.path, Now: file.Now}.Alerts(ctx)
	}
	return file, err
}

func writeStatus(out io.Writer, file fileStatus) error {
	text := listing{zone: file.Now.Location()}
	line, ranges, span, stamp := text.line, text.ranges, text.span, text.stamp
	if len(file.Streams) == 0 {
		text.heading(file.path + " holds no stream yet.")
	}
	for _, s := range file.Streams {
		text.heading(fmt.Sprintf("%s: %s, %s rows%s", s.Name, s.State, humanize.Comma(s.Rows), statusCaveats(s)))
		ranges("covered", s.Timeline.Fetched, onlyFor(s.Selection))
		for _, c := range wording.Stretches(s.Timeline.Confirmed) {
			line("confirmed", span(c.Range)+", "+c.When(stamp))
		}
		ranges("provisional", s.Timeline.Provisional, "")
		ranges("expired", s.Timeline.Expired, "")
		ranges("expired", s.Timeline.PartlyExpired, onlyFor(s.Timeline.ShortLived))
		ranges("gap", s.Timeline.Gaps, "")
		if s.PendingDeletions.Rows > 0 {
			line("pending", fmt.Sprintf("the deletion of %s. %s; %s", show.Plural(s.PendingDeletions.Rows, "row"), s.PendingDeletions.Reason, howToAccept))
		}
		if s.Edited != "" {
			line("edited", s.Edited)
		}
		if h := s.History; h.Table != "" {
			line("history", historyLine(h, stamp))
		}
		if !s.LastPass.IsZero() {
			line("last sync", stamp(s.LastPass))
		}
		if s.Wait.Reason != "" {
			line("waiting", s.Wait.Reason+", until "+stamp(s.Wait.Until))
		}
		if s.Offer.Key != "" {
			line("or", s.Offer.String())
		}
		if s.Failure != nil {
			line("last error", s.Failure.What+"; "+s.Failure.Next)
		}
		if s.Note != "" {
			line("note", s.Note)
		}
	}
	for _, alert := range file.alerts {
		text.heading(alert.String())
	}
	return text.writeTo(out)
}

func historyLine(h storage.HistorySize, stamp func(time.Time) string) string {
	text := show.Plural(h.Versions, "version") + " in " + h.Table
	if h.Bytes > 0 {
		text += ", about " + humanize.Bytes(uint64(h.Bytes))
	}
	if h.Since.IsZero() {
		return text + "; it begins with the next complete sync"
	}
	return text + ", since " + stamp(h.Since)
}

// statusCaveats qualify a stream's first line, which is all that some readers see.
func statusCaveats(s sync.StreamStatus) (text string) {
	if s.PendingDeletions.Rows > 0 {
		text += ", deletions pending"
	}
	if s.Edited != "" {
		text += ", edited by hand"
	}
	return text + onlyFor(s.Selection)
}

func onlyFor(selection string) string {
	if selection == "" {
		return ""
	}
	return ", only for " + selection
}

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
