package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

const (
	activityFeedKey = "activity_feed"
	// typesPerFeed is Marketo's ceiling.
	typesPerFeed = 10
	// callsPerFeed are about those beyond its full pages: the token, empty pages, and the page past the window's end.
	callsPerFeed = 4
	// feedWindowBytes makes those few beside a window's pages.
	feedWindowBytes = 10 * megabyte
	// resultField is in exports alone.
	resultField = "actionResult"
)

type activitiesPosition struct {
	bulk.Position
	Feed *feedPosition `json:"feed,omitempty"`
}

// feedPosition is how far the feed of one window has been read.
type feedPosition struct {
	// Types are those not yet done. Token is the next page of the first ten.
	Types []int64 `json:"types"`
	Token string  `json:"token,omitempty"`
	Rows  int64   `json:"rows"`
	// Bytes is about what the rows would have taken in an export, which sizes later windows.
	Bytes int64 `json:"bytes"`
	// Outlived means that a short-lived row was found past its time.
	Outlived bool `json:"outlived,omitempty"`
}

func (a *activities) fallback(types int) sources.Fallback {
	return sources.Fallback{
		Key: activityFeedKey, On: a.activityFeed, Through: "the REST feed", Lacks: names.SnakeCase(resultField),
		WindowBytes: feedWindowBytes, RowsPerCall: api.TokenPageSize, CallsPerWindow: callsPerFeed * ((types + typesPerFeed - 1) / typesPerFeed),
	}
}

// fetchWindow exports a window, or reads it from the feed. What was begun one way is finished that way if it can be.
func (a *activities) fetchWindow(ctx context.Context, task sources.Task, scan *activityScan) (sources.Outcome, int64, error) {
	at, err := sources.Resume(task.Position, activitiesPosition{})
	switch {
	case err != nil:
		return sources.Outcome{}, 0, err
	case at.Feed != nil && !task.Plan.Metered.Fallback.On:
		return sources.Outcome{}, 0, sources.ErrPlanOutdated // The window may be too long for the export budget.
	case at.Feed == nil && (at.ExportID != "" || !task.Metered.Fallback):
		outcome, rows, err := a.export(ctx, task, scan)
		if !task.Metered.Fallback || !api.ExportQuotaSpent(err) {
			return outcome, rows, err
		}
		if err := api.WarnIfFailed(task.Watcher, a.exports.Abandon(bulk.Activities)(ctx, task.Watcher, task.Position), "that export is left to expire"); err != nil {
			return outcome, 0, err
		}
	}
	r := &feedRead{client: a.client, merges: a.merges, quiet: a.quiet.Load(), columns: a.columns, task: task, scan: scan, rows: row.NewRows(task.Output), at: feedPosition{Types: typeIDs(task.Parts)}}
	if at.Feed != nil {
		r.at = *at.Feed
	} else if task.Parts == nil {
		r.at.Types = *a.allTypes.Load()
	}
	err = r.run(ctx)
	return sources.Outcome{MeteredBytes: r.at.Bytes}, r.at.Rows, err
}

// feedRead reads one window from the feed, and spells each activity as an export would.
type feedRead struct {
	client  *api.Client
	merges  mergeTracker
	quiet   *quietFeeds
	columns []row.Column

	task sources.Task
	at   feedPosition
	scan *activityScan
	rows *row.Rows
	end  feedEnd
}

