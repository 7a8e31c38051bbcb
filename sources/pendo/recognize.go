package pendo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const (
	// mostPeopleCompared bounds the length of a filter.
	mostPeopleCompared = 100
	// tellingLoss is how many resources must be gone from apps that have others, with none left, to need no more proof.
	tellingLoss = 5
)

// contentHost finds a subscription's id in the address of a guide's content, under contentUrl, domUrl and the like, in any region.
var contentHost = regexp.MustCompile(`"(?:content|dom)\w*Url\w*"\s*:\s*"[^"]*?(?:pendo-(?:\w+-)*static-(\d+)(?:\.storage\.googleapis\.com|\\?/)|content-(\d+)\.static\.(?:\w+\.)?pendo\.io)`)

// builtIn are the ids that every subscription has.
var builtIn = []string{"", "everyone", "allevents"}

// recognition compares a file with the subscription that the key leads to. Pendo has no call that names it.
type recognition struct {
	*client
	watcher sources.Watcher
	sample  func(stream string, fields ...string) ([][]string, error)

	// same and different are final. doubt is a difference that a later match would outweigh.
	same      bool
	different string
	doubt     string
	// gone counts the stored resources that are missing from an app which has others.
	gone int
}

func (c *client) recognize(ctx context.Context, w sources.Watcher, file sources.FileRows) (string, error) {
	if err := c.checkKey(ctx, w); err != nil {
		return "", err
	}
	r := &recognition{client: c, watcher: w, sample: file.Sample}
	var failure error
	for _, compare := range r.comparisons() {
		err := compare(ctx)
		switch {
		case r.same || r.different != "":
			return r.different, nil
		case declined(err) || tooMuch(err):
			w.Log().Warn("could not compare a part of the file with the subscription", "error", problem.WhatOf(err))
		case err != nil:
			failure = cmp.Or(failure, err)
		}
	}
	if failure == nil && r.doubt == "" {
		return "", sources.ErrNothingToCompare
	}
	return r.doubt, failure
}

// comparisons are in order of weight. Guides lead, as only they can hold the subscription's id.
func (r *recognition) comparisons() (all []func(context.Context) error) {
	resource := func(name, field string, tables ...string) func(context.Context) error {
		return func(ctx context.Context) error { return r.compareResources(ctx, listNamed(name), field, tables) }
	}
	all = append(all,
		resource("guides", "guideId", "guide_events", "poll_events", "visitor_history"),
		resource("pages", "pageId", "page_events", "visitor_history"),
		resource("features", "featureId", "feature_events", "visitor_history"),
		resource("track_types", "trackTypeId", "track_events"),
		resource("segments", ""), resource("reports", ""),
		func(context.Context) error {
			if r.gone >= tellingLoss {
				r.different = r.doubt
			}
			return nil
		},
		func(ctx context.Context) error { return r.comparePeople(ctx, "visitor") },
		func(ctx context.Context) error { return r.comparePeople(ctx, "account") },
	)
	for _, d := range declarations {
		if e, isEvents := d.(events); isEvents {
			all = append(all, func(ctx context.Context) error { return r.compareEvents(ctx, e) })
		}
	}
	return all
}

// storedResources maps the ids in a list's table, and those that other tables refer to, to their app if it is known.
func (r *recognition) storedResources(l list, field string, tables []string) (map[string]string, error) {
	apps := map[string]string{}
	for _, table := range append([]string{l.name}, tables...) {
		id := field
		if table == l.name {
			id = "id"
		}
		for _, fields := range [][]string{{id}, {id, appField}} {
			rows, err := r.sample(table, fields...)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				apps[row[0]] = cmp.Or(strings.Join(row[1:], ""), apps[row[0]])
			}
		}
	}
	maps.DeleteFunc(apps, func(id, _ string) bool { return slices.Contains(builtIn, strings.ToLower(id)) })
	return apps, nil
}

