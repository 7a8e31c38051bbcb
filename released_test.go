// Code generated from the exported names of release c0e7e5e. DO NOT EDIT.

package main_test

import (
	"context"
	"encoding/json"
	backoff "github.com/cenkalti/backoff/v5"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/go-faster/jx"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/internal/recipes"
	"tapdeck/internal/ring"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo"
	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sources/pendo"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sources/singer"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui"
	"testing"
	"time"
)

// This is a program written against that release. It uses each name with its type, and must go on compiling.

func a[T any]() (value T) { return value }
func is[T any](value T) T { return value }

// tapdeck/sources
var _ = func() {
	var (
		_ = is[func(string, string) error](sources.BadKey)
		_ = sources.Batch{Columns: a[[]sources.Column](), Partial: a[bool](), AsOf: a[time.Time](), Misfits: a[[]int]()}
		_ = is[func(sources.Cell) []byte](new(sources.Batch).Bytes)
		_ = is[func(*jx.Encoder, sources.Cell)](new(sources.Batch).EncodeJSON)
		_ = is[func() int](new(sources.Batch).Len)
		_ = is[func()](new(sources.Batch).Release)
		_ = is[func(int) []sources.Cell](new(sources.Batch).Row)
		_ = is[func() []byte](new(sources.Batch).Text)
		_ = sources.BudgetSpent{Reason: a[string](), Until: a[time.Time]()}
		_ map[sources.BudgetSpent]bool
		_ = is[func() string](new(sources.BudgetSpent).Error)
		_ = sources.Cause(a[string]())
		_ = sources.Cell{Column: a[int32](), Kind: a[sources.ValueKind]()}
		_ map[sources.Cell]bool
		_ = is[func() float64](a[sources.Cell]().Float)
		_ = is[func() int64](a[sources.Cell]().Int)
		_ = is[func() (int, int)](a[sources.Cell]().Span)
		_ = is[func(context.Context, sources.Output, any) error](sources.Checkpoint)
		_ = is[func(map[string]bool, string) string](sources.Claim)
		_ = sources.Column{Name: a[string](), Type: a[sources.Type]()}
		_ map[sources.Column]bool
		_ = sources.Connector{Type: a[string](), Defaults: a[sources.Settings](), Configure: a[func(sources.Options, sources.Settings) sources.Opener](), Prompts: a[[]sources.Prompt]()}
		_ = sources.Count{Name: a[string](), Count: a[int64]()}
		_ map[sources.Count]bool
		_ = sources.Env{Name: a[string](), Streams: a[[]string](), Clock: a[clock.Clock](), SpoolDir: a[string](), Memory: a[sources.Memory](), Observe: a[func(sources.Request)]()}
		_ = is[*error](&sources.ErrPlanOutdated)
		_ = is[*error](&sources.ErrWindowTooLarge)
		_ = is[func(string, *slog.Logger, clock.Clock) sources.Watcher](sources.Errand)
		_ = sources.Finding{Subject: a[string](), Detail: a[string](), Err: a[error]()}
		_ map[sources.Finding]bool
		_ = sources.Gauge{Name: a[string](), Used: a[int64](), Limit: a[int64](), Bytes: a[bool](), Daily: a[bool]()}
		_ map[sources.Gauge]bool
		_ = is[func(string) bool](sources.IsGlob)
		_ = sources.Kind(a[string]())
		_ = sources.Lane(a[string]())
		_ = sources.Match{Column: a[string](), Values: a[[]int64]()}
		_ = is[sources.Memory](is[interface {
			Recall(string) json.RawMessage
			Remember(context.Context, string, json.RawMessage) error
		}](a[sources.Memory]()))
		_ = is[func(...[]sources.Column) []sources.Column](sources.MergeColumns)
		_ = is[func(sources.Output) *sources.Rows](sources.NewRows)
		_ = is[func(map[string]json.RawMessage) *sources.Scratch](sources.NewScratch)
		_ = is[func(int, string) *sources.Slots](sources.NewSlots)
		_ = sources.Opener(a[func(sources.Env) sources.Source]())
		_ = is[sources.Options](is[interface {
			Bool(string, bool) bool
			Choice(string, ...string) string
			Dir() string
			Duration(string, time.Duration, time.Duration) time.Duration
			Endpoint(string, ...string) *url.URL
			Int(string, int, int, int) int
			List(string) []string
			Number(string, float64) float64
			Path(string) string
			Reject(string, string)
			Required(string) string
			Text(string) string
		}](a[sources.Options]()))
		_ = sources.Outcome{Bytes: a[int64](), KeptFrom: a[time.Time]()}
		_ map[sources.Outcome]bool
		_ = is[sources.Output](is[interface {
			Checkpoint(context.Context, json.RawMessage) error
			Sweep(context.Context, sources.Scope) error
			Write(context.Context, *sources.Batch) error
		}](a[sources.Output]()))
		_ = sources.Pace{Set: a[sources.Rate](), Allowed: a[int](), InWindow: a[int](), Open: a[int](), Concurrency: a[int](), Hold: a[sources.Wait]()}
		_ map[sources.Pace]bool
		_ = is[func([]byte) (float64, bool)](sources.ParseDecimal)
		_ = is[func([]byte) (int64, bool)](sources.ParseInteger)
		_ = is[func([]byte) (time.Time, bool)](sources.ParseTime)
		_ = sources.Plan{Columns: a[[]sources.Column](), Views: a[[]sources.View](), Note: a[string](), Parts: a[[]string](), From: a[time.Time](), Lag: a[time.Duration](), Lookback: a[time.Duration](), ReadAllAgain: a[bool](), Windows: a[sources.Sizing](), Slots: a[*sources.Slots]()}
		_ = sources.Problem{What: a[string](), Next: a[string](), Err: a[error]()}
		_ map[sources.Problem]bool
		_ = is[func() string](new(sources.Problem).Error)
		_ = is[func() error](new(sources.Problem).Unwrap)
		_ = sources.Prompt{Key: a[string](), Title: a[string](), Help: a[string](), Secret: a[bool](), Choices: a[[]string]()}
		_ = is[sources.Quota](is[interface {
			Daily() int64
			Left() int64
			Reset() time.Time
		}](a[sources.Quota]()))
		_ = sources.Range{From: a[time.Time](), To: a[time.Time]()}
		_ map[sources.Range]bool
		_ = is[func() bool](a[sources.Range]().Empty)
		_ = is[func(sources.Range) sources.Range](a[sources.Range]().Intersect)
		_ = is[func() time.Duration](a[sources.Range]().Length)
		_ = is[func(time.Time) sources.Range](a[sources.Range]().Since)
		_ = is[func() string](a[sources.Range]().String)
		_ = is[func(time.Time) sources.Range](a[sources.Range]().Until)
		_ = sources.Ranges(a[[]sources.Range]())
		_ = is[func() time.Duration](a[sources.Ranges]().Length)
		_ = is[func(...sources.Range) sources.Ranges](a[sources.Ranges]().With)
		_ = is[func(...sources.Range) sources.Ranges](a[sources.Ranges]().Within)
		_ = is[func(...sources.Range) sources.Ranges](a[sources.Ranges]().Without)
		_ = sources.Rate{Calls: a[int](), Per: a[time.Duration]()}
		_ map[sources.Rate]bool
		_ = is[func() string](a[sources.Rate]().String)
		_ = is[func(sources.Memory, string, int) int](sources.Recall[int])
		_ = is[func(context.Context, sources.Memory, string, int) error](sources.Remember[int])
		_ = sources.Request{At: a[time.Time](), Source: a[string](), Stream: a[string](), Method: a[string](), URL: a[string](), Body: a[string](), Header: a[http.Header](), Status: a[int](), Code: a[string](), Error: a[string](), Refused: a[bool](), Waited: a[time.Duration](), Latency: a[time.Duration](), Duration: a[time.Duration](), Attempt: a[int](), Bytes: a[int64]()}
		_ = is[func(sources.Task, int) (int, error)](sources.Resume[int])
		_ = is[func(string) error](sources.RowTooLong)
		_ = sources.Rows{Partial: a[bool](), AsOf: a[time.Time]()}
		_ = is[func(int, bool)](new(sources.Rows).Bool)
		_ = is[func(context.Context, any) error](new(sources.Rows).Checkpoint)
		_ = is[func(sources.Column) (int, error)](new(sources.Rows).Column)
		_ = is[func(context.Context) error](new(sources.Rows).EndRow)
		_ = is[func(int, float64)](new(sources.Rows).Float)
		_ = is[func(context.Context) error](new(sources.Rows).Flush)
		_ = is[func(int, int64)](new(sources.Rows).Int)
		_ = is[func(int, []byte)](new(sources.Rows).JSON)
		_ = is[func(int)](new(sources.Rows).Misfit)
		_ = is[func(int, []byte)](new(sources.Rows).Parse)
		_ = is[func(context.Context, sources.Scope) error](new(sources.Rows).Sweep)
		_ = is[func(int, []byte)](new(sources.Rows).Text)
		_ = is[func(int, time.Time)](new(sources.Rows).Time)
		_ = sources.Scope{Window: a[sources.Range](), Only: a[sources.Match]()}
		_ = sources.Scratch{}
		_ = is[func(string) json.RawMessage](new(sources.Scratch).Recall)
		_ = is[func(context.Context, string, json.RawMessage) error](new(sources.Scratch).Remember)
		_ = is[func([]sources.Stream, []string) ([]sources.Stream, []string)](sources.Select)
		_ = sources.Settings{Streams: a[[]string](), Start: a[sources.Start](), Starts: a[map[string]sources.Start](), End: a[time.Time](), RequestTimeout: a[time.Duration](), RetryDelay: a[time.Duration](), MaxRetries: a[int](), Concurrency: a[int](), RateLimit: a[sources.Rate](), Lag: a[time.Duration](), Interval: a[time.Duration]()}
		_ = sources.Sizing{Shortest: a[time.Duration](), Longest: a[time.Duration](), Align: a[time.Duration](), Quota: a[sources.Quota](), Probe: a[time.Duration]()}
		_ map[sources.Sizing]bool
		_ = sources.Slots{Reason: a[string]()}
		_ = is[func(context.Context, sources.Watcher, sources.Cause) (*sources.Ticket, error)](new(sources.Slots).Acquire)
		_ = is[func(int)](new(sources.Slots).Resize)
		_ = is[func() *sources.Ticket](new(sources.Slots).Take)
		_ = is[func() (int, int)](new(sources.Slots).Usage)
		_ = is[func(string) string](sources.SnakeCase)
		_ = sources.Source{Host: a[string](), Streams: a[[]sources.Stream](), Now: a[func() time.Time](), Check: a[func(context.Context, sources.Watcher, []sources.Stream) []sources.Finding](), Throttle: a[sources.Throttle](), Usage: a[func() sources.Usage](), Survey: a[func(context.Context, sources.Watcher) error]()}
		_ = sources.Start{At: a[time.Time](), Age: a[time.Duration]()}
		_ map[sources.Start]bool
		_ = sources.Stream{Name: a[string](), Doc: a[string](), Kind: a[sources.Kind](), Columns: a[[]sources.Column](), Key: a[[]string](), TimeColumn: a[string](), Joins: a[[]string](), Entity: a[bool](), DeletedBy: a[*sources.Tombstones](), Daily: a[bool](), Needs: a[[]string](), Discover: a[func(context.Context, sources.Watcher) ([]sources.Stream, error)](), Members: a[func(context.Context, sources.Watcher) ([]sources.Stream, error)](), Prepare: a[func(context.Context, sources.Watcher) (sources.Plan, error)](), Read: a[func(context.Context, sources.Task) (sources.Outcome, error)](), Abandon: a[func(context.Context, sources.Watcher, json.RawMessage) error]()}
		_ = sources.Tally{Name: a[string](), AsOf: a[time.Time](), Counts: a[[]sources.Count]()}
		_ = sources.Task{Window: a[sources.Range](), Lane: a[sources.Lane](), Parts: a[[]string](), Position: a[json.RawMessage](), ExpectedBytes: a[int64](), ReleaseSlot: a[func()](), GiveWay: a[func(context.Context) error](), Member: a[func(sources.Stream) (sources.Output, error)](), Output: a[sources.Output](), Watcher: a[sources.Watcher]()}
		_ = is[sources.Throttle](is[interface {
			Pace() sources.Pace
			SetCalls(int)
			SetConcurrency(int)
		}](a[sources.Throttle]()))
		_ = sources.Ticket{Ready: a[chan struct{}]()}
		_ map[sources.Ticket]bool
		_ = is[func() bool](new(sources.Ticket).Granted)
		_ = is[func()](new(sources.Ticket).Release)
		_ = sources.Tombstones{Stream: a[string](), KeyColumn: a[string](), TimeColumn: a[string]()}
		_ map[sources.Tombstones]bool
		_ = is[func(string) error](sources.TooManyFields)
		_ = sources.Type(a[string]())
		_ = is[func() string](a[sources.Type]().Layout)
		_ = sources.Usage{Gauges: a[[]sources.Gauge](), Resets: a[time.Time](), Tallies: a[[]sources.Tally]()}
		_ = sources.ValueKind(a[uint8]())
		_ = sources.View{Name: a[string](), Keep: a[[]string](), KeyAs: a[string](), JSON: a[string](), Each: a[bool](), Fields: a[[]sources.Column](), Only: a[sources.Match]()}
		_ = sources.Wait{Cause: a[sources.Cause](), Reason: a[string](), Until: a[time.Time]()}
		_ map[sources.Wait]bool
		_ = is[sources.Watcher](is[interface {
			Log() *slog.Logger
			Phase(string)
			Progress(int64, int64)
			Sleep(context.Context, sources.Wait) error
			Stream() string
			Tag(string, string)
			Waiting(sources.Wait) func()
		}](a[sources.Watcher]()))
	)
}