func (r *feedRead) run(ctx context.Context) error {
	// So that a result which an export has stored is kept.
	r.rows.Partial = true
	if r.at.Outlived {
		r.scan.shortLived = nil
	}
	r.task.Watcher.Phase("feed")
	for len(r.at.Types) > 0 {
		types, resumed := r.at.Types[:min(len(r.at.Types), typesPerFeed)], r.at.Token != ""
		err := r.readTypes(ctx, types)
		if resumed && api.HasCode(err, api.BadRequestCodes...) {
			r.at.Token = ""
			err = r.readTypes(ctx, types)
		}
		if err != nil && !errors.Is(err, api.ErrEnough) {
			return err
		}
		r.at.Types, r.at.Token = r.at.Types[len(types):], ""
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *feedRead) readTypes(ctx context.Context, types []int64) (err error) {
	r.end = feedEnd{}
	feed := api.Request{Path: api.ActivityFeedPath, Query: url.Values{"activityTypeIds": {strings.Join(paging.Texts(types), ",")}}}
	if quiet := r.quiet.of(types); quiet != nil && r.at.Token == "" {
		objects, served, err := quiet.window(ctx, r.client, r.task, feed)
		if err != nil {
			return err
		} else if served {
			return r.load(ctx, objects)
		}
	}
	if feed, err = api.OpenFeed(ctx, r.client, r.task.Watcher, feed, r.task.Window.From, r.at.Token); err != nil {
		return err
	}
	feed.Paged = func(next string) error {
		if next == "" {
			return nil
		}
		r.at.Token = next
		return r.save(ctx)
	}
	empty := 0
	return api.EachTokenPage(ctx, r.client, r.task.Watcher, feed, func(page []json.RawMessage) error {
		empty++
		if len(page) > 0 {
			empty = 0
		} else if empty == quietPages {
			r.quiet.note(types)
		}
		return r.load(ctx, page)
	})
}

// save records the merges first, since a resumed read would not meet them again.
func (r *feedRead) save(ctx context.Context) error {
	if err := r.rows.Flush(ctx); err != nil {
		return err
	}
	if err := r.merges.record(ctx, r.task, r.scan.merges); err != nil {
		return err
	}
	r.scan.merges, r.at.Outlived = nil, r.scan.shortLived == nil
	return row.Checkpoint(ctx, r.task.Output, activitiesPosition{Feed: &r.at})
}

// load stores a page's rows of the window, and earlier ones too: Marketo stored those late, so their own window may not have reached them.
func (r *feedRead) load(ctx context.Context, page []json.RawMessage) error {
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c row.Column) bool {
		return c.Name == resultField && !slices.ContainsFunc(page, func(object json.RawMessage) bool { return len(jsonrow.Member(object, resultField)) > 0 })
	})
	header, cells := make([]bulk.Cell, len(columns)), make([]bulk.Cell, len(columns))
	for i, c := range columns {
		header[i].Text = []byte(c.Name)
	}
	places, err := bulk.Layout{Columns: columns}.Header(r.rows, header)
	if err != nil {
		return err
	}
	see, date, later := r.scan.start(header), bulk.CellNamed(header, "activityDate"), 0
	for _, object := range page {
		if err := spellAsExported(object, columns, cells); err != nil {
			return &problem.Problem{What: "Marketo's feed has an activity that cannot be read", Next: "retry, or set activity_feed to false and wait for the export budget", Err: err}
		}
		switch at, known := row.ParseTime(cells[date].Text); {
		case known && !at.Before(r.task.Window.To):
			later++
			continue
		case !known || !at.Before(r.task.Window.From):
			r.at.Rows, r.at.Bytes = r.at.Rows+1, r.at.Bytes+int64(exportedSize(object))
		case at.Before(r.task.Windowed.Start):
			continue
		}
		see(cells)
		for i, cell := range cells {
			if !cell.Null() {
				r.rows.Parse(places[i], cell.Text)
			}
		}
		if err := r.rows.EndRow(ctx); err != nil {
			return err
		}
	}
	if r.end.passed(len(page), later) {
		return api.ErrEnough
	}
	return nil
}

// spellAsExported sets the cells that an export has for an activity of the feed.
func spellAsExported(object []byte, columns []row.Column, cells []bulk.Cell) (err error) {
	for i, c := range columns {
		value := jsonrow.Member(object, c.Name)
		if c.Name == "marketoGUID" && isEmpty(value) {
			value = jsonrow.Member(object, "id")
		}
		switch {
		case c.Name == "attributes" && value.Type() == jx.Array:
			value, err = attributesObject(value)
		case value.Type() == jx.String:
			value, err = jx.DecodeBytes(value).StrAppend(nil)
			value = bytes.ReplaceAll(value, []byte{0}, nil)
		}
		if err != nil {
			return err
		}
		cells[i].Text = value
	}
	return nil
}

// attributesObject turns names and values into one object, in their order, and without the empty ones.
func attributesObject(list []byte) ([]byte, error) {
	var attributes []struct{ Name, Value json.RawMessage }
	if err := json.Unmarshal(list, &attributes); err != nil {
		return nil, err
	}
	var members [][]byte
	for _, a := range attributes {
		if !isEmpty(a.Value) {
			members = append(members, slices.Concat(a.Name, []byte(":"), a.Value))
		}
	}
	var object bytes.Buffer
	err := json.Compact(&object, slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")))
	return jsonEscape.ReplaceAllFunc(object.Bytes(), unescaped), err
}

var jsonEscape = regexp.MustCompile(`(?i)\\(?:ud[89ab]..\\ud[c-f]..|u....|.)`)

// unescaped spells out what JSON need not escape, as an export in UTF-8 does.
func unescaped(escape []byte) []byte {
	var text string
	_ = json.Unmarshal(slices.Concat([]byte(`"`), escape, []byte(`"`)), &text)
	switch {
	case text == `"` || text == `\`:
		return []byte(`\` + text)
	case text < " " || (text == "\ufffd" && !bytes.EqualFold(escape, []byte(`\ufffd`))): // A control, or half of a pair.
		return escape
	default:
		return []byte(text)
	}
}

func isEmpty(value []byte) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == `""`
}

// estimateReads counts no export for a window that the feed will finish.
func (a *activities) estimateReads(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	saved := len(q.Positions)
	q.Positions = slices.DeleteFunc(slices.Clone(q.Positions), func(position json.RawMessage) bool {
		return q.Plan.Metered.Fallback.On && len(jsonrow.Member(position, "feed")) > 0
	})
	estimate, err := a.exports.EstimateWindows(bulk.Activities)(ctx, q)
	if feeds := saved - len(q.Positions); feeds > 0 {
		estimate.Once, estimate.AtLeast = estimate.Once.Plus(feeds, sources.Cost{Calls: q.Plan.Metered.Fallback.CallsPerWindow}), true
	}
	return estimate, err
}
