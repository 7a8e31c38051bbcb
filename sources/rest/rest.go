// Package rest reads any JSON API that the config describes.
package rest

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/oauth"
)

const (
	day           = 24 * time.Hour
	mostResources = 1000
)

// Connector is the source of type rest.
var Connector = sources.Connector{
	Type: "rest",
	Defaults: sources.Settings{
		Streams:     []string{"*"},
		Concurrency: 4,
		RateLimit:   sources.Rate{Calls: 10, Per: time.Second},
		Lag:         5 * time.Minute,
	},
	Configure: configure,
}

type config struct {
	sources.Settings
	endpoint  *url.URL
	auth      auth
	resources []*resource
	// allDated and datedStreams, as they are typed, say where the config gives a start.
	allDated     bool
	datedStreams []string
}

func configure(options sources.Options, settings sources.Settings) sources.Opener {
	c := &config{Settings: settings, endpoint: options.Endpoint("endpoint")}
	if c.endpoint == nil {
		options.Required("endpoint")
		c.endpoint = &url.URL{}
	}
	c.readAuth(options.Branch("auth"))
	c.readResources(options)
	c.checkExclusion(options)
	return c.open
}

// client is the API's address and credentials, on a connection.
type client struct {
	endpoint *url.URL
	auth     auth
	excluded sources.Exclusion
	*connection
}

// connection is what all of a run's openings share.
type connection struct {
	gate   *gate.Gate
	tokens *oauth.Client
}

func (c *config) connect(env sources.Env) *client {
	return &client{endpoint: c.endpoint, auth: c.auth, excluded: c.Exclude, connection: sources.Shared(env.Session, func() *connection {
		api := &connection{gate: gate.New(c.endpoint.Host, env, c.Settings)}
		api.tokens = oauth.NewClient(c.auth.oauth, api.gate, env.Clock)
		api.gate.FollowConventions()
		return api
	})}
}

func (c *config) open(env sources.Env) sources.Source {
	api := c.connect(env)
	source := sources.Source{
		Host: c.endpoint.Hostname(), Now: api.gate.Now, Throttle: api.gate, StreamAccess: map[string]string{},
		Usage: func() sources.Usage { return sources.Usage{Gauges: api.gate.Allowance()} },
	}
	readers := c.readers(api, env)
	for _, r := range c.resources {
		source.Streams = append(source.Streams, readers[r.name].stream())
		source.StreamAccess[r.name] = c.access(r)
	}
	source.Recognize = func(ctx context.Context, w sources.Watcher, file sources.FileRows) (string, error) {
		return recognize(ctx, w, c.resources, readers, file)
	}
	source.Check = func(ctx context.Context, w sources.Watcher, streams []sources.Stream) (findings []sources.Finding) {
		for _, stream := range streams {
			findings = append(findings, check(ctx, w, stream.Name, readers[stream.Name]))
		}
		return findings
	}
	return source
}

// readers gives each resource its reader, by name.
func (c *config) readers(api *client, env sources.Env) map[string]reader {
	lists, children, readers := map[string]*list{}, map[string]*childReader{}, map[string]reader{}
	for _, r := range c.resources {
		l := newList(r, api, env.Memory)
		lists[r.name] = l
		switch {
		case r.parent != "":
			children[r.name] = &childReader{resource: r, list: l, resources: c.resources}
			readers[r.name] = children[r.name]
		case r.cursor.given():
			l.byCursor = &cursorReader{resource: r, list: l, clock: env.Clock, zone: cmp.Or(c.Timezone, time.UTC), hasStart: c.hasStart(env.Name, r)}
			readers[r.name] = l.byCursor
		default:
			readers[r.name] = wholeReader{l}
		}
	}
	for _, child := range children {
		child.above, child.aboveReader = lists[child.parent], children[child.parent]
	}
	return readers
}

// hasStart reports whether the config gives a resource a start.
func (c *config) hasStart(source string, r *resource) bool {
	return c.allDated || slices.ContainsFunc(c.datedStreams, func(typed string) bool {
		return strings.ReplaceAll(strings.TrimPrefix(names.SnakeCase(typed), source+"_"), "_", "") == strings.ReplaceAll(r.name, "_", "")
	})
}

func check(ctx context.Context, w sources.Watcher, name string, r reader) sources.Finding {
	first, err := r.firstPage(ctx, w)
	finding := sources.Finding{Subject: name, Err: err}
	if err == nil {
		finding.Detail = show.Plural(int64(first.records), "record") + " on the first page"
	}
	return finding
}
