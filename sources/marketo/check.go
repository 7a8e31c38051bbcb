package marketo

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
)

// checker tests the credentials, the permissions and the workspaces.
type checker struct {
	client     *api.Client
	budget     *bulk.Budget
	optional   optionalStreams
	sampleKeys keySampler
}

// keySampler returns the keys of some of a stream's stored rows. It is nil without a file.
type keySampler func(stream string, most int) []string

// check makes one cheap call for each permission that the streams need.
func (c checker) check(ctx context.Context, w sources.Watcher, streams []sources.Stream) []sources.Finding {
	g, err := c.client.SignIn(ctx, w)
	if err != nil {
		return []sources.Finding{{Subject: "credentials", Err: err}}
	}
	findings := []sources.Finding{{Subject: "credentials", Detail: g.Scope}}
	for _, probe := range []api.Request{
		{Permission: api.ReadLeads, Path: "/rest/v1/leads/describe.json"},
		{Permission: api.ReadActivities, Path: "/rest/v1/activities/pagingtoken.json", Query: url.Values{"sinceDatetime": {c.client.Now().Format(time.RFC3339)}}},
		{Permission: api.ReadAssets, Path: "/rest/asset/v1/programs.json", Query: url.Values{"maxReturn": {"1"}}},
		{Permission: api.ReadCampaigns, Path: "/rest/v1/campaigns.json", Query: url.Values{"batchSize": {"1"}}},
		customObjectsRequest, companies.describeRequest(), opportunities.describeRequest(), salesPersons.describeRequest(),
	} {
		if !slices.ContainsFunc(streams, func(s sources.Stream) bool { return slices.Contains(s.Needs, probe.Permission) }) {
			continue
		}
		probe.Unbudgeted = true
		finding := sources.Finding{Subject: probe.Permission}
		switch _, err := api.Fetch[json.RawMessage](ctx, c.client, w, probe); {
		case api.HasCode(err, api.CodeNoCustomObjects):
			finding.Detail = "this account has no custom objects"
		case api.Refused(err) && c.optional.canDoWithout(probe.Permission, streams):
			finding.Detail = problem.WhatOf(err) + "; the streams that need it are skipped"
		case !api.NothingFound(err):
			finding.Err = err
		}
		findings = append(findings, finding)
		if e, exports := map[string]bulk.Kind{api.ReadLeads: bulk.Leads, api.ReadActivities: bulk.Activities}[probe.Permission]; exports && finding.Err == nil {
			_ = c.budget.Refresh(ctx, w, e) // It only completes the figure for today's exports.
		}
	}
	return append(findings, checkWorkspaces(ctx, c.client, w, c.sampleKeys))
}