func (r *recognition) compareResources(ctx context.Context, l list, field string, tables []string) error {
	stored, err := r.storedResources(l, field, tables)
	if err != nil || len(stored) == 0 {
		return err
	}
	steps, err := r.sample(l.name, "steps")
	if err != nil {
		return err
	}
	births, err := r.sample(l.name, "id", "createdAt")
	if err != nil {
		return err
	}
	created := map[string]time.Time{}
	for _, record := range births {
		if at, dated := row.ParseTime([]byte(record[1])); dated {
			created[record[0]] = at
		}
	}
	ours, theirs, apps, shared := map[string]bool{}, map[string]bool{}, map[string]bool{}, false
	for _, row := range steps {
		noteSubscriptions(ours, []byte(row[0]))
	}
	for asked := 0; err == nil && len(apps) == 0 && asked < 2; asked++ {
		err = l.each(ctx, r.client, r.watcher, nil, func(object []byte) error {
			id, _ := jsonrow.Text(object, "id")
			_, known := stored[id]
			if at, dated := jsonrow.Int(object, "createdAt"); dated && !created[id].IsZero() {
				known = known && at == created[id].UnixMilli()
			}
			shared, apps[string(jsonrow.Member(object, appField))] = shared || known, true
			noteSubscriptions(theirs, jsonrow.Member(object, "steps"))
			return nil
		})
	}
	switch was, is := slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(theirs)); {
	case err != nil || len(apps) == 0:
	case slices.ContainsFunc(was, func(id string) bool { return theirs[id] }):
		r.same = true
	case len(was) > 0 && len(is) > 0:
		r.different = fmt.Sprintf("the key is for Pendo subscription %s, and the file's guides are from %s", is[0], was[0])
	case shared:
		r.same = true
	default:
		r.doubt = cmp.Or(r.doubt, fmt.Sprintf("the key's subscription has other %s than the %d that the file names", strings.ReplaceAll(l.name, "_", " "), len(stored)))
		for _, app := range stored {
			if app != "" && apps[app] {
				r.gone++
			}
		}
	}
	return err
}

func noteSubscriptions(ids map[string]bool, steps []byte) {
	for _, match := range contentHost.FindAllSubmatch(steps, -1) {
		ids[string(match[1])+string(match[2])] = true
	}
}

// comparePeople goes by first visits, since an id such as "1" is in many subscriptions.
func (r *recognition) comparePeople(ctx context.Context, kind string) error {
	field := kind + "Id"
	rows, err := r.sample(kind+"s", field, "metadata.auto.firstvisit")
	if err != nil || len(rows) == 0 {
		return err
	}
	firstVisits := map[string]time.Time{}
	var tests []string
	for i := 0; i < len(rows); i += 1 + (len(rows)-1)/mostPeopleCompared {
		firstVisits[rows[i][0]], _ = row.ParseTime([]byte(rows[i][1]))
		tests = append(tests, field+" == "+quoted(rows[i][0]))
	}
	var matches, others int
	q := query{source: kind + "s", params: inApps(nil, false), filter: strings.Join(tests, " || "), doubtEmpty: true}
	got, err := r.aggregate(ctx, r.watcher, q, receiver{begin: func() { matches, others = 0, 0 }, row: func(object []byte) error {
		id, _ := jsonrow.Text(object, field)
		first, dated := jsonrow.Int(metadataGroup(object, "auto"), "firstvisit")
		if was, known := firstVisits[id]; known && dated && was.UnixMilli() == first {
			matches++
		} else if known && dated {
			others++
		}
		return nil
	}})
	if err == nil && got.rows == 0 {
		q.filter, q.limit = "", 1
		got, err = r.aggregate(ctx, r.watcher, q, receiver{row: func([]byte) error { return nil }})
		others = got.rows
	}
	r.same = err == nil && matches > others
	if err == nil && others > 0 {
		r.doubt = cmp.Or(r.doubt, fmt.Sprintf("the key's subscription has other %ss than the file", kind))
	}
	return err
}

// compareEvents looks for a stored key among the events of the latest stored window.
func (r *recognition) compareEvents(ctx context.Context, e events) error {
	sampled, err := r.sample(e.name, row.DerivedKey, e.time)
	keys := map[string]bool{}
	var times []int64
	for _, record := range sampled {
		if at, dated := row.ParseTime([]byte(record[1])); dated {
			keys[record[0]], times = true, append(times, at.UnixMilli())
		}
	}
	if err != nil || len(times) == 0 {
		return err
	}
	to := slices.Max(times) + 1
	rows := &keyedRows{Decoder: jsonrow.NewDecoder(nil, e.layout())}
	match := receiver{row: func(object []byte) error {
		err := rows.Object(object)
		r.same = r.same || keys[string(rows.formatKey())]
		return cmp.Or(err, rows.Flush(ctx)) // It forgets the open row.
	}}
	// If the window is too much, its last instant still holds a stored row.
	for _, from := range slices.Compact([]int64{max(slices.Min(times), to-r.backfillWindow.Milliseconds()), to - 1}) {
		q := e.query(nil, from, to)
		q.doubtEmpty = true
		_, err = r.aggregate(ctx, r.watcher, q, match)
		if !tooMuch(err) {
			break
		}
	}
	if err == nil {
		r.doubt = cmp.Or(r.doubt, fmt.Sprintf("the key's subscription has other %s than the file for the same hours", strings.ReplaceAll(e.name, "_", " ")))
	}
	return err
}
