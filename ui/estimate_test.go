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

// estimatingEngine gives the same estimate every time, or none until it is withdrawn.
type estimatingEngine struct {
	*stillEngine
	estimate sync.Estimate
	silent   bool
	proposed sync.Proposal
}

func (e *estimatingEngine) Estimate(ctx context.Context, _ string, proposed sync.Proposal) (sync.Estimate, error) {
	if e.silent {
		<-ctx.Done()
		return sync.Estimate{}, ctx.Err()
	}
	e.proposed = proposed
	return e.estimate, e.estimate.Err
}

func estimatingScreen(t *testing.T, engine *estimatingEngine) *screen {
	s := newScreen(t, 5)
	engine.stillEngine, s.options.Engine, s.patient = s.engine, engine, !engine.silent
	s.Model = ui.New(t.Context(), s.options)
	return s.sized(80, 24)
}

func TestWhatSpendsShowsItsCostFirst(t *testing.T) {
	enginetest.Slow(t)
	estimate := sync.Estimate{Exports: 14, Calls: 70, Bytes: new(int64(900e6)), Ends: now.Add(2 * day), Resets: 2}
	for command, c := range map[string]struct {
		keys     []string
		proposed sync.Proposal
	}{
		"restart marketo_leads":     {[]string{"b"}, sync.Proposal{Restart: true}},
		"refetch marketo_leads":     {[]string{"f", "7d", "enter"}, sync.Proposal{Refetch: days(-7, 0)}},
		"switch marketo_forms true": {[]string{"a", "/", "forms", "enter", "home", "space"}, sync.Proposal{}},
	} {
		engine := &estimatingEngine{estimate: estimate}
		s := estimatingScreen(t, engine).press(c.keys...)
		enginetest.WantWords(t, s.View(), "Cost: about 14 exports (900 MB) and 70 calls", "y yes")
		s.press("n")
		if len(engine.commands) > 0 || engine.proposed.Restart != c.proposed.Restart || engine.proposed.Refetch.Length() != c.proposed.Refetch.Length() {
			t.Errorf("%v estimated %+v, and a no gave %v", c.keys, engine.proposed, engine.commands)
		}
		estimatingScreen(t, engine).press(c.keys...).press("y")
		if len(engine.commands) != 1 || !strings.HasPrefix(engine.commands[0], command) {
			t.Errorf("%v gave %v", c.keys, engine.commands)
		}
	}
	estimatingScreen(t, &estimatingEngine{estimate: estimate}).press("b").wantGolden("estimate")
}

func TestTheUserCanGoOnWithoutAnEstimate(t *testing.T) {
	for words, engine := range map[string]*estimatingEngine{
		"Estimating the cost":     {silent: true},
		"no estimate can be made": {estimate: sync.Estimate{Err: errors.New(strings.Repeat(hostile, 50))}},
	} {
		s := estimatingScreen(t, engine).press("b")
		enginetest.WantWords(t, s.View(), words)
		s.press("y")
		if !slices.Equal(engine.commands, []string{"restart marketo_leads"}) || strings.Contains(s.View(), words) {
			t.Errorf("after %q, a yes gave %v", words, engine.commands)
		}
	}
}
