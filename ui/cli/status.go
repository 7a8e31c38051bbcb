package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
)

func (p *program) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each stream's rows, covered ranges, gaps and last error",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, err := p.databasePath()
			if err != nil {
				return err
			}
			saved, err := storage.Inspect(path)
			if err != nil {
				return fileError(err)
			}
			snapshot, err := sync.Stored(saved, p.Clock.Now())
			if err != nil {
				return err
			}
			if asJSON {
				return writeStatusJSON(p.Out, path, snapshot)
			}
			return writeStatus(p.Out, path, snapshot)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// databasePath serves the commands that only read the file, and so need no credentials.
func (p *program) databasePath() (string, error) {
	if p.dbFlag != "" {
		return p.dbFlag, nil
	}
	path, err := config.Find(p.configFlag)
	if errors.Is(err, config.ErrNoConfig) {
		return "", usagef("there is no config to name the database; give it with --db, as in --db %s", demoDatabase)
	} else if err != nil {
		return "", err
	}
	return config.DatabaseOf(path)
}

func writeStatus(out io.Writer, path string, snapshot sync.Snapshot) error {
	var text strings.Builder
	if len(snapshot.Streams) == 0 {
		text.WriteString(show.Clean(path) + " holds no stream yet.\n")
	}
	for _, s := range snapshot.Streams {
		fmt.Fprintf(&text, "%s: %s, %s rows%s\n", show.Clean(s.Name), s.State, humanize.Comma(s.Rows), caveats(s))
		line := func(label, value string) { fmt.Fprintf(&text, "  %s\t%s\n", label, show.Clean(value)) }
		ranges := func(label string, rs sources.Ranges, scope string) {
			for _, r := range rs {
				line(label, strings.Replace(r.String(), "..", " to ", 1)+scope)
			}
		}
		ranges("covered", s.Timeline.Held, onlyFor(s.Selection))
		ranges("provisional", s.Timeline.Provisional, "")
		ranges("expired", s.Timeline.Expired, "")
		ranges("expired", s.Timeline.PartlyExpired, onlyFor(s.Timeline.ShortLived))
		ranges("gap", s.Timeline.Gaps, "")
		if s.Withheld.Rows > 0 {
			line("withheld", fmt.Sprintf("the deletion of %s. %s; %s", show.Plural(s.Withheld.Rows, "row"), s.Withheld.Reason, howToAccept))
		}
		if s.Edited != "" {
			line("edited", s.Edited)
		}
		if !s.LastPass.IsZero() {
			line("last pass", s.LastPass.UTC().Format(time.RFC3339))
		}
		if s.Wait.Reason != "" {
			line("waiting", s.Wait.Reason+", until "+s.Wait.Until.UTC().Format(time.RFC3339))
		}
		if s.Failure != nil {
			line("last error", s.Failure.What+"; "+s.Failure.Next)
		}
		if s.Note != "" {
			line("note", s.Note)
		}
	}
	const labelWidth = len("  provisional  ")
	aligned := tabwriter.NewWriter(out, labelWidth, 0, 2, ' ', 0)
	_, err := io.WriteString(aligned, text.String())
	return errors.Join(err, aligned.Flush())
}

// caveats qualify a stream's first line, which is all that some readers see.
func caveats(s sync.StreamStatus) (text string) {
	if s.Withheld.Rows > 0 {
		text += ", deletions withheld"
	}
	if s.Edited != "" {
		text += ", edited by hand"
	}
	return text + show.Clean(onlyFor(s.Selection))
}

func onlyFor(selection string) string {
	if selection == "" {
		return ""
	}
	return ", only for " + selection
}

// streamReport is one stream in `status --json`. Its keys are public.
type streamReport struct {
	Stream      string         `json:"stream"`
	Source      string         `json:"source"`
	Kind        sources.Kind   `json:"kind"`
	State       sync.State     `json:"state"`
	Rows        int64          `json:"rows"`
	Covered     sources.Ranges `json:"covered"`
	Provisional sources.Ranges `json:"provisional"`
	Expired     sources.Ranges `json:"expired"`
	Gaps        sources.Ranges `json:"gaps"`
	LastPass    time.Time      `json:"last_pass,omitzero"`
	LastError   *sync.Failure  `json:"last_error"`
	WaitReason  string         `json:"wait_reason,omitempty"`
	WaitUntil   time.Time      `json:"wait_until,omitzero"`
	Note        string         `json:"note,omitempty"`

	Selection     string         `json:"selection,omitempty"`
	Withheld      sync.Withheld  `json:"withheld,omitzero"`
	Edited        string         `json:"edited,omitempty"`
	PartlyExpired sources.Ranges `json:"partly_expired"`
	ShortLived    string         `json:"short_lived,omitempty"`
}

func writeStatusJSON(out io.Writer, path string, snapshot sync.Snapshot) error {
	report := struct {
		Database string         `json:"database"`
		Streams  []streamReport `json:"streams"`
	}{Database: path, Streams: []streamReport{}}
	list := func(rs sources.Ranges) sources.Ranges { return append(sources.Ranges{}, rs...) }
	for _, s := range snapshot.Streams {
		report.Streams = append(report.Streams, streamReport{
			Stream: s.Name, Source: s.Source, Kind: s.Kind, State: s.State, Rows: s.Rows,
			Covered: list(s.Timeline.Held), Provisional: list(s.Timeline.Provisional),
			Expired: list(s.Timeline.Expired), Gaps: list(s.Timeline.Gaps),
			LastPass: s.LastPass.UTC(), LastError: s.Failure,
			WaitReason: s.Wait.Reason, WaitUntil: s.Wait.Until.UTC(), Note: s.Note,
			Selection: s.Selection, Withheld: s.Withheld, Edited: s.Edited,
			PartlyExpired: list(s.Timeline.PartlyExpired), ShortLived: s.Timeline.ShortLived,
		})
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
