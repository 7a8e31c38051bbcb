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
