package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

const (
	longestReply = 1 << 20
	// longestMargin is how early a token is replaced.
	longestMargin = 30 * time.Second
	// sharedFor is how long other runs take a token over. It is short, since not every server says 401 of a dead one.
	sharedFor = 5 * time.Minute
	// refusalStands keeps each of many streams from repeating a failed sign-in, which may lock the account.
	refusalStands = 5 * time.Second
	// longestFinish is how long a run that is stopping waits for the token that replaces a spent one.
	longestFinish = 10 * time.Second
)

// Token is an access token.
type Token struct {
	Value  string    `json:"value"`
	Issued time.Time `json:"issued"`
	// Renew is zero if the server gave no lifetime.
	Renew time.Time `json:"renew,omitzero"`
	// For is a hash of the settings that it was asked for with.
	For string `json:"for"`
}

func (t *Token) validAt(now time.Time) bool {
	return t != nil && t.Value != "" && (t.Renew.IsZero() || now.Before(t.Renew))
}

// Client has the token that all of a source's streams share. It is safe for concurrent use.
type Client struct {
	config  *Config
	gate    *gate.Gate
	clock   clock.Clock
	current atomic.Pointer[Token]

	// turn guards the rest.
	turn  *sources.Slots
	state state
	// last is the access token that this source had before, which has run out or was refused.
	last      string
	refusal   error
	refusedAt time.Time
}

// NewClient makes no call and touches no file.
func NewClient(config *Config, g *gate.Gate, clk clock.Clock) *Client {
	return &Client{config: config, gate: g, clock: clk, turn: sources.NewSlots(1, "Signing in")}
}

// Token signs in if need be.
func (c *Client) Token(ctx context.Context, w sources.Watcher) (*Token, error) {
	ticket, err := c.turn.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if token := c.current.Load(); err != nil || token.validAt(c.clock.Now()) {
		return token, err
	}
	if c.refusal != nil && c.clock.Now().Sub(c.refusedAt) < refusalStands {
		return nil, c.refusal
	}
	if c.config.RefreshToken == "" {
		err = c.signIn(ctx, w)
	} else {
		err = c.refresh(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	token := c.state.Token
	c.last = token.Value
	c.current.Store(&token)
	return &token, nil
}

// Refused takes a token that got HTTP 401 in a call that has had some before, and reports whether the call is worth repeating.
// A call has one token renewed. It goes on beyond that only if somebody else's renewal may have revoked its token.
func (c *Client) Refused(token *Token, before int) bool {
	const mostRepeats = 4
	if before == 0 || c.renewedElsewhere(token) {
		c.current.CompareAndSwap(token, nil)
	}
	return before < mostRepeats && c.current.Load() != token
}

func (c *Client) renewedElsewhere(token *Token) bool {
	if c.config.RefreshToken == "" {
		return false
	}
	kept, err := newStore(c.config).newest(state{})
	return err == nil && kept.Token.Value != token.Value
}

// refresh spends the refresh token under a lock, between two saves: the first proves that the second can be made.
func (c *Client) refresh(ctx context.Context, w sources.Watcher) error {
	files := newStore(c.config)
	defer files.unlock()
	err := files.lock(ctx, w)
	if err != nil {
		return err
	}
	c.state, err = files.newest(c.state)
	if err != nil {
		return err
	}
	c.state.Refresh = cmp.Or(c.state.Refresh, c.config.RefreshToken)
	c.hide(c.state.Token.Value, c.state.Refresh)
	if err := files.save(c.state); err != nil {
		return unwritable(err)
	}
	shared, now := c.state.Token, c.clock.Now()
	if shared.Value != c.last && shared.For == c.settings() && shared.validAt(now) && now.Sub(shared.Issued).Abs() < sharedFor {
		return nil
	}
	before := c.state.Serial
	err = c.signIn(ctx, w)
	if c.state.Serial == before {
		return err
	}
	if err := files.save(c.state); err != nil {
		return &problem.Problem{
			What: fmt.Sprintf("the server's new refresh token could not be kept (%v)", err),
			Next: "make room there and retry; if the token is then refused, put a new one into refresh_token under auth", Err: err,
		}
	}
	return err
}

func (c *Client) settings() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", c.config.Access())))
}

func (c *Client) hide(tokens ...string) {
	for _, token := range tokens {
		if token != "" && token != c.config.RefreshToken {
			secret.AddToken(token)
		}
	}
}

// signIn tries another method only after a refusal of the client, which leaves a refresh token unspent.
func (c *Client) signIn(ctx context.Context, w sources.Watcher) error {
	var refusal error
	for _, m := range c.config.methods(c.state.Method) {
		r, err := c.ask(ctx, w, m)
		if r.access != "" || r.refresh != "" {
			c.accept(r, m)
		}
		if r.access != "" || err != nil {
			return err
		}
		if !r.refusesClient() {
			refusal = r.refusal(c.config, c.state.Method)
			break
		}
		refusal = cmp.Or(refusal, r.refusal(c.config, c.state.Method))
	}
	c.refusal, c.refusedAt = refusal, c.clock.Now()
	return refusal
}

func (c *Client) accept(r reply, m method) {
	// Without its monotonic part, the time also passes while a laptop sleeps.
	token := Token{Value: r.access, Issued: c.clock.Now().Round(0), For: c.settings()}
	if r.life > 0 {
		token.Renew = token.Issued.Add(r.life - min(r.life/4, longestMargin))
	}
	c.state.Serial, c.state.Method, c.state.Token = c.state.Serial+1, m, token
	if c.config.RefreshToken != "" {
		c.state.Refresh = cmp.Or(r.refresh, c.state.Refresh)
	}
}

// ask hears out a request that has sent a refresh token, even if ctx ends: the answer has the only copy of the next.
func (c *Client) ask(ctx context.Context, w sources.Watcher, m method) (r reply, err error) {
	var sent atomic.Bool
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if sent.Load() {
			time.AfterFunc(longestFinish, cancel)
		} else {
			cancel()
		}
	})()
	lasting = httptrace.WithClientTrace(lasting, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(c.state.Refresh != "") }})
	err = c.gate.Do(lasting, stoppable{w, ctx}, gate.Call{
		Request: func(attempt context.Context) (*http.Request, error) {
			sent.Store(false)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			return c.config.request(attempt, m, c.state.Refresh)
		},
		Reply: func(answer *gate.Reply) error {
			body, err := io.ReadAll(io.LimitReader(answer.Body, longestReply))
			if err != nil {
				return err
			}
			r = readReply(answer.StatusCode, body)
			c.hide(r.access, r.refresh)
			r.excerpt = answer.Excerpt()
			return nil
		},
	})
	return r, err
}

// stoppable ends the waits between attempts with the run.
type stoppable struct {
	sources.Watcher
	run context.Context
}

func (s stoppable) Sleep(ctx context.Context, wait sources.Wait) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.run, cancel)()
	return s.Watcher.Sleep(ctx, wait)
}
