package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// objectLink leads to an outer object from a middle one, which is linked to leads.
type objectLink struct {
	middle customObject
	// from is the middle object's field, and to the outer one's that holds the same values.
	from, to string
}

func (l objectLink) name() string { return l.middle.Name + "." + l.from }

// linksTo finds the links that either side declares.
func linksTo(outer customObject, middles []customObject) (links []objectLink) {
	add := func(link objectLink) {
		if !slices.ContainsFunc(links, func(l objectLink) bool { return strings.EqualFold(l.name(), link.name()) }) {
			links = append(links, link)
		}
	}
	for _, middle := range middles {
		for _, r := range middle.Relationships {
			if r.leadsTo(outer) {
				add(objectLink{middle, r.Field, r.RelatedTo.Field})
			}
		}
		for _, r := range outer.Relationships {
			if r.leadsTo(middle) {
				add(objectLink{middle, r.RelatedTo.Field, r.Field})
			}
		}
	}
	return links
}

// leadsTo takes any of the names by which Adobe's examples call an object.
func (r relationship) leadsTo(o customObject) bool {
	names := []string{o.Name, strings.TrimSuffix(o.Name, "_c"), cmp.Or(o.DisplayName, o.Name)}
	return !r.toLead() && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, r.RelatedTo.Name) })
}

// linkField gives the API's name of the field that a link names. A link that names none is to the dedupe field.
func (o customObject) linkField(named string, fields []field) (string, error) {
	named = cmp.Or(named, o.dedupeField())
	at := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.Name, named) })
	if at < 0 {
		at = slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.DisplayName, named) })
	}
	if at < 0 || named == "" {
		return "", &problem.Problem{
			What: fmt.Sprintf("Marketo links two custom objects by the field %.80q, which it does not describe for %s", named, o.Name),
			Next: "have that object's draft approved, or remove this stream from streams",
		}
	}
	return fields[at].Name, nil
}

// outerRecords reads the far side of a many-to-many. It can be neither listed nor exported,
// so each read looks it up by all the values that the middle objects hold.
type outerRecords struct {
	client  *api.Client
	exports *bulk.Exporter
	keys    leadKeys
	changes changeFilter

	object   customObject
	declared []objectLink

	// The rest is set by prepare, for one pass.
	links []middleLink
	began int64
}

// middleLink is an objectLink whose fields are as the API spells them.
type middleLink struct {
	objectLink
	columns []row.Column
}

// middlePosition is the export of one link's values. Without an id, its window is empty and lies where the next begins.
type middlePosition struct {
	bulk.Position
	// Link is empty in the position of a read that goes by lead.
	Link   string     `json:"link"`
	Window span.Range `json:"window"`
	// Personal means that the export has the fields that name each record's lead.
	Personal bool `json:"personal,omitempty"`
}

func (o customObject) outerStream(a *account, name string, links []objectLink) sources.Stream {
	s := &outerRecords{client: a.client, exports: a.exports, keys: a.leadKeys, changes: newChangeFilter(a, missingObjectFilterMemory), object: o, declared: links}
	stream := sources.Stream{
		Name: name, Doc: "One row per record of the custom object " + o.Name + " that is linked to " + links[0].middle.Name + ".", Kind: sources.Snapshot,
		Columns: o.keyColumns(), Key: []string{o.key()}, TimeColumn: "updatedAt", Entity: true, Daily: true, People: o.peopleThrough(links),
		Prepare: s.prepare, Read: s.read, Estimate: s.estimate, Abandon: s.abandon,
	}
	for _, link := range links {
		stream.Joins = append(stream.Joins, link.to)
	}
	return a.optional.wrap(stream)
}

func (s *outerRecords) prepare(ctx context.Context, w sources.Watcher) (plan sources.Plan, err error) {
	s.links, s.began = nil, s.keys.shared.made.Load()
	fields, err := s.object.fields(ctx, s.client, w)
	if err != nil {
		return plan, err
	}
	plan.Columns, plan.Metered.Quota = columnsOf(fields, s.object.keyColumns()), s.exports.Budget
	for _, link := range s.declared {
		theirs, err := link.middle.fields(ctx, s.client, w)
		if err != nil {
			return plan, err
		}
		if link.from, err = link.middle.linkField(link.from, theirs); err != nil {
			return plan, err
		}
		if link.to, err = s.object.linkField(link.to, fields); err != nil {
			return plan, err
		}
		if err := s.object.lookup(link.to, s.object.keyColumns()).probe(ctx, s.client, w); err != nil {
			return plan, err
		}
		s.links = append(s.links, middleLink{link, columnsOf(theirs, nil)})
	}
	middle := s.links[0].middle
	return plan, s.changes.retry(ctx, w, middle.export(), middle.key())
}

