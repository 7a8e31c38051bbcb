package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

// verifyReport is `verify --json`. Its keys are public.
type verifyReport struct {
	Database string `json:"database"`
	// Result is Unchecked only if every stream is.
	Result         wording.Result   `json:"result"`
	Since          time.Time        `json:"since,omitzero"`
	MaxExportBytes int64            `json:"max_export_bytes"`
	Streams        []verifiedStream `json:"streams"`
}

type verifiedStream struct {
	Stream      string             `json:"stream"`
	Source      string             `json:"source"`
	Result      wording.Result     `json:"result"`
	Reason      string             `json:"reason,omitempty"`
	Selection   string             `json:"selection,omitempty"`
	SourceRows  *int64             `json:"source_rows,omitempty"`
	Compared    span.Ranges        `json:"compared"`
	Differences []differenceReport `json:"differences"`
	Repaired    []differenceReport `json:"repaired"`
	Gaps        span.Ranges        `json:"gaps"`

	found sync.Verdict
}

type differenceReport struct {
	From       time.Time `json:"from,omitzero"`
	To         time.Time `json:"to,omitzero"`
	SourceRows int64     `json:"source_rows"`
	FileRows   int64     `json:"file_rows"`
	Note       string    `json:"note,omitempty"`
}

func newVerifyReport(database string, streams []sync.StreamStatus, since time.Time, mostBytes int64) *verifyReport {
	r := &verifyReport{Database: database, Result: wording.Unchecked, Since: since, MaxExportBytes: mostBytes, Streams: []verifiedStream{}}
	for _, s := range streams {
		result, reason := wording.Verdict(s)
		if result == wording.Differs && s.State != sync.Done {
			// The differences stand, but not the account of what was compared.
			s.Verdict, reason = &sync.Verdict{Differences: s.Verdict.Differences, Repaired: s.Verdict.Repaired}, "It stopped before the end, so more may differ"
		}
		r.add(s, result, reason)
	}
	for _, result := range []wording.Result{wording.Agrees, wording.Repaired, wording.Differs} {
		if len(r.named(result)) > 0 {
			r.Result = result
		}
	}
	return r
}

func (r *verifyReport) addUnselected(streams []sync.StreamStatus) {
	for _, s := range streams {
		if s.Rows > 0 && !storage.IsExtract(s.Name) {
			r.add(s, wording.Unchecked, "The config does not select it")
		}
	}
}

func (r *verifyReport) add(s sync.StreamStatus, result wording.Result, reason string) {
	v := verifiedStream{Stream: s.Name, Source: s.Source, Result: result, Reason: reason, Selection: s.Selection}
	if s.Verdict != nil {
		v.found = *s.Verdict
	}
	if result != wording.Unchecked && reason == "" {
		v.SourceRows = new(v.found.Rows)
	}
	v.Compared, v.Gaps = orEmpty(v.found.Compared), orEmpty(s.Timeline.Gaps.Within(s.Timeline.Wanted.Since(r.Since)))
	v.Differences, v.Repaired = reportDifferences(v.found.Differences), reportDifferences(v.found.Repaired)
	r.Streams = append(r.Streams, v)
}

func reportDifferences(differences []sync.Difference) []differenceReport {
	reports := []differenceReport{}
	for _, d := range differences {
		reports = append(reports, differenceReport{d.Window.From.UTC(), d.Window.To.UTC(), d.Source, d.File, d.Note})
	}
	return reports
}

func (r *verifyReport) named(result wording.Result) (names []string) {
	for _, s := range r.Streams {
		if s.Result == result {
			names = append(names, s.Stream)
		}
	}
	return names
}

// summary counts the streams by result.
func (r *verifyReport) summary() string {
	var counts []string
	for _, result := range []wording.Result{wording.Differs, wording.Repaired, wording.Agrees, wording.Unchecked} {
		n, word := len(r.named(result)), string(result)
		if n > 1 {
			word = strings.TrimSuffix(word, "s")
		}
		if n > 0 {
			counts = append(counts, show.Plural(int64(n), "stream")+" "+word)
		}
	}
	if r.Result == wording.Unchecked {
		counts = append(counts, "nothing was compared")
	}
	return strings.Join(counts, ", ")
}

// failure lets the run's own error choose the exit code, without hiding a difference.
func (r *verifyReport) failure(run error, repair bool) error {
	differing := strings.Join(r.named(wording.Differs), ", ")
	switch {
	case differing == "":
		return run
	case run != nil:
		return fmt.Errorf("%w. Also, %v in %s", run, errDiffers, differing) //nolint:errorlint // Only the run's error counts.
	case repair:
		return fmt.Errorf("%w in %s, even after reading again; see docs/verify.md for the likely causes", errDiffers, differing)
	default:
		return fmt.Errorf("%w in %s; add --repair to read those ranges again", errDiffers, differing)
	}
}

func (r *verifyReport) writeText(out io.Writer, zone *time.Location) error {
	text := listing{zone: zone}
	for _, s := range r.Streams {
		heading := s.Stream + ": " + string(s.Result)
		if s.SourceRows != nil {
			heading += ", " + show.Plural(*s.SourceRows, "row") + " at the source" + onlyFor(s.Selection)
		}
		text.heading(heading)
		if s.Reason != "" {
			text.line("reason", s.Reason)
		}
		text.ranges("compared", s.Compared, "")
		for _, d := range s.found.Differences {
			text.line("differs", wording.Difference(d, text.span))
		}
		for _, d := range s.found.Repaired {
			text.line("repaired", wording.Difference(d, text.span))
		}
		text.ranges("gap", s.Gaps, ", never read; `tapdeck sync` reads it")
	}
	text.heading(r.summary() + ".")
	return text.writeTo(out)
}