// tapdeck/sources/gate
var _ = func() {
	var (
		_ = gate.Call{Request: a[func(context.Context) (*http.Request, error)](), Reply: a[func(*gate.Reply) error](), Timeouts: a[int]()}
		_ = is[*error](&gate.ErrTimeout)
		_ = gate.Gate{}
		_ = is[func(context.Context, sources.Watcher, gate.Call) error](new(gate.Gate).Do)
		_ = is[func(string)](new(gate.Gate).Hide)
		_ = is[func(time.Time) time.Time](new(gate.Gate).Local)
		_ = is[func() time.Time](new(gate.Gate).Now)
		_ = is[func() sources.Pace](new(gate.Gate).Pace)
		_ = is[func() int](new(gate.Gate).Pending)
		_ = is[func() *sources.Slots](new(gate.Gate).Reads)
		_ = is[func(string) string](new(gate.Gate).Scrub)
		_ = is[func(int)](new(gate.Gate).SetCalls)
		_ = is[func(int)](new(gate.Gate).SetConcurrency)
		_ = is[func(string, sources.Env, sources.Settings) *gate.Gate](gate.New)
		_ = is[func(time.Duration) backoff.BackOff](gate.NewBackoff)
		_ = is[func(error) error](gate.Passing)
		_ = gate.Refusal{Reason: a[string](), Hold: a[time.Duration]()}
		_ map[gate.Refusal]bool
		_ = is[func() string](new(gate.Refusal).Error)
		_ = gate.Reply{Response: a[*http.Response](), Code: a[string]()}
		_ = is[func() []*http.Cookie](a[gate.Reply]().Cookies)
		_ = is[func(any) error](new(gate.Reply).DecodeJSON)
		_ = is[func() string](new(gate.Reply).Excerpt)
		_ = is[func() (*url.URL, error)](a[gate.Reply]().Location)
		_ = is[func(error) error](new(gate.Reply).Malformed)
		_ = is[func()](new(gate.Reply).Progressed)
		_ = is[func(int, int) bool](a[gate.Reply]().ProtoAtLeast)
		_ = is[func(io.Writer) error](a[gate.Reply]().Write)
	)
}

