package sync

import (
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// State is what a stream is doing, in the word that the user sees.
type State string

// The states of a stream.
const (
	// Starting covers the time before the first window is planned.
	Starting State = "starting"
	// Syncing is an incremental or whole read.
	Syncing     State = "syncing"
	Backfilling State = "backfill"
	// Waiting means that nothing can be done until Wait is over.
	Waiting State = "waiting"
	Paused  State = "paused"
	// Off streams are not selected. Only the app has them.
	Off    State = "off"
	Failed State = "failed"
	// Done means that the last pass was complete.
	Done State = "done"
	// Stopped means that a pass was begun and is not complete.
	Stopped State = "partial"
	// Extracted means that only extracts have read the stream. The app shows it as off.
	Extracted State = "extracted"
)

// Snapshot is a copy of all that the screen shows. It shares nothing that changes.
type Snapshot struct {
	// Now is the local clock, which Wait.Until, ETA and NextPass are on.
	Now     time.Time
	Streams []StreamStatus
	Sources []SourceStatus
}

// Working is the entry of SourceStatus.Time that is no wait.
const Working = progress.Working

// SourceStatus is one source at one moment.
type SourceStatus struct {
	Name string
	// Pace is the zero value for a source that makes no calls of its own.
	Pace  sources.Pace
	Usage sources.Usage
	// Time divides the run so far between Working and the causes of waiting.
	Time     map[sources.Cause]time.Duration
	Forecast Forecast
}

// StreamStatus is one stream at one moment.
type StreamStatus struct {
	// Name is the full name, such as marketo_leads.
	Name, Source, Doc string
	Kind              sources.Kind
	State             State
	// Shared means that one read serves all of the source's streams, so a command to one applies to all.
	Shared bool
	// Extracting means that the rest is of an extract under way.
	Extracting bool
	// Rows is the number in the table; Loaded is the number read in this pass.
	Rows, Loaded  int64
	RowsPerSecond float64
	// ETA is when the pass should end, or zero if that is unknown.
	ETA time.Time
	// Progress runs from 0 to 1. It is negative if unknown.
	Progress float64

	// Columns are the table's, once a pass has begun.
	Columns []string

	// Timeline is set for a windowed stream once a pass has begun.
	Timeline Timeline
	// Reads are the reads under way.
	Reads []ReadStatus
	// Wait is the most telling wait, if its Reason is set. A stream can have
	// one while other windows keep it working.
	Wait sources.Wait
	// Offer has a Key if the stream waits for quota, and could go on by calls.
	Offer Offer
	// Failure is the last error, until a pass succeeds.
	Failure *Failure
	// Note is a standing remark, such as an unusual cost.
	Note string
	// Selection says how the config narrows the stream. Its rows and its timeline hold for that alone.
	Selection string
	// PendingDeletions has Rows if the source lacks so many stored rows that the user must accept their going.
	PendingDeletions PendingDeletions
	// Edited says what was done to the table by hand, until it has been filled again.
	Edited string
	// History is the size of the table's versions. Only Stored gives it.
	History storage.HistorySize
	// Mixed means that extracts of an older tapdeck have written to the table, and no sync has sorted their rows out.
	Mixed bool
	// ReadBytes is what reading all that was fetched would be charged, if that is known. Verifying costs a fifth of it at most.
	ReadBytes int64
	// Verdict is what the latest Verify of this run found, once one has ended.
	Verdict *Verdict
	// LastPass is when the last complete pass ended, NextPass when one is due.
	LastPass, NextPass time.Time
}

// Verification asks for what the file holds to be compared with the source.
type Verification struct {
	// Since leaves out what is older. Repair reads again what differs.
	Since  time.Time
	Repair bool
}

// Verdict is the result of a Verification.
type Verdict struct {
	At time.Time
	// Unchecked says why the stream was not compared, as a sentence without its full stop. It is empty if it was.
	Unchecked string
	// Compared is the time that was counted, which is none for a stream that is not windowed, and Rows the source's count.
	Compared span.Ranges
	Rows     int64
	// Differences remain; Repaired are those that were read again and now agree.
	Differences, Repaired []Difference
}

// Difference is a range, or without one a whole table, in which the file does not agree with the source.
type Difference struct {
	Window       span.Range
	Source, File int64
	// Note, if set, says more, such as how a sum differs.
	Note string
}

// PendingDeletions are rows that two reads lacked and that are kept all the same: a narrowed permission looks just like a deletion.
type PendingDeletions struct {
	Rows int64 `json:"rows"`
	// Reason is a sentence without its full stop.
	Reason string `json:"reason"`
}

// These parts of a snapshot are declared in the engine's internal packages.
type (
	// Timeline divides the wanted range of a windowed stream.
	Timeline = plan.Timeline
	// Forecast is what a source has left to read.
	Forecast = progress.Forecast
	// ReadStatus is one read under way.
	ReadStatus = progress.Read
	// Failure is an error as the user reads it: What happened, what to do Next, and At what time.
	Failure = plan.Failure
	// Offer is how a stream that waits for quota could go on: its source's Key to set to true, and a Text with the cost.
	Offer = plan.Offer
	// Confirmation is a range, with its From and To, and the time At which it agreed with the source's count.
	Confirmation = plan.Confirmation
)