func (s *outerRecords) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	at, err := sources.Resume(task.Position, middlePosition{})
	if err != nil {
		return sources.Outcome{}, err
	}
	task.Fresh = false // No row comes from an export.
	rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: task.Plan.Columns})
	byLead := s.changes.lacking()
	if !byLead {
		err = s.readByChange(ctx, task, at, rows)
		byLead = api.HasCode(err, api.CodeUnsupportedFilter)
		if byLead {
			err = s.changes.noteRefusal(ctx)
		}
	}
	if byLead && err == nil {
		if at.Link != "" {
			task.Position = nil
		}
		err = s.readByLead(ctx, task, rows)
	}
	if err != nil {
		return sources.Outcome{}, err
	}
	return sources.Outcome{}, s.object.lookup(s.object.key(), task.Plan.Columns).sweep(ctx, s.client, task, rows)
}

// queue stores the outer records that a link's values name.
func (s *outerRecords) queue(task sources.Task, link middleLink, rows *jsonrow.Decoder) *keyQueue {
	return &keyQueue{send: func(ctx context.Context, values []string) error {
		return s.object.lookup(link.to, task.Plan.Columns).store(ctx, s.client, task.Watcher, values, rows)
	}}
}

// unread are the links that a read has yet to finish.
func (s *outerRecords) unread(at middlePosition) []middleLink {
	return s.links[max(slices.IndexFunc(s.links, func(l middleLink) bool { return l.name() == at.Link }), 0):]
}

// start is where the exports of a link begin, or go on.
func (s *outerRecords) start(ctx context.Context, w sources.Watcher, link middleLink, at middlePosition) (_ middlePosition, err error) {
	if at.Link == link.name() {
		return at, nil
	}
	first, known := link.middle.made()
	if !known {
		first, err = s.keys.oldest.firstLeadTime(ctx, w)
	}
	return middlePosition{Link: link.name(), Window: span.Range{From: first, To: first}}, err
}