// tapdeck/sources/jsonrow
var _ = func() {
	var (
		_ = jsonrow.Decoder{Rows: a[*sources.Rows]()}
		_ = is[func(int, bool)](a[jsonrow.Decoder]().Bool)
		_ = is[func(context.Context, any) error](a[jsonrow.Decoder]().Checkpoint)
		_ = is[func(sources.Column) (int, error)](a[jsonrow.Decoder]().Column)
		_ = is[func(context.Context) error](a[jsonrow.Decoder]().EndRow)
		_ = is[func(int, float64)](a[jsonrow.Decoder]().Float)
		_ = is[func(context.Context) error](a[jsonrow.Decoder]().Flush)
		_ = is[func() jsonrow.Identity](new(jsonrow.Decoder).Identity)
		_ = is[func(int, int64)](a[jsonrow.Decoder]().Int)
		_ = is[func(int, []byte)](a[jsonrow.Decoder]().JSON)
		_ = is[func() int64](new(jsonrow.Decoder).Millis)
		_ = is[func(int)](a[jsonrow.Decoder]().Misfit)
		_ = is[func([]byte) error](new(jsonrow.Decoder).Object)
		_ = is[func(int, []byte)](a[jsonrow.Decoder]().Parse)
		_ = is[func(context.Context, []byte) error](new(jsonrow.Decoder).Row)
		_ = is[func(string, int64) error](new(jsonrow.Decoder).SetInt)
		_ = is[func(string, []byte) error](new(jsonrow.Decoder).SetText)
		_ = is[func(context.Context, sources.Scope) error](a[jsonrow.Decoder]().Sweep)
		_ = is[func(int, []byte)](a[jsonrow.Decoder]().Text)
		_ = is[func(int, time.Time)](a[jsonrow.Decoder]().Time)
		_ = is[func(io.Reader, string, func(object []byte) error) error](jsonrow.Each)
		_ = jsonrow.Identity{}
		_ map[jsonrow.Identity]bool
		_ = is[func() [16]byte](a[jsonrow.Identity]().Bytes)
		_ = is[func([]byte, string) (int64, bool)](jsonrow.Int)
		_ = jsonrow.Layout{Columns: a[[]sources.Column](), Flatten: a[string](), Time: a[string](), Identifies: a[func(string) bool]()}
		_ = is[func([]byte, string) jx.Raw](jsonrow.Member)
		_ = is[func(sources.Output, jsonrow.Layout) *jsonrow.Decoder](jsonrow.NewDecoder)
		_ = is[func(fs.FS, string) []sources.Column](jsonrow.Schema)
		_ = jsonrow.SyntaxError{}
		_ map[jsonrow.SyntaxError]bool
		_ = is[func() string](a[jsonrow.SyntaxError]().Error)
		_ = is[func([]byte, string) (string, bool)](jsonrow.Text)
		_ = is[func(error) bool](jsonrow.TooDeep)
	)
}

