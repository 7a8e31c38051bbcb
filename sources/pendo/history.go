package pendo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// historyKept is how far back a visitor's history goes.
	historyKept = 180 * day
	// mostVisitorsAtOnce bounds the ids that wait in memory for their calls.
	mostVisitorsAtOnce = 10_000
	// identifiedOnly is the stored name of the selection without anonymous visitors.
	identifiedOnly = "identified"
)

// history declares the stream of visitors' histories. It is read day by day and
// within a day visitor by visitor, so a position is one id however many visitors there are.
type history struct{}

type historyPosition struct {
	// After is the last visitor that is done.
	After string `json:"after"`
}

func (history) stream(c *client) sources.Stream {
	layout := jsonrow.Layout{Columns: keyedSchema("visitor_history"), Time: "ts", Identifies: func(field string) bool {
		return field != "lastTs" && field != "duration" && field != "count" && !isMeasure(field)
	}}
	// Slots of its own: a day takes so many calls that sharing them would shut the other streams out.
	slots := sources.NewSlots(c.Concurrency, "Waiting for another day's histories to finish")
	return sources.Stream{
		Name: "visitor_history", Doc: "One row per step of a visitor's sessions. It costs a call per visitor and day.", Kind: sources.Windowed,
		Columns: layout.Columns, Key: []string{"visitorId", sources.DerivedKey}, TimeColumn: "ts",
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			// One call gives 24 hours.
			windows := sources.Sizing{Shortest: day, Longest: day, Align: time.Hour}
			return sources.Plan{Parts: c.historyParts(), Lag: c.Lag, Windows: windows, Slots: slots}, c.greet(ctx, w)
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			outcome := sources.Outcome{KeptFrom: c.gate.Now().Add(time.Hour - historyKept).Truncate(time.Hour)}
			if !task.Window.To.After(outcome.KeptFrom) {
				return outcome, nil
			}
			r := &historyReader{client: c, task: task, rows: &keyedRows{Decoder: jsonrow.NewDecoder(task.Output, layout)}}
			return outcome, r.read(ctx)
		},
	}
}

// historyParts are the apps, marked if anonymous visitors are left out, so that letting them in reads the range again.
func (c *client) historyParts() []string {
	if c.anonymous {
		return c.apps
	}
	return strings.Split(identifiedOnly+strings.Join(c.apps, ","+identifiedOnly), ",")
}

// historyReader reads one window.
type historyReader struct {
	*client
	task sources.Task
	rows *keyedRows
	// only are the window's own apps, which may be older than the settings.
	only []string
	// found and missing count the calls by their answer.
	found, missing int
}

type visitor struct{ id, literal string }

func (r *historyReader) read(ctx context.Context) error {
	// Whoever was active in the window has been updated since it began.
	pages := byID{source: "visitors", id: "visitorId", changedSince: r.task.Window.From.Add(-r.Lag), limit: min(r.pageLimit, mostVisitorsAtOnce)}
	for _, part := range r.task.Parts {
		app, identified := strings.CutPrefix(part, identifiedOnly)
		if identified {
			pages.params = &sourceParams{Identified: true}
		}
		if app != "" {
			r.only = append(r.only, app)
		}
	}
	at, err := sources.Resume(r.task, historyPosition{})
	for more := true; more && err == nil; more = at.After != "" {
		var visitors []visitor
		if visitors, at.After, err = r.visitors(ctx, pages, at.After); err != nil {
			break
		}
		r.task.Watcher.Phase("history")
		for i := 0; err == nil && i < len(visitors); i++ {
			r.task.Watcher.Progress(int64(i), int64(len(visitors)))
			err = r.readOne(ctx, visitors[i])
		}
	}
	// A few may have been deleted since they were listed, but not all.
	const plausiblyGone = 2
	if err == nil && r.found == 0 && r.missing > plausiblyGone {
		return &sources.Problem{What: fmt.Sprintf("Pendo has no history for any of %d visitors (HTTP 404)", r.missing), Next: "check that endpoint serves /api/v1/visitor, then retry"}
	}
	return err
}

// visitors returns a page of those who may have a history, each once even if the page was sent twice.
func (r *historyReader) visitors(ctx context.Context, pages byID, after string) (visitors []visitor, next string, err error) {
	seen := map[string]bool{"": true}
	next, err = pages.page(ctx, r.client, r.task.Watcher, after, func(object []byte) error {
		v := visitor{literal: literalOf(object, "visitorId")}
		optedOut := string(jsonrow.Member(jsonrow.Member(jsonrow.Member(object, "metadata"), "pendo"), "donotprocess")) == "true"
		if optedOut || seen[v.literal] {
			return nil
		}
		id, _ := jsonrow.Text(object, "visitorId")
		v.id, seen[v.literal] = cmp.Or(id, v.literal), true
		visitors = append(visitors, v)
		return nil
	})
	return visitors, next, err
}

func (r *historyReader) readOne(ctx context.Context, v visitor) error {
	path := fmt.Sprintf("/visitor/%s/history?starttime=%d", url.PathEscape(v.id), r.task.Window.From.UnixMilli())
	err := r.eachListed(ctx, r.task.Watcher, path, func(object []byte) error {
		if ts, _ := jsonrow.Int(object, "ts"); inOtherApp(object, r.only) || (!r.End.IsZero() && ts >= r.End.UnixMilli()) {
			return nil
		}
		if err := errors.Join(r.rows.open(object), r.rows.SetText("visitorId", []byte(v.id))); err != nil {
			return err
		}
		return r.rows.EndRow(ctx)
	})
	if errors.Is(err, errNotFound) {
		r.task.Watcher.Log().Warn("skipped the history of a visitor that Pendo no longer has", "visitor", v.id)
		r.missing++
		return nil
	} else if err != nil {
		return err
	}
	r.found++
	return r.rows.Checkpoint(ctx, historyPosition{After: v.literal})
}