// readByChange exports each link's field, oldest change first, so a record that changes meanwhile lies ahead.
func (s *outerRecords) readByChange(ctx context.Context, task sources.Task, at middlePosition, rows *jsonrow.Decoder) (err error) {
	for _, link := range s.unread(at) {
		if at, err = s.start(ctx, task.Watcher, link, at); err != nil {
			return err
		}
		queue, first := s.queue(task, link, rows), at.Window.From
		for last := false; !last; {
			now := s.client.Now().Truncate(time.Second)
			task.Watcher.Progress(int64(at.Window.From.Sub(first)), int64(now.Sub(first)))
			if at.ExportID == "" {
				at.Window = span.Range{From: at.Window.From, To: at.Window.From.Add(s.exports.Longest)}.Until(now)
				last = at.Window.Length() < s.exports.Longest
			}
			if at.Window.Empty() {
				break
			}
			if err := s.exportValues(ctx, task, link, at, queue); err != nil {
				return err
			}
			at = middlePosition{Link: at.Link, Window: span.Range{From: at.Window.To, To: at.Window.To}}
			if err := rows.Checkpoint(ctx, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *outerRecords) exportValues(ctx context.Context, task sources.Task, link middleLink, at middlePosition, queue *keyQueue) error {
	// With the key, a record without a link is no blank line.
	fields := slices.Compact([]string{link.from, link.middle.key()})
	for _, field := range link.personFields(task) {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	// An export that was ordered before somebody was forgotten does not say whose its records are.
	if len(link.personFields(task)) > 0 && !at.Personal {
		at.ExportID, at.Personal = "", true
	}
	scan := bulk.KeyScan{Fields: fields, See: func(values []string) error {
		for i, field := range fields {
			if link.isForgotten(task, field, values[i]) {
				return nil
			}
		}
		return queue.add(ctx, values[0])
	}}
	x := bulk.Export{
		Exporter: s.exports, Kind: link.middle.export(), Task: task, ID: at.ExportID, Layout: scan.Layout(),
		Order: bulk.Order{Fields: fields, Filter: bulk.Filter{UpdatedAt: bulk.PeriodOf(at.Window)}},
		Save: func(id string) error {
			at.ExportID = id
			return row.Checkpoint(ctx, task.Output, at)
		},
	}
	if err := x.RunInTurn(ctx); err != nil || scan.Err != nil {
		return cmp.Or(err, scan.Err)
	}
	return queue.flush(ctx)
}

// readByLead is for an account without the updatedAt filter. It looks up the middle records of every lead.
func (s *outerRecords) readByLead(ctx context.Context, task sources.Task, rows *jsonrow.Decoder) error {
	walk := keyWalk{leadKeys: s.keys, task: task, began: s.began, begin: func(*keyExport) {}}
	// Each link has a queue of leads, which feeds one of its own values. places are those of the leads' fields in the walk.
	var leads, values []*keyQueue
	var places []int
	for _, link := range s.links {
		middle, err := link.middle.findLeadLink(ctx, s.client, task.Watcher, link.columns)
		if err != nil {
			return err
		}
		if !slices.Contains(walk.fields, middle.leadField) {
			walk.fields = append(walk.fields, middle.leadField)
		}
		found, byLead := s.queue(task, link, rows), link.middle.lookup(middle.link, []row.Column{{Name: link.from}})
		places, values = append(places, slices.Index(walk.fields, middle.leadField)), append(values, found)
		leads = append(leads, &keyQueue{send: func(ctx context.Context, keys []string) error {
			keys = slices.DeleteFunc(keys, func(key string) bool { return link.isForgotten(task, middle.link, key) })
			return byLead.each(ctx, s.client, task.Watcher, keys, func(r record) error { return found.add(ctx, r.text(link.from)) })
		}})
	}
	walk.see = func(ctx context.Context, lead []string) error {
		for i, queue := range leads {
			if err := queue.add(ctx, lead[places[i]]); err != nil {
				return err
			}
		}
		return nil
	}
	walk.end = func(ctx context.Context) error {
		for _, queue := range slices.Concat(leads, values) {
			if err := queue.flush(ctx); err != nil {
				return err
			}
		}
		return rows.Flush(ctx)
	}
	file, err := s.storedLeads(ctx, task.Watcher, walk.fields)
	if err != nil {
		return err
	}
	walk.file, walk.wanted = file, walk.fields
	return walk.run(ctx)
}

// storedLeads serve only links by the lead's id.
func (s *outerRecords) storedLeads(ctx context.Context, w sources.Watcher, fields []string) (storedLeads, error) {
	held, err := s.keys.held()
	if err != nil || !slices.Equal(fields, []string{"id"}) {
		return storedLeads{}, err
	}
	return s.keys.stored(ctx, w, held, fields)
}

func (s *outerRecords) costByLead(ctx context.Context, q sources.EstimateRequest) (sources.Cost, error) {
	var fields []string
	for _, link := range s.links {
		middle, err := link.middle.findLeadLink(ctx, s.client, q.Watcher, link.columns)
		if err != nil {
			return sources.Cost{}, err
		}
		fields = append(fields, middle.leadField)
	}
	file, err := s.storedLeads(ctx, q.Watcher, slices.Compact(fields))
	if err != nil {
		return sources.Cost{}, err
	}
	return s.keys.cost(ctx, q, file)
}

func (s *outerRecords) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	cost, err := s.exportsCost(ctx, q)
	cost.Calls += int(q.StoredRows+valuesPerLookup-1) / valuesPerLookup
	return sources.Estimate{Read: cost, AtLeast: true}, err
}

func (s *outerRecords) exportsCost(ctx context.Context, q sources.EstimateRequest) (cost sources.Cost, err error) {
	if s.changes.lacking() {
		return s.costByLead(ctx, q)
	}
	var at middlePosition
	if len(q.Positions) > 0 {
		if at, err = sources.Resume(q.Positions[0], at); err != nil {
			return cost, err
		}
	}
	for _, link := range s.unread(at) {
		if at, err = s.start(ctx, q.Watcher, link, at); err != nil {
			return cost, err
		}
		one, err := s.exports.Cost(ctx, q.Watcher, link.middle.export())
		if err != nil {
			return cost, err
		}
		cost = cost.Plus(1+int(s.client.Now().Sub(at.Window.From)/s.exports.Longest), one)
	}
	return cost, nil
}

func (s *outerRecords) abandon(ctx context.Context, w sources.Watcher, position json.RawMessage) error {
	at, err := sources.Resume(position, middlePosition{})
	if err != nil {
		return err
	}
	e := bulk.Leads
	if middle, _, byChange := strings.Cut(at.Link, "."); byChange {
		e = customObject{Name: middle}.export()
	}
	return s.exports.Abandon(e)(ctx, w, position)
}