// tapdeck/sources/marketo
var _ = func() {
	var (
		_ = is[*sources.Connector](&marketo.Connector)
	)
}

// tapdeck/sources/marketo/sim
var _ = func() {
	var (
		_ = marketosim.Activity{GUID: a[string](), Lead: a[int64](), Type: a[int64](), Campaign: a[int64](), Target: a[int64](), At: a[time.Time](), TargetName: a[string](), Attributes: a[string]()}
		_ map[marketosim.Activity]bool
		_ = is[func() marketosim.Record](a[marketosim.Activity]().Record)
		_ = marketosim.ActivityType{ID: a[int64](), Name: a[string](), Attributes: a[[]marketosim.Field]()}
		_ = marketosim.CustomObject{Name: a[string](), Fields: a[[]marketosim.Field](), Rows: a[[]marketosim.Row](), Unlinked: a[bool]()}
		_ = marketosim.Data{LeadFields: a[[]marketosim.Field](), Leads: a[[]marketosim.Row](), ActivityTypes: a[[]marketosim.ActivityType](), Activities: a[[]marketosim.Activity](), Lists: a[map[string][]marketosim.Record](), ListMembers: a[map[int64][]int64](), MemberFields: a[[]marketosim.Field](), ProgramMembers: a[[]marketosim.Record](), CustomObjects: a[[]marketosim.CustomObject](), Files: a[map[string]marketosim.File]()}
		_ = marketosim.Export{Object: a[string](), Filter: a[string](), From: a[time.Time](), To: a[time.Time](), Types: a[[]int64](), Bytes: a[int]()}
		_ = marketosim.Fault{Match: a[string](), Kind: a[marketosim.FaultKind](), Code: a[string](), Message: a[string](), Skip: a[int](), Times: a[int]()}
		_ map[marketosim.Fault]bool
		_ = marketosim.FaultKind(a[string]())
		_ = marketosim.Field{Name: a[string](), DataType: a[string]()}
		_ map[marketosim.Field]bool
		_ = marketosim.File{Content: a[[]byte](), Rows: a[int](), Checksum: a[string]()}
		_ = is[func(marketosim.Spec) *marketosim.Data](marketosim.Generate)
		_ = marketosim.Neighbour{Earlier: a[int](), Calls: a[int](), After: a[time.Duration](), For: a[time.Duration]()}
		_ map[marketosim.Neighbour]bool
		_ = is[func(marketosim.Options, *marketosim.Data) *marketosim.Server](marketosim.New)
		_ = marketosim.Options{Clock: a[clock.Clock](), Seed: a[uint64](), RateLimit: a[int](), RateWindow: a[time.Duration](), Concurrency: a[int](), DailyCalls: a[int](), DailyBytes: a[int64](), QuotaDay: a[time.Duration](), TokenLife: a[time.Duration](), JobTime: a[time.Duration](), StatusAge: a[time.Duration](), Latency: a[time.Duration](), Neighbour: a[marketosim.Neighbour](), EndExclusive: a[bool](), NoUpdatedAt: a[bool](), NoChecksum: a[bool](), DisplayHeaders: a[bool](), BOM: a[bool](), BareEmpty: a[bool](), Denied: a[[]string](), FaultRate: a[float64]()}
		_ = marketosim.Record(a[map[string]any]())
		_ = marketosim.Row{Record: a[marketosim.Record](), Changed: a[time.Time]()}
		_ = marketosim.Server{}
		_ = is[func()](new(marketosim.Server).ClearFaults)
		_ = is[func()](new(marketosim.Server).Close)
		_ = is[func(int64)](new(marketosim.Server).DeleteLead)
		_ = is[func(func(*marketosim.Data))](new(marketosim.Server).Edit)
		_ = is[func(...marketosim.Fault)](new(marketosim.Server).Inject)
		_ = is[func(http.ResponseWriter, *http.Request)](new(marketosim.Server).ServeHTTP)
		_ = is[func(int64, string, any)](new(marketosim.Server).SetCustomField)
		_ = is[func() marketosim.Stats](new(marketosim.Server).Stats)
		_ = marketosim.Spec{Seed: a[uint64](), From: a[time.Time](), To: a[time.Time](), LeadsPerDay: a[int](), ActivitiesPerDay: a[int](), Programs: a[int](), Awkward: a[bool]()}
		_ map[marketosim.Spec]bool
		_ = marketosim.Spelled{As: a[string](), Value: a[any]()}
		_ map[marketosim.Spelled]bool
		_ = marketosim.Stats{Calls: a[int](), Steps: a[map[string]int](), Errors: a[map[string]int](), Exports: a[[]marketosim.Export](), Lost: a[int](), Resumed: a[int]()}
	)
}

// tapdeck/sources/pendo
var _ = func() {
	var (
		_ = is[*sources.Connector](&pendo.Connector)
	)
}

