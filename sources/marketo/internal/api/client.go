// Package api makes calls to Marketo: it signs in, keeps to the daily call budget,
// follows pages and says what each error code means. It knows no stream.
package api

import (
	"context"
	"net/url"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

const vendor = "Marketo"

// Config is what calls need of a source's settings.
type Config struct {
	sources.Settings
	Endpoint               *url.URL
	ClientID, ClientSecret string
	// DailyCalls is max_daily_calls.
	DailyCalls int64
}

// Client calls one account. It is safe for concurrent use.
type Client struct {
	config    Config
	clock     clock.Clock
	memory    sources.Memory
	keepUsage func(sources.DayUsage)

	// The rest is shared with the clients that For returns.
	gate          *gate.Gate
	token         *token
	calls         *callBudget
	history       *usageHistory
	exportRefusal *dailyRefusal
}

// New returns the first client of a run. It makes no call.
func New(config Config, env sources.Env) *Client {
	c := Client{
		gate:          gate.New(vendor, env, config.Settings),
		token:         &token{lock: sources.NewSlots(1, "Signing in to Marketo")},
		calls:         &callBudget{lock: sources.NewSlots(1, "Reading today's API usage")},
		history:       &usageHistory{days: env.PastUsage, today: map[sources.Counted]sources.DayUsage{}},
		exportRefusal: &dailyRefusal{},
	}
	secret.AddPossible(config.ClientID)
	secret.Add(config.ClientSecret)
	return c.For(config, env)
}

// For returns a client for another selection, which shares this one's token, pace and budget.
func (c *Client) For(config Config, env sources.Env) *Client {
	other := *c
	other.config, other.clock, other.memory, other.keepUsage = config, env.Clock, env.Memory, env.KeepUsage
	return &other
}

// Gate paces the calls.
func (c *Client) Gate() *gate.Gate { return c.gate }

// Now is the time by Marketo's clock.
func (c *Client) Now() time.Time { return c.gate.Now() }

// Sleep waits, and shows the watcher why.
func (c *Client) Sleep(ctx context.Context, w sources.Watcher, cause sources.Cause, reason string, length time.Duration) error {
	return w.Sleep(ctx, sources.Wait{Cause: cause, Reason: reason, Until: c.clock.Now().Add(length)})
}
