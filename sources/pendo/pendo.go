// Package pendo reads Pendo's aggregation and list APIs.
package pendo

import (
	"embed"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/recipes"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

//go:embed schemas/*.json
var schemas embed.FS

//go:embed models
var models embed.FS

//go:embed queries.sql
var queries string

const (
	day = 24 * time.Hour
	// longestWindow is the most that Pendo allows an event query to span.
	longestWindow = 30 * day
)

var regions = []string{"us", "us1", "eu", "jp", "au"}

var regionHosts = map[string]string{
	"us": "app.pendo.io", "us1": "us1.app.pendo.io", "eu": "app.eu.pendo.io", "jp": "app.jpn.pendo.io", "au": "app.au.pendo.io",
}

// Connector is the source of type pendo.
var Connector = sources.Connector{
	Type: "pendo",
	Defaults: sources.Settings{
		Streams:     defaultStreams(),
		Concurrency: 3,
		RateLimit:   sources.Rate{Calls: 10, Per: time.Second},
		Lag:         12 * time.Hour,
		Interval:    time.Hour,
	},
	Configure: configure,
	Recipes:   recipes.Book{SQL: queries, FunnelSteps: "Viewed page % > Clicked feature %"},
	Prompts: []sources.Prompt{
		{Key: "region", Title: "Region", Help: "A key works in one region only", Choices: regions},
		{Key: "integration_key", Title: "Integration key", Help: "In Settings > Integrations > Integration Keys", Secret: true},
		{Key: "endpoint", Title: "Endpoint", Help: "Leave it empty, unless you go through a proxy or a simulator"},
	},
	Selectors: []sources.Selector{
		{Key: "app_ids", Title: "App ids", Streams: []string{"*events", "visitor*", "accounts", "track_types", "pages", "features", "guides"}},
		{Key: "anonymous_visitors", Title: "Anonymous", Streams: []string{"visitor*"}, Single: true, Choices: []string{"true", "false"}},
	},
}

type config struct {
	sources.Settings
	endpoint       *url.URL
	key            string
	pageLimit      int
	backfillWindow time.Duration
	// apps are the chosen app ids, sorted; nil is all.
	apps      []string
	anonymous bool
}

func configure(keys sources.Options, settings sources.Settings) sources.Opener {
	c := config{
		Settings:       settings,
		endpoint:       keys.Endpoint("endpoint", "/aggregation", "/api/v1", "/api"),
		key:            keys.Required("integration_key"),
		pageLimit:      keys.Int("page_limit", 50_000, 1, 10_000_000),
		backfillWindow: keys.Duration("backfill_window", day, time.Hour),
		anonymous:      keys.Bool("anonymous_visitors", true),
	}
	if region := keys.Choice("region", regions...); c.endpoint == nil {
		c.endpoint = &url.URL{Scheme: "https", Host: regionHosts[region]}
	}
	if c.backfillWindow > longestWindow || c.backfillWindow%time.Hour != 0 {
		keys.Reject("backfill_window", "must be whole hours, from 1h to 30d")
	}
	for _, text := range keys.List("app_ids") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			keys.Reject("app_ids", fmt.Sprintf("%.40q is not an app id, which is a whole number", text))
		}
		c.apps = append(c.apps, strconv.FormatInt(id, 10))
	}
	slices.Sort(c.apps)
	c.apps = slices.Compact(c.apps)
	return c.open
}

func (c config) open(env sources.Env) sources.Source {
	paced := sources.Shared(env.Session, func() *gate.Gate { return gate.New("Pendo", env, c.Settings) })
	api := &client{config: c, memory: env.Memory, extract: env.Extract, gate: paced, checkingKey: sources.NewSlots(1, "Checking the integration key")}
	secret.Add(c.key)
	return sources.Source{
		Host: c.endpoint.Hostname(), Streams: api.streams(), Now: api.gate.Now, Throttle: api.gate, Check: api.check,
		Access: c.key, Identity: c.endpoint.Host + " " + c.key, Recognize: api.recognize, Models: Models(),
	}
}

func defaultStreams() (names []string) {
	for _, stream := range new(client).streams() {
		if stream.Name != "visitor_history" {
			names = append(names, stream.Name)
		}
	}
	return names
}