// tapdeck/sources/pendo/sim
var _ = func() {
	var (
		_ = pendosim.Data(a[map[string][]pendosim.Row]())
		_ = pendosim.EmptyResults(a[int]())
		_ = pendosim.Fault{Match: a[string](), Kind: a[pendosim.FaultKind](), Skip: a[int](), Times: a[int](), Status: a[int](), RetryAfter: a[time.Duration]()}
		_ map[pendosim.Fault]bool
		_ = pendosim.FaultKind(a[string]())
		_ = is[func(pendosim.Spec) *pendosim.Data](pendosim.Generate)
		_ = pendosim.Match(a[func(pendosim.Record) bool]())
		_ = pendosim.MissingComparison(a[int]())
		_ = is[func(pendosim.Options, *pendosim.Data) *pendosim.Server](pendosim.New)
		_ = pendosim.Options{Clock: a[clock.Clock](), Key: a[string](), Zone: a[*time.Location](), Seed: a[uint64](), RateLimit: a[int](), RateWindow: a[time.Duration](), NoRetryAfter: a[bool](), Concurrency: a[int](), Latency: a[time.Duration](), MaxSpan: a[time.Duration](), TooWide: a[pendosim.FaultKind](), WrongRegion: a[bool](), Empty: a[pendosim.EmptyResults](), Missing: a[pendosim.MissingComparison](), MissingSortLast: a[bool](), FoldCase: a[bool](), FaultRate: a[float64](), FaultKinds: a[[]pendosim.FaultKind]()}
		_ = pendosim.Record(a[map[string]any]())
		_ = pendosim.Request{Time: a[time.Time](), Method: a[string](), Path: a[string](), Body: a[string](), Source: a[string](), First: a[int64](), Last: a[int64](), Filter: a[string](), Limit: a[int](), Status: a[int](), Rows: a[int](), Fault: a[pendosim.FaultKind](), Injected: a[bool]()}
		_ map[pendosim.Request]bool
		_ = pendosim.Row{Fields: a[pendosim.Record](), VisibleAt: a[time.Time](), App: a[int64]()}
		_ = is[func() pendosim.Record](a[pendosim.Row]().Record)
		_ = pendosim.Server{}
		_ = is[func(string, ...pendosim.Record)](new(pendosim.Server).Add)
		_ = is[func(string, time.Time, ...pendosim.Record)](new(pendosim.Server).AddLate)
		_ = is[func()](new(pendosim.Server).ClearFaults)
		_ = is[func()](new(pendosim.Server).Close)
		_ = is[func(string, pendosim.Match, int64) int](new(pendosim.Server).Grow)
		_ = is[func(pendosim.Fault)](new(pendosim.Server).Inject)
		_ = is[func(string, pendosim.Match) int](new(pendosim.Server).Remove)
		_ = is[func() []pendosim.Request](new(pendosim.Server).Requests)
		_ = is[func(http.ResponseWriter, *http.Request)](new(pendosim.Server).ServeHTTP)
		_ = is[func(string, string, string, string, any) bool](new(pendosim.Server).SetMetadata)
		_ = is[func() pendosim.Stats](new(pendosim.Server).Stats)
		_ = is[func(string) []pendosim.Record](new(pendosim.Server).Truth)
		_ = is[func(string, pendosim.Match, func(pendosim.Record)) int](new(pendosim.Server).Update)
		_ = pendosim.Spec{Seed: a[uint64](), From: a[time.Time](), To: a[time.Time](), Zone: a[*time.Location](), Sources: a[[]string](), EventsPerDay: a[int](), PerDay: a[map[string]int](), Visitors: a[int](), TieSize: a[int](), LateBy: a[time.Duration](), Awkward: a[bool]()}
		_ = pendosim.Stats{Requests: a[int](), PeakConcurrency: a[int](), OverRate: a[int](), OverConcurrency: a[int](), TooWide: a[int](), Malformed: a[int](), Injected: a[int]()}
		_ map[pendosim.Stats]bool
		_ = is[func(pendosim.Record) pendosim.Match](pendosim.Where)
	)
}

// tapdeck/sources/singer
var _ = func() {
	var (
		_ = singer.Catalog{Streams: a[[]*singer.Entry]()}
		_ = is[*sources.Connector](&singer.Connector)
		_ = singer.Entry{Stream: a[string](), ID: a[string](), Schema: a[json.RawMessage](), Key: a[json.RawMessage](), Metadata: a[[]singer.Note]()}
		_ = is[func() map[string]bool](new(singer.Entry).Fields)
		_ = is[func() string](new(singer.Entry).Name)
		_ = is[func() bool](new(singer.Entry).Selected)
		_ = is[func(string) (singer.Catalog, error)](singer.LoadCatalog)
		_ = singer.Note{Breadcrumb: a[[]string](), Metadata: a[map[string]any]()}
		_ = is[func(io.Reader) (singer.Catalog, error)](singer.ReadCatalog)
		_ = is[func(io.Reader) io.Reader](singer.Text)
	)
}

