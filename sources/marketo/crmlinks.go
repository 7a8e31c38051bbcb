package marketo

import (
	"context"
	"slices"
	"strconv"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
)

// crmLinks follows one read's links: from leads to roles, opportunities, companies and sales persons, in that order.
type crmLinks struct {
	client *api.Client
	shared *keyExports
	// object is the one whose records are stored. fields and keyFields are its stream's.
	object    crmObject
	fields    map[crmObject][]string
	keyFields []string

	watcher sources.Watcher
	rows    *jsonrow.Decoder
	// queues are by the field that holds their values.
	queues map[string]*keyQueue

	// leads wait to be asked for their roles, and come from file. withRoles are those known to have some.
	file      *keyExport
	leads     []string
	withRoles *keyQueue
}

// linkOrder is such that no object names one before it.
var linkOrder = []string{opportunityLink, companyLink, companyIDLink, salesPersonLink}

func newCRMLinks(s *crmStream, w sources.Watcher, rows *jsonrow.Decoder) *crmLinks {
	l := &crmLinks{client: s.client, shared: s.keys.shared, object: s.crmObject, fields: s.fields, keyFields: s.keyFields, watcher: w, rows: rows}
	l.withRoles = l.queue(roles, roles.link)
	l.queues = map[string]*keyQueue{
		opportunityLink: l.queue(opportunities, opportunityLink), salesPersonLink: l.queue(salesPersons, salesPersonLink),
		companyLink: l.queue(companies, companyLink), companyIDLink: l.queue(companies, companies.key),
	}
	return l
}

// queue is nil for an object that is not on the way.
func (l *crmLinks) queue(o crmObject, by string) *keyQueue {
	if l.fields[o] == nil {
		return nil
	}
	return &keyQueue{whole: by == "id", send: func(ctx context.Context, values []string) error {
		return o.lookup(by, l.fields[o]).each(ctx, l.client, l.watcher, values, func(r record) error { return l.found(ctx, o, r) })
	}}
}

// found stores a record of the stream's own object, and follows the links of any other.
func (l *crmLinks) found(ctx context.Context, o crmObject, r record) error {
	if o == l.object {
		return r.write(ctx, l.rows)
	}
	for _, link := range linkOrder {
		if link == o.link {
			continue
		}
		if err := l.queues[link].add(ctx, r.text(link)); err != nil {
			return err
		}
	}
	return nil
}

func (l *crmLinks) begin(file *keyExport) { l.file = file }

func (l *crmLinks) seeLead(ctx context.Context, values []string) error {
	for i, name := range l.keyFields {
		if err := l.queues[name].add(ctx, values[i]); err != nil {
			return err
		}
	}
	if l.withRoles == nil || values[0] == "" {
		return nil
	}
	l.leads = append(l.leads, values[0])
	if len(l.leads) < valuesPerLookup {
		return nil
	}
	return l.findRoles(ctx)
}

// findRoles takes a call for each batch of leads, so only the first stream to reach a lead asks whether it has any.
func (l *crmLinks) findRoles(ctx context.Context) error {
	ids := l.leads
	if len(ids) == 0 {
		return nil
	}
	l.leads = nil
	known, err := l.askAboutNew(ctx, ids)
	for i := 0; err == nil && i < len(known); i++ {
		err = l.withRoles.add(ctx, known[i])
	}
	return err
}

// askAboutNew follows the roles of the leads that no stream has asked about, and returns those of the others that have some.
func (l *crmLinks) askAboutNew(ctx context.Context, ids []string) (known []string, err error) {
	turn, err := l.shared.roles.Acquire(ctx, l.watcher, sources.Pacing)
	defer turn.Release()
	if err != nil {
		return nil, err
	}
	file := l.file
	known = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !file.asked.has(id) || !file.withRoles.has(id) })
	ids = slices.DeleteFunc(ids, file.asked.has)
	if len(ids) == 0 {
		return known, nil
	}
	err = roles.lookup(roles.link, l.fields[roles]).each(ctx, l.client, l.watcher, ids, func(r record) error {
		if lead := r.text(roles.link); slices.Contains(ids, lead) {
			file.withRoles.add(lead)
		} else { // A role that does not say whose it is could be anyone's.
			file.withRoles.add(ids...)
		}
		return l.found(ctx, roles, r)
	})
	if err == nil {
		file.asked.add(ids...)
	}
	return known, err
}

// idSet takes a bit for each id. It never has one that is not a number.
type idSet struct{ words map[uint64]uint64 }

func (s *idSet) add(ids ...string) {
	if s.words == nil {
		s.words = map[uint64]uint64{}
	}
	for _, id := range ids {
		if n, err := strconv.ParseUint(id, 10, 64); err == nil {
			s.words[n/64] |= 1 << (n % 64)
		}
	}
}

func (s *idSet) has(id string) bool {
	n, err := strconv.ParseUint(id, 10, 64)
	return err == nil && s.words[n/64]&(1<<(n%64)) != 0
}

// end leaves nothing waiting, so that the read's position can move on.
func (l *crmLinks) end(ctx context.Context) error {
	if err := l.findRoles(ctx); err != nil {
		return err
	}
	if err := l.withRoles.flush(ctx); err != nil {
		return err
	}
	for _, link := range linkOrder {
		if err := l.queues[link].flush(ctx); err != nil {
			return err
		}
	}
	return l.rows.Flush(ctx)
}
