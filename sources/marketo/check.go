package marketo

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"tapdeck/sources"
)

// check makes one cheap call for each permission that the streams need.
func (c *client) check(ctx context.Context, w sources.Watcher, streams []sources.Stream) []sources.Finding {
	g, err := c.signIn(ctx, w)
	if err != nil {
		return []sources.Finding{{Subject: "credentials", Err: err}}
	}
	findings := []sources.Finding{{Subject: "credentials", Detail: g.Scope}}
	for _, probe := range []request{
		{permission: readLeads, path: "/rest/v1/leads/describe.json"},
		{permission: readActivities, path: "/rest/v1/activities/pagingtoken.json", query: url.Values{"sinceDatetime": {c.gate.Now().Format(time.RFC3339)}}},
		{permission: readAssets, path: "/rest/asset/v1/programs.json", query: url.Values{"maxReturn": {"1"}}},
		{permission: readCampaigns, path: "/rest/v1/campaigns.json", query: url.Values{"batchSize": {"1"}}},
		customObjectsRequest, companies.describeRequest(), opportunities.describeRequest(), salesPersons.describeRequest(),
	} {
		if !slices.ContainsFunc(streams, func(s sources.Stream) bool { return slices.Contains(s.Needs, probe.permission) }) {
			continue
		}
		probe.unbudgeted = true
		finding := sources.Finding{Subject: probe.permission}
		switch _, err := fetch[json.RawMessage](ctx, c, w, probe); {
		case hasCode(err, codeNoCustomObjects):
			finding.Detail = "this account has no custom objects"
		case refused(err) && c.canDoWithout(probe.permission, streams):
			finding.Detail = whatOf(err) + "; the streams that need it are skipped"
		case !nothingFound(err):
			finding.Err = err
		}
		findings = append(findings, finding)
		if e, exports := map[string]export{readLeads: leadExport, readActivities: activityExport}[probe.permission]; exports && finding.Err == nil {
			_ = c.exports.survey(ctx, w, e) // It only completes the figure for today's exports.
		}
	}
	return append(findings, checkWorkspaces(ctx, c, w))
}