// tapdeck/storage
var _ = func() {
	var (
		_ = storage.Bookmark{Stream: a[string](), Source: a[string](), State: a[json.RawMessage](), Held: a[sources.Ranges](), UpdatedAt: a[time.Time]()}
		_ = is[func(context.Context, string, storage.Subject, storage.Page, storage.Move) (storage.Page, error)](storage.Browse)
		_ = is[func(string) ([]storage.Relation, error)](storage.Catalog)
		_ = storage.Change{Rows: a[int64](), Swept: a[int64](), Columns: a[[]string](), NewColumns: a[[]string](), KeyIgnored: a[bool]()}
		_ = storage.Column{Name: a[string](), Declared: a[string]()}
		_ map[storage.Column]bool
		_ = is[func(context.Context, string, string) (int64, error)](storage.Count)
		_ = storage.DB{}
		_ = is[func(string, string) error](new(storage.DB).Bind)
		_ = is[func() error](new(storage.DB).Close)
		_ = is[func() error](new(storage.DB).Commit)
		_ = is[func(storage.Table) (storage.Change, error)](new(storage.DB).Define)
		_ = is[func(context.Context, string) error](new(storage.DB).Index)
		_ = is[func() (storage.Saved, error)](new(storage.DB).Load)
		_ = is[func(storage.Journal) error](new(storage.DB).Record)
		_ = is[func(string, string, json.RawMessage) error](new(storage.DB).Remember)
		_ = is[func() error](new(storage.DB).Rollback)
		_ = is[func(storage.Bookmark) error](new(storage.DB).Save)
		_ = is[func() int64](new(storage.DB).Size)
		_ = is[func(string, sources.Scope, time.Time) (storage.Change, error)](new(storage.DB).Sweep)
		_ = is[func(string, *sources.Batch) (storage.Change, error)](new(storage.DB).Write)
		_ = is[func(storage.Rows, func(row []storage.Value) error) error](storage.EachRow)
		_ = is[*error](&storage.ErrUnavailable)
		_ = storage.Frequency{Value: a[storage.Value](), Rows: a[int64]()}
		_ = is[func(string) (storage.Saved, error)](storage.Inspect)
		_ = is[func(int64) storage.Value](storage.IntegerValue)
		_ = storage.Journal{Run: a[storage.Run](), Requests: a[[]sources.Request](), Logs: a[[]logs.Entry]()}
		_ = is[func([]storage.Value) []storage.Value](storage.Keep)
		_ = is[func([]storage.Value) int](storage.KeptBytes)
		_ = storage.Kind(a[uint8]())
		_ = storage.Move(a[int]())
		_ = is[func(string) (*storage.DB, error)](storage.Open)
		_ = is[func(string) (*storage.Reader, error)](storage.OpenReader)
		_ = storage.Page{Columns: a[[]storage.Column](), Rows: a[[][]storage.Value](), First: a[int64](), More: a[bool](), Tables: a[[]string]()}
		_ = storage.Profile{Rows: a[int64](), Nulls: a[int64](), Distinct: a[int64](), Least: a[storage.Value](), Greatest: a[storage.Value](), Top: a[[]storage.Frequency]()}
		_ = is[func(context.Context, string, string, int) (storage.Profile, error)](storage.ProfileColumn)
		_ = storage.QueryError{Message: a[string]()}
		_ map[storage.QueryError]bool
		_ = is[func() string](new(storage.QueryError).Error)
		_ = is[func(string) string](storage.Quote)
		_ = is[func(context.Context, string, string, func(*storage.Result) error) error](storage.Read)
		_ = storage.Reader{}
		_ = is[func() error](new(storage.Reader).Close)
		_ = is[func(context.Context, string) (*storage.Result, error)](new(storage.Reader).Query)
		_ = is[func(float64) storage.Value](storage.RealValue)
		_ = storage.Relation{Name: a[string](), IsView: a[bool](), HasRowids: a[bool](), Columns: a[[]storage.Column]()}
		_ = storage.Result{SQL: a[string](), Tables: a[[]string]()}
		_ = is[func()](new(storage.Result).Close)
		_ = is[func() []storage.Column](new(storage.Result).Columns)
		_ = is[func() ([]storage.Value, error)](new(storage.Result).Next)
		_ = is[storage.Rows](is[interface {
			Columns() []storage.Column
			Next() ([]storage.Value, error)
		}](a[storage.Rows]()))
		_ = storage.Run{Command: a[string](), Started: a[time.Time](), Ended: a[time.Time](), Result: a[string](), Error: a[string](), Rows: a[int64]()}
		_ map[storage.Run]bool
		_ = storage.Saved{Bookmarks: a[map[string]storage.Bookmark](), Rows: a[map[string]int64](), Memory: a[map[string]map[string]json.RawMessage]()}
		_ = storage.Subject{SQL: a[string](), Table: a[string](), Rows: a[int64]()}
		_ map[storage.Subject]bool
		_ = storage.Table{Source: a[string](), Stream: a[sources.Stream](), Columns: a[[]sources.Column](), Views: a[[]sources.View](), Deletes: a[*sources.Stream]()}
		_ = is[func() string](a[storage.Table]().Name)
		_ = storage.Value{Kind: a[storage.Kind](), Bytes: a[[]byte]()}
		_ = is[func([]byte) []byte](a[storage.Value]().Append)
		_ = is[func() float64](a[storage.Value]().Float)
		_ = is[func() int64](a[storage.Value]().Int)
		_ = is[func() bool](a[storage.Value]().IsNumber)
		_ = is[func() string](a[storage.Value]().String)
		_ = is[func() (time.Time, bool)](a[storage.Value]().Time)
	)
}

// tapdeck/sync
var _ = func() {
	var (
		_ = is[func(context.Context, sources.Source, []string, sources.Watcher, func(sync.Described) bool) []sync.Described](sync.Describe)
		_ = sync.Described{Stream: a[sources.Stream](), Selected: a[bool](), Err: a[error]()}
		_ = sync.Engine{}
		_ = is[func(string)](new(sync.Engine).Pause)
		_ = is[func(string, sources.Range)](new(sync.Engine).Refetch)
		_ = is[func(string)](new(sync.Engine).RestartBackfill)
		_ = is[func(string)](new(sync.Engine).Resume)
		_ = is[func(string)](new(sync.Engine).Retry)
		_ = is[func(context.Context) error](new(sync.Engine).Run)
		_ = is[func(string, int, int)](new(sync.Engine).SetPace)
		_ = is[func() sync.Snapshot](new(sync.Engine).Snapshot)
		_ = is[func(string, bool)](new(sync.Engine).Survey)
		_ = is[func(string, bool)](new(sync.Engine).Switch)
		_ = is[func(string)](new(sync.Engine).SyncNow)
		_ = sync.Failure{What: a[string](), Next: a[string](), At: a[time.Time]()}
		_ map[sync.Failure]bool
		_ = sync.FlightStatus{Lane: a[sources.Lane](), Window: a[sources.Range](), Phase: a[string](), Progress: a[float64](), Rows: a[int64](), Wait: a[sources.Wait]()}
		_ map[sync.FlightStatus]bool
		_ = sync.Forecast{Windows: a[int](), Exports: a[int](), Bytes: a[int64](), QuotaDays: a[int](), Unknown: a[bool]()}
		_ map[sync.Forecast]bool
		_ = sync.Incomplete{Failed: a[[]sync.StreamStatus](), Parked: a[[]sync.StreamStatus]()}
		_ = is[func() string](new(sync.Incomplete).Error)
		_ = is[func(sources.Wait, sources.Wait) bool](sync.MoreTelling)
		_ = is[func(sync.Sink, []sync.Source, sync.Options) (*sync.Engine, error)](sync.New)
		_ = sync.Options{Clock: a[clock.Clock](), Log: a[*slog.Logger](), SpoolDir: a[string](), Command: a[string](), Observe: a[func(sources.Request)](), Continuous: a[bool](), WaitForBudget: a[bool](), RestartBackfill: a[bool](), InOrder: a[bool]()}
		_ = is[sync.Sink](is[interface {
			Commit() error
			Define(storage.Table) (storage.Change, error)
			Index(context.Context, string) error
			Load() (storage.Saved, error)
			Record(storage.Journal) error
			Remember(string, string, json.RawMessage) error
			Rollback() error
			Save(storage.Bookmark) error
			Sweep(string, sources.Scope, time.Time) (storage.Change, error)
			Write(string, *sources.Batch) (storage.Change, error)
		}](a[sync.Sink]()))
		_ = sync.Snapshot{Now: a[time.Time](), Streams: a[[]sync.StreamStatus](), Sources: a[[]sync.SourceStatus]()}
		_ = sync.Source{Name: a[string](), Settings: a[sources.Settings](), Open: a[sources.Opener]()}
		_ = sync.SourceStatus{Name: a[string](), Pace: a[sources.Pace](), Usage: a[sources.Usage](), Time: a[map[sources.Cause]time.Duration](), Forecast: a[sync.Forecast]()}
		_ = sync.State(a[string]())
		_ = is[func(storage.Saved, time.Time) (sync.Snapshot, error)](sync.Stored)
		_ = sync.StreamStatus{Name: a[string](), Source: a[string](), Doc: a[string](), Kind: a[sources.Kind](), State: a[sync.State](), Shared: a[bool](), Rows: a[int64](), Loaded: a[int64](), RowsPerSecond: a[float64](), ETA: a[time.Time](), Progress: a[float64](), Columns: a[[]string](), Timeline: a[sync.Timeline](), Flights: a[[]sync.FlightStatus](), Wait: a[sources.Wait](), Failure: a[*sync.Failure](), Note: a[string](), LastPass: a[time.Time](), NextPass: a[time.Time]()}
		_ = sync.Timeline{Wanted: a[sources.Range](), Cutoff: a[time.Time](), Held: a[sources.Ranges](), Provisional: a[sources.Ranges](), Expired: a[sources.Ranges](), Gaps: a[sources.Ranges](), Again: a[sources.Ranges]()}
	)
}

