package ui_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

// pricingEngine has one answer to every question of price, or none until it is withdrawn.
type pricingEngine struct {
	*stillEngine
	quote    sync.Estimate
	silent   bool
	proposed sync.Proposal
}

func (e *pricingEngine) Estimate(ctx context.Context, _ string, proposed sync.Proposal) (sync.Estimate, error) {
	if e.silent {
		<-ctx.Done()
		return sync.Estimate{}, ctx.Err()
	}
	e.proposed = proposed
	return e.quote, e.quote.Err
}

func pricingScreen(t *testing.T, engine *pricingEngine) *screen {
	s := newScreen(t, 5)
	engine.stillEngine, s.options.Engine, s.patient = s.engine, engine, !engine.silent
	s.Model = ui.New(t.Context(), s.options)
	return s.sized(80, 24)
}

func TestWhatSpendsShowsItsPriceFirst(t *testing.T) {
	quote := sync.Estimate{Exports: 14, Calls: 70, Bytes: new(int64(900e6)), Ends: now.Add(2 * day), Resets: 2}
	for command, c := range map[string]struct {
		keys     []string
		proposed sync.Proposal
	}{
		"restart marketo_leads":     {[]string{"b"}, sync.Proposal{Restart: true}},
		"refetch marketo_leads":     {[]string{"f", "7d", "enter"}, sync.Proposal{Refetch: days(-7, 0)}},
		"switch marketo_forms true": {[]string{"a", "/", "forms", "enter", "home", "space"}, sync.Proposal{}},
	} {
		engine := &pricingEngine{quote: quote}
		s := pricingScreen(t, engine).press(c.keys...)
		enginetest.WantWords(t, s.View(), "Price: about 14 exports (900 MB) and 70 calls", "y yes")
		s.press("n")
		if len(engine.commands) > 0 || engine.proposed.Restart != c.proposed.Restart || engine.proposed.Refetch.Length() != c.proposed.Refetch.Length() {
			t.Errorf("%v priced %+v, and a no gave %v", c.keys, engine.proposed, engine.commands)
		}
		pricingScreen(t, engine).press(c.keys...).press("y")
		if len(engine.commands) != 1 || !strings.HasPrefix(engine.commands[0], command) {
			t.Errorf("%v gave %v", c.keys, engine.commands)
		}
	}
	pricingScreen(t, &pricingEngine{quote: quote}).press("b").wantGolden("price")
}

func TestTheUserCanGoOnWithoutAPrice(t *testing.T) {
	for words, engine := range map[string]*pricingEngine{
		"Working out the price": {silent: true},
		"no price can be had":   {quote: sync.Estimate{Err: errors.New(strings.Repeat(hostile, 50))}},
	} {
		s := pricingScreen(t, engine).press("b")
		enginetest.WantWords(t, s.View(), words)
		s.press("y")
		if !slices.Equal(engine.commands, []string{"restart marketo_leads"}) || strings.Contains(s.View(), words) {
			t.Errorf("after %q, a yes gave %v", words, engine.commands)
		}
	}
}
