package marketo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// The fields by which leads and CRM objects name one another.
const (
	companyLink     = "externalCompanyId"
	companyIDLink   = "contactCompany"
	opportunityLink = "externalOpportunityId"
	salesPersonLink = "externalSalesPersonId"
)

// crmObject is a kind of record that can be neither listed nor exported, only looked up.
type crmObject struct {
	name, doc, path, permission string
	// key identifies a record, and link is the field by which others lead to it.
	key, link string
}

var (
	roles         = crmObject{"opportunity_roles", "One row per role of a lead in an opportunity.", "opportunities/roles", "Read-Only Opportunity", "marketoGUID", "leadId"}
	opportunities = crmObject{"opportunities", "One row per opportunity in which a lead has a role.", "opportunities", "Read-Only Opportunity", "marketoGUID", opportunityLink}
	companies     = crmObject{"companies", "One row per company of a lead or an opportunity.", "companies", "Read-Only Company", "id", companyLink}
	salesPersons  = crmObject{"sales_persons", "One row per owner of a lead, a company or an opportunity.", "salespersons", "Read-Only Sales Person", "id", salesPersonLink}
)

func (o crmObject) describeRequest() api.Request {
	return api.Request{Path: "/rest/v1/" + o.path + "/describe.json", Permission: o.permission}
}

func (o crmObject) lookup(by string, fields []string) lookup {
	return lookup{path: "/rest/v1/" + o.path + ".json", permission: o.permission, by: by, fields: fields}
}

// describe also makes sure that Marketo answers the object's lookups.
func (o crmObject) describe(ctx context.Context, c *api.Client, w sources.Watcher) ([]field, error) {
	fields, err := describe(ctx, c, w, o.describeRequest())
	if err == nil {
		err = o.lookup(o.link, []string{o.key}).probe(ctx, c, w)
	}
	if api.HasCode(err, api.CodeCRMSync) {
		err = &problem.Problem{
			What: fmt.Sprintf("this account syncs with Salesforce or Dynamics, which turns off Marketo's API for %s (code 1018)", strings.ReplaceAll(o.name, "_", " ")),
			Next: "take them from the CRM, and remove this stream from streams", Err: err,
		}
	}
	return fields, err
}

// crmStream finds an object's records by following links from every lead.
type crmStream struct {
	client *api.Client
	keys   leadKeys
	crmObject
	declared []row.Column

	// The rest is set by prepare, for one pass. fields has those of each object that is looked up.
	fields    map[crmObject][]string
	keyFields []string
	began     int64
	file      storedLeads
}

func (o crmObject) stream(a *account) sources.Stream {
	s := &crmStream{client: a.client, keys: a.leadKeys, crmObject: o, declared: jsonrow.Schema(schemas, o.name)}
	stream := sources.Stream{
		Name: o.name, Doc: o.doc, Kind: sources.Snapshot, Columns: s.declared, Key: []string{o.key}, TimeColumn: "updatedAt", Entity: true, Daily: true,
		Prepare: s.prepare, Read: s.read, Estimate: s.estimate, Abandon: a.exports.Abandon(bulk.Leads), Needs: []string{api.ReadLeads, o.permission},
	}
	if o == roles || o == opportunities {
		stream.Joins = slices.Compact([]string{o.link, opportunityLink})
	}
	return a.optional.wrap(stream)
}

func (s *crmStream) prepare(ctx context.Context, w sources.Watcher) (plan sources.Plan, err error) {
	s.began = s.keys.shared.made.Load()
	// Before any call, so that streams that start together see the same, and can share the export of what is newer.
	held, err := s.keys.held()
	if err != nil {
		return plan, err
	}
	described, err := s.describe(ctx, s.client, w)
	if err != nil {
		return plan, err
	}
	plan.Columns, plan.Metered.Quota = columnsOf(append([]field{{Name: s.key}}, described...), s.declared), s.keys.exports.Budget
	plan.Closed = true
	s.fields = map[crmObject][]string{s.crmObject: row.NamesOf(plan.Columns)}
	leadFields, err := leadFieldList(ctx, s.client, w)
	if err != nil {
		return plan, err
	}
	// Every stream asks for the same fields, so that they can share their exports.
	s.keyFields = append([]string{"id"}, among(row.NamesOf(columnsOf(leadFields, nil)), companyLink, companyIDLink, salesPersonLink)...)
	gaps, err := s.findRoutes(ctx, w)
	plan.Note = strings.Join(gaps, ". ")
	if err == nil {
		s.file, err = s.keys.stored(ctx, w, held, s.wanted())
	}
	return plan, err
}

