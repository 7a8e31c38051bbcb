// Package rest reads any JSON API that the config describes.
package rest

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/row"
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
	secrets   []string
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
	if keys, nests := options.(sources.Tree); nests {
		c.readAuth(keys.Branch("auth"))
		c.readResources(keys)
	} else {
		options.Reject("resources", "cannot be read from these options")
	}
	return c.open
}

// client is the API in one run.
type client struct {
	*config
	sources.Env
	*connection
}

// connection is what all of a run's openings share.
type connection struct {
	gate  *gate.Gate
	token tokenCache
}

func (c *config) connect(env sources.Env) *client {
	return &client{config: c, Env: env, connection: sources.Shared(env.Session, func() *connection {
		api := &connection{gate: gate.New(c.endpoint.Host, env, c.Settings), token: tokenCache{lock: sources.NewSlots(1, "Signing in")}}
		api.gate.FollowConventions()
		for _, secret := range c.secrets {
			api.gate.Hide(secret)
		}
		return api
	})}
}

func (c *config) open(env sources.Env) sources.Source {
	api := c.connect(env)
	source := sources.Source{
		Host: c.endpoint.Hostname(), Now: api.gate.Now, Throttle: api.gate, StreamAccess: map[string]string{},
		Usage: func() sources.Usage { return sources.Usage{Gauges: api.gate.Allowance()} },
	}
	lists := map[string]*list{}
	for _, r := range c.resources {
		lists[r.name] = &list{client: api, resource: r}
	}
	var inOrder []*list
	for _, r := range c.resources {
		l := lists[r.name]
		inOrder = append(inOrder, l)
		l.above = lists[r.parent]
		source.Streams = append(source.Streams, l.stream())
	}
	for _, l := range inOrder {
		source.StreamAccess[l.name] = l.access()
	}
	source.Recognize = func(ctx context.Context, w sources.Watcher, file sources.FileRows) (string, error) {
		return recognize(ctx, w, inOrder, file)
	}
	source.Check = func(ctx context.Context, w sources.Watcher, streams []sources.Stream) (findings []sources.Finding) {
		for _, stream := range streams {
			findings = append(findings, lists[stream.Name].check(ctx, w))
		}
		return findings
	}
	return source
}

func (l *list) stream() sources.Stream {
	s := sources.Stream{
		Name: l.name, Doc: fmt.Sprintf("One row per record of %s.", l.path), Kind: sources.Snapshot,
		Key: l.tableKey(), Entity: true, People: sources.People{AnyEmail: true}, Prepare: l.prepare, Read: l.readWhole, Estimate: l.price,
	}
	for _, field := range s.Key {
		s.Columns = append(s.Columns, row.Column{Name: field, Type: row.Any})
	}
	if l.total.given() {
		s.Count = l.count
	}
	switch {
	case l.parent != "":
		s.Read, s.Joins = l.readChildren, l.key
	case l.cursor.windowed():
		s.Kind, s.TimeColumn, s.Read, s.Estimate = sources.Windowed, timeColumn.Name, l.readWindow, nil
		s.Columns = append(s.Columns, timeColumn)
	case l.cursor.given():
		s.Kind, s.TimeColumn, s.Read = sources.Cursor, timeColumn.Name, l.readChanges
	}
	return s
}

func (l *list) check(ctx context.Context, w sources.Watcher) sources.Finding {
	first, err := l.firstPage(ctx, w)
	finding := sources.Finding{Subject: l.name, Err: err}
	if err == nil {
		finding.Detail = show.Plural(int64(first.records), "record") + " on the first page"
	}
	return finding
}
