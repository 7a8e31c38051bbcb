// Package marketo reads Marketo's bulk export, REST and asset APIs.
package marketo

import (
	"embed"
	"net/url"
	"time"

	"tapdeck/internal/recipes"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

//go:embed schemas/*.json
var schemas embed.FS

//go:embed models
var models embed.FS

//go:embed queries.sql
var queries string

const (
	day      = 24 * time.Hour
	megabyte = 1_000_000
	// Marketo's own ceilings.
	mostExportDays = 31
	exportQueue    = 10
)

// Connector is the source of type marketo.
var Connector = sources.Connector{
	Type: "marketo",
	Defaults: sources.Settings{
		Streams:     []string{"leads", "activities", "deleted_leads", "activity_types", "programs", "campaigns", "lists"},
		Concurrency: 5,
		RateLimit:   sources.Rate{Calls: 50, Per: 20 * time.Second},
		Lag:         time.Hour,
		Interval:    6 * time.Hour,
	},
	Configure: configure,
	Recipes:   recipes.Book{SQL: queries, FunnelSteps: "Send Email > Open Email > Click Email"},
	Selectors: selectors,
	Codes:     api.CodeMeanings,
	Prompts: []sources.Prompt{
		{Key: "endpoint", Title: "Endpoint", Help: "In Admin > Web Services, such as https://123-ABC-456.mktorest.com"},
		{Key: "client_id", Title: "Client id", Help: "In Admin > LaunchPoint, under View Details of a custom service. Its user's role must have every workspace that you want"},
		{Key: "client_secret", Title: "Client secret", Help: "Beside the client id", Secret: true},
	},
}

type config struct {
	sources.Settings
	endpoint               *url.URL
	clientID, clientSecret string

	attributionWindow, pollInterval time.Duration
	longestExport                   time.Duration
	exportJobs                      int
	dailyCalls, dailyBytes          int64

	allLeads, activityFeed bool
	// These are as the user typed them; nil is all.
	leadFields, activityTypes, programs []string
	list                                listChoice
}

func configure(keys sources.Options, settings sources.Settings) sources.Opener {
	c := config{
		Settings:          settings,
		endpoint:          keys.Endpoint("endpoint", "/oauth/token", "/v1", "/rest", "/identity", "/bulk"),
		clientID:          keys.Required("client_id"),
		clientSecret:      keys.Required("client_secret"),
		attributionWindow: keys.Duration("attribution_window", day, 0),
		pollInterval:      keys.Duration("poll_interval", time.Minute, time.Millisecond),
		longestExport:     day * time.Duration(keys.Int("max_export_days", mostExportDays, 1, mostExportDays)),
		exportJobs:        keys.Int("export_jobs", 2, 1, exportQueue),
		dailyCalls:        int64(keys.Int("max_daily_calls", 40_000, 1, 1_000_000_000)),
		dailyBytes:        int64(keys.Number("max_daily_export_mb", 400) * megabyte),
		allLeads:          keys.Bool("all_leads", true),
		activityFeed:      keys.Bool(activityFeedKey, false),
		leadFields:        keys.List("lead_fields"),
		activityTypes:     keys.List("activity_types"),
		programs:          keys.List("programs"),
		list:              configuredList(keys),
	}
	if c.endpoint == nil {
		keys.Required("endpoint")
		c.endpoint = &url.URL{}
	}
	return c.open
}

func (c config) open(env sources.Env) sources.Source {
	a := newAccount(c, env)
	return sources.Source{
		Host: c.endpoint.Hostname(), Identity: c.endpoint.Host + c.endpoint.Path, Streams: a.streams(), Now: a.client.Now,
		Throttle: a.client.Gate(), Usage: a.usage, RefreshUsage: a.client.RefreshUsage, Recap: a.client.Recap, Check: checker{a.client, a.exports.Budget, a.optional, env.SampleKeys}.check, Choices: choicesFrom(a.client), Models: sources.Models(models),
	}
}