// wanted are the keyFields that lead to this stream's records.
func (s *crmStream) wanted() []string {
	leadsTo := map[string]crmObject{companyLink: companies, companyIDLink: companies, salesPersonLink: salesPersons}
	return slices.DeleteFunc(slices.Clone(s.keyFields), func(name string) bool { return name != "id" && s.fields[leadsTo[name]] == nil })
}

func among(have []string, wanted ...string) []string {
	return slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(have, name) })
}

// findRoutes notes the other objects that lead to this one, and says which of those ways are closed.
func (s *crmStream) findRoutes(ctx context.Context, w sources.Watcher) (gaps []string, err error) {
	open := func(through crmObject, links ...string) (bool, error) {
		described, err := through.describe(ctx, s.client, w)
		links = among(row.NamesOf(columnsOf(described, nil)), links...)
		if err == nil && len(links) > 0 {
			s.fields[through] = append([]string{through.key}, links...)
		}
		return s.fields[through] != nil, err
	}
	forgive := func(err error, through string) error {
		if !api.Refused(err) {
			return err
		}
		gaps = append(gaps, fmt.Sprintf("Those that only %s names are not found, because %s", through, problem.WhatOf(err)))
		return nil
	}
	switch s.crmObject {
	case roles:
		return nil, nil
	case opportunities:
		_, err = open(roles, "leadId", opportunityLink)
		if api.Refused(err) {
			err = &problem.Problem{What: "opportunities can only be found through their roles, and " + problem.WhatOf(err), Next: "take them from the CRM, or have the roles allowed", Err: err}
		}
		return nil, err
	}
	links, fromLeads := []string{s.link}, among(s.keyFields, s.link)
	if s.crmObject == companies {
		fromLeads = among(s.keyFields, companyLink, companyIDLink)
	} else {
		linked, err := open(companies, s.link)
		if err := forgive(err, "a company"); err != nil {
			return nil, err
		}
		if linked {
			links = append(links, companyLink)
		}
	}
	if len(fromLeads) == 0 {
		gaps = append(gaps, "Those that only a lead names are not found, because Marketo describes no lead field "+s.link)
	}
	linked, err := open(opportunities, links...)
	if linked {
		_, err = open(roles, "leadId", opportunityLink)
	}
	return gaps, forgive(err, "an opportunity")
}

func (s *crmStream) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: task.Plan.Columns})
	links := newCRMLinks(s, task.Watcher, rows)
	walk := keyWalk{leadKeys: s.keys, task: task, fields: s.keyFields, began: s.began, file: s.file, wanted: s.wanted(), begin: links.begin, see: links.seeLead, end: links.end}
	if err := walk.run(ctx); err != nil {
		return sources.Outcome{}, err
	}
	return sources.Outcome{}, s.lookup(s.key, s.fields[s.crmObject]).sweep(ctx, s.client, task, rows)
}

// estimate counts the shared exports once, for the first of the streams that is estimated.
func (s *crmStream) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	cost, err := s.keys.cost(ctx, q, s.file)
	first := len(q.Positions) > 0 || s.keys.estimatedBy.CompareAndSwap(nil, s) || s.keys.estimatedBy.Load() == s
	if !first {
		const statusAndDownload = 2
		cost = listingCost(0).Plus(cost.Exports, sources.Cost{Calls: statusAndDownload})
	}
	lookups := func(values int64) int { return int(values+valuesPerLookup-1) / valuesPerLookup }
	cost.Calls += lookups(q.StoredRows)
	// The last read is no guide here, since it may have exported every lead.
	if s.file.serves() && q.StoredRows > 0 {
		// Each object on the way is taken to have as many records, and is asked for again for the exported leads.
		cost.Calls += (len(s.fields)-1)*lookups(q.StoredRows) + len(s.fields)
		if first && s.fields[roles] != nil {
			cost.Calls += lookups(s.file.Rows)
		}
		return sources.Estimate{Read: cost}, err
	}
	return sources.Estimate{Read: cost, AtLeast: true}, err
}