// tapdeck/ui
var _ = func() {
	var (
		_ = is[ui.Engine](is[interface {
			Pause(string)
			Refetch(string, sources.Range)
			RestartBackfill(string)
			Resume(string)
			Retry(string)
			SetPace(string, int, int)
			Snapshot() sync.Snapshot
			Survey(string, bool)
			Switch(string, bool)
			SyncNow(string)
		}](a[ui.Engine]()))
		_ = ui.Model{}
		_ = is[func() tea.Cmd](new(ui.Model).Init)
		_ = is[func(tea.Msg) (tea.Model, tea.Cmd)](new(ui.Model).Update)
		_ = is[func() string](new(ui.Model).View)
		_ = is[func(context.Context, ui.Options) *ui.Model](ui.New)
		_ = ui.Options{Engine: a[ui.Engine](), Logs: a[*ring.Ring[logs.Entry]](), Requests: a[*ring.Ring[sources.Request]](), Database: a[string](), Size: a[func() int64](), Recipes: a[[]recipes.Recipe](), History: a[string]()}
		_ = is[func(context.Context, ui.Options) error](ui.Run)
	)
}

func TestReleasedConstantsKeepTheirValues(t *testing.T) {
	for name, same := range map[string]bool{
		"sources.Any":               sources.Any == sources.Type("any"),
		"sources.Backfill":          sources.Backfill == sources.Lane("backfill"),
		"sources.Backoff":           sources.Backoff == sources.Cause("backoff"),
		"sources.BoolValue":         sources.BoolValue == sources.ValueKind(2),
		"sources.Boolean":           sources.Boolean == sources.Type("boolean"),
		"sources.Budget":            sources.Budget == sources.Cause("budget"),
		"sources.Cursor":            sources.Cursor == sources.Kind("cursor"),
		"sources.Date":              sources.Date == sources.Type("date"),
		"sources.DerivedKey":        sources.DerivedKey == "_key",
		"sources.FloatValue":        sources.FloatValue == sources.ValueKind(1),
		"sources.Incremental":       sources.Incremental == sources.Lane("incremental"),
		"sources.IntValue":          sources.IntValue == sources.ValueKind(0),
		"sources.Integer":           sources.Integer == sources.Type("integer"),
		"sources.JSON":              sources.JSON == sources.Type("json"),
		"sources.JSONValue":         sources.JSONValue == sources.ValueKind(4),
		"sources.MaxCalls":          sources.MaxCalls == 1000000,
		"sources.MaxConcurrency":    sources.MaxConcurrency == 64,
		"sources.MaxDepth":          sources.MaxDepth == 200,
		"sources.MaxFieldNameBytes": sources.MaxFieldNameBytes == 1024,
		"sources.MaxFields":         sources.MaxFields == 20000,
		"sources.MaxRowBytes":       sources.MaxRowBytes == 16777216,
		"sources.MicrosLayout":      sources.MicrosLayout == "2006-01-02T15:04:05.000000Z",
		"sources.MillisLayout":      sources.MillisLayout == "2006-01-02T15:04:05.000Z",
		"sources.Number":            sources.Number == sources.Type("number"),
		"sources.Pacing":            sources.Pacing == sources.Cause("pacing"),
		"sources.Redacted":          sources.Redacted == "REDACTED",
		"sources.SecondsLayout":     sources.SecondsLayout == "2006-01-02T15:04:05Z",
		"sources.Snapshot":          sources.Snapshot == sources.Kind("snapshot"),
		"sources.Text":              sources.Text == sources.Type("text"),
		"sources.TextValue":         sources.TextValue == sources.ValueKind(3),
		"sources.Time":              sources.Time == sources.Type("time"),
		"sources.TimeMicros":        sources.TimeMicros == sources.Type("time_us"),
		"sources.TimeMillis":        sources.TimeMillis == sources.Type("time_ms"),
		"sources.Vendor":            sources.Vendor == sources.Cause("vendor"),
		"sources.Windowed":          sources.Windowed == sources.Kind("windowed"),
		"gate.MaxReplyBytes":        gate.MaxReplyBytes == 33554432,
		"marketosim.APIError":       marketosim.APIError == marketosim.FaultKind("api-error"),
		"marketosim.Always":         marketosim.Always == -1,
		"marketosim.BrokenJSON":     marketosim.BrokenJSON == marketosim.FaultKind("broken-json"),
		"marketosim.ClientID":       marketosim.ClientID == "7c1e-simulated-client-id",
		"marketosim.ClientSecret":   marketosim.ClientSecret == "Zq9/simulated+client&secret",
		"marketosim.Corrupt":        marketosim.Corrupt == marketosim.FaultKind("corrupt"),
		"marketosim.Cut":            marketosim.Cut == marketosim.FaultKind("cut"),
		"marketosim.FileGone":       marketosim.FileGone == marketosim.FaultKind("file-gone"),
		"marketosim.IgnoreRange":    marketosim.IgnoreRange == marketosim.FaultKind("ignore-range"),
		"marketosim.JobCancelled":   marketosim.JobCancelled == marketosim.FaultKind("job-cancelled"),
		"marketosim.JobFails":       marketosim.JobFails == marketosim.FaultKind("job-fails"),
		"marketosim.LostReply":      marketosim.LostReply == marketosim.FaultKind("lost-reply"),
		"marketosim.NeighbourUser":  marketosim.NeighbourUser == "crm-sync@example.com",
		"marketosim.NoToken":        marketosim.NoToken == marketosim.FaultKind("no-token"),
		"marketosim.Reset":          marketosim.Reset == marketosim.FaultKind("reset"),
		"marketosim.ServerError":    marketosim.ServerError == marketosim.FaultKind("server-error"),
		"marketosim.Silence":        marketosim.Silence == marketosim.FaultKind("silence"),
		"marketosim.SpentToken":     marketosim.SpentToken == marketosim.FaultKind("spent-token"),
		"marketosim.Stall":          marketosim.Stall == marketosim.FaultKind("stall"),
		"marketosim.User":           marketosim.User == "tapdeck@example.com",
		"pendosim.AccountSchema":    pendosim.AccountSchema == "accountSchema",
		"pendosim.Accounts":         pendosim.Accounts == "accounts",
		"pendosim.Always":           pendosim.Always == -1,
		"pendosim.BadRequest":       pendosim.BadRequest == pendosim.FaultKind("bad-request"),
		"pendosim.CutOff":           pendosim.CutOff == pendosim.FaultKind("cut-off"),
		"pendosim.DefaultApp":       pendosim.DefaultApp == -323232,
		"pendosim.DefaultMaxSpan":   pendosim.DefaultMaxSpan == time.Duration(2592000000000000),
		"pendosim.EmptyAbsent":      pendosim.EmptyAbsent == pendosim.EmptyResults(1),
		"pendosim.EmptyArray":       pendosim.EmptyArray == pendosim.EmptyResults(2),
		"pendosim.EmptyNull":        pendosim.EmptyNull == pendosim.EmptyResults(0),
		"pendosim.Events":           pendosim.Events == "events",
		"pendosim.FeatureEvents":    pendosim.FeatureEvents == "featureEvents",
		"pendosim.Features":         pendosim.Features == "features",
		"pendosim.Forbidden":        pendosim.Forbidden == pendosim.FaultKind("forbidden"),
		"pendosim.GatewayTimeout":   pendosim.GatewayTimeout == pendosim.FaultKind("gateway-timeout"),
		"pendosim.GuideEvents":      pendosim.GuideEvents == "guideEvents",
		"pendosim.Guides":           pendosim.Guides == "guides",
		"pendosim.History":          pendosim.History == "history",
		"pendosim.IntegrationKey":   pendosim.IntegrationKey == "5f0c1d2e-simulated-integration-key",
		"pendosim.MissingFalse":     pendosim.MissingFalse == pendosim.MissingComparison(0),
		"pendosim.MissingRandom":    pendosim.MissingRandom == pendosim.MissingComparison(2),
		"pendosim.MissingTrue":      pendosim.MissingTrue == pendosim.MissingComparison(1),
		"pendosim.NotFound":         pendosim.NotFound == pendosim.FaultKind("not-found"),
		"pendosim.PageEvents":       pendosim.PageEvents == "pageEvents",
		"pendosim.Pages":            pendosim.Pages == "pages",
		"pendosim.PollEvents":       pendosim.PollEvents == "pollEvents",
		"pendosim.Reports":          pendosim.Reports == "reports",
		"pendosim.RequestTimeout":   pendosim.RequestTimeout == pendosim.FaultKind("request-timeout"),
		"pendosim.Reset":            pendosim.Reset == pendosim.FaultKind("reset"),
		"pendosim.ResetInBody":      pendosim.ResetInBody == pendosim.FaultKind("reset-in-body"),
		"pendosim.SecondApp":        pendosim.SecondApp == 77,
		"pendosim.Segments":         pendosim.Segments == "segments",
		"pendosim.ServerError":      pendosim.ServerError == pendosim.FaultKind("server-error"),
		"pendosim.Silence":          pendosim.Silence == pendosim.FaultKind("silence"),
		"pendosim.SilenceInBody":    pendosim.SilenceInBody == pendosim.FaultKind("silence-in-body"),
		"pendosim.Throttled":        pendosim.Throttled == pendosim.FaultKind("throttled"),
		"pendosim.TrackEvents":      pendosim.TrackEvents == "trackEvents",
		"pendosim.TrackTypes":       pendosim.TrackTypes == "trackTypes",
		"pendosim.Unauthorized":     pendosim.Unauthorized == pendosim.FaultKind("unauthorized"),
		"pendosim.VisitorSchema":    pendosim.VisitorSchema == "visitorSchema",
		"pendosim.Visitors":         pendosim.Visitors == "visitors",
		"singer.MaxCatalogBytes":    singer.MaxCatalogBytes == 67108864,
		"singer.TypeKeyword":        singer.TypeKeyword == "x-tapdeck-type",
		"storage.Back":              storage.Back == storage.Move(2),
		"storage.Blob":              storage.Blob == storage.Kind(4),
		"storage.Forward":           storage.Forward == storage.Move(1),
		"storage.Integer":           storage.Integer == storage.Kind(1),
		"storage.MaxColumns":        storage.MaxColumns == 1500,
		"storage.Null":              storage.Null == storage.Kind(0),
		"storage.Real":              storage.Real == storage.Kind(2),
		"storage.Text":              storage.Text == storage.Kind(3),
		"storage.ToEnd":             storage.ToEnd == storage.Move(3),
		"storage.ToStart":           storage.ToStart == storage.Move(0),
		"sync.Backfilling":          sync.Backfilling == sync.State("backfill"),
		"sync.Done":                 sync.Done == sync.State("done"),
		"sync.Failed":               sync.Failed == sync.State("failed"),
		"sync.Off":                  sync.Off == sync.State("off"),
		"sync.Paused":               sync.Paused == sync.State("paused"),
		"sync.Starting":             sync.Starting == sync.State("starting"),
		"sync.Stopped":              sync.Stopped == sync.State("partial"),
		"sync.Syncing":              sync.Syncing == sync.State("syncing"),
		"sync.Waiting":              sync.Waiting == sync.State("waiting"),
		"sync.Working":              sync.Working == sources.Cause("working"),
	} {
		if !same {
			t.Errorf("%s has changed", name)
		}
	}
}
