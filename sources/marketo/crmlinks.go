package marketo

import (
	"context"
	"slices"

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

	// leads wait to be asked for their roles, as the given batch of file. withRoles are those known to have some.
	file      *keyExport
	batch     int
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

func (l *crmLinks) begin(file *keyExport) { l.file, l.batch = file, 0 }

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

// findRoles takes a call for each batch of leads, so only the first stream to reach a batch asks about all of it.
func (l *crmLinks) findRoles(ctx context.Context) error {
	ids, batch := l.leads, l.batch
	if len(ids) == 0 {
		return nil
	}
	l.leads, l.batch = nil, l.batch+1
	turn, err := l.shared.roles.Acquire(ctx, l.watcher, sources.Pacing)
	defer turn.Release()
	if err != nil {
		return err
	}
	if batch < len(l.file.withRoles) {
		known := l.file.withRoles[batch]
		turn.Release()
		for i := 0; err == nil && i < len(ids); i++ {
			if known[i] {
				err = l.withRoles.add(ctx, ids[i])
			}
		}
		return err
	}
	have := make([]bool, len(ids))
	err = roles.lookup(roles.link, l.fields[roles]).each(ctx, l.client, l.watcher, ids, func(r record) error {
		if i := slices.Index(ids, r.text(roles.link)); i >= 0 {
			have[i] = true
		} else { // A role that does not say whose it is could be anyone's.
			have = slices.Repeat([]bool{true}, len(ids))
		}
		return l.found(ctx, roles, r)
	})
	if err == nil {
		l.file.withRoles = append(l.file.withRoles, have)
	}
	return err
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
