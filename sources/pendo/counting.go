package pendo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// formKept is how long a fallback serves before the better forms are tried again.
const formKept = 7 * day

var (
	errNonsense = errors.New("the answer makes no sense")
	countStep   = step{"count": nil}
)

// countForm is one way to ask for a count. Pendo documents little, so each stream has several, best first.
type countForm func() ([]sources.RowCount, error)

// formChoice is where to start among a stream's forms.
type formChoice struct {
	Form  int       `json:"form"`
	Until time.Time `json:"until,omitzero"`
}

func formKey(stream string) string { return "count_form_" + stream }

// hasCounted reports whether a pass has ever tried to count the stream.
func (c *client) hasCounted(stream string) bool { return c.memory.Recall(formKey(stream)) != nil }

// countBy uses the first form that Pendo answers, and remembers it. If there is none, later calls try only the last for a day.
func (c *client) countBy(ctx context.Context, stream string, forms ...countForm) (counts []sources.RowCount, err error) {
	now, choice := c.gate.Now(), sources.Recall(c.memory, formKey(stream), formChoice{})
	was := choice
	if !now.Before(choice.Until) || choice.Form < 0 || choice.Form >= len(forms) {
		choice = formChoice{}
	}
	refused := func() bool {
		return errors.Is(err, errRefused) || errors.Is(err, errMemory) || errors.Is(err, errNonsense)
	}
	first := choice.Form
	for counts, err = forms[first](); refused() && choice.Form+1 < len(forms); counts, err = forms[choice.Form]() {
		choice = formChoice{Form: choice.Form + 1, Until: now.Add(formKept)}
	}
	if refused() && choice.Form > first {
		choice.Until = now.Add(day)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if choice != was || !c.hasCounted(stream) {
		if err := sources.Remember(ctx, c.memory, formKey(stream), choice); err != nil {
			return nil, err
		}
	}
	if refused() || tooMuch(err) {
		return nil, uncountable(problem.WhatOf(err))
	}
	return counts, err
}

func uncountable(why string) error { return fmt.Errorf("%w: %s", sources.ErrUncountable, why) }

// figure reads a count or a sum.
func figure(object []byte, name string) (int64, error) {
	if n, whole := jsonrow.Int(object, name); whole && n >= 0 {
		return n, nil
	}
	return 0, fmt.Errorf("%w: its %s is %.40q", errNonsense, name, string(jsonrow.Member(object, name)))
}

// summarize asks for one row of figures. It returns nil if there is none, which stands for zeros.
func (c *client) summarize(ctx context.Context, w sources.Watcher, q query) (summary []byte, err error) {
	_, err = c.aggregate(ctx, w, q, receiver{begin: func() { summary = nil }, row: func(object []byte) error {
		if summary != nil {
			return fmt.Errorf("%w: it has several rows", errNonsense)
		}
		summary = append(summary, object...)
		return nil
	}})
	return summary, err
}

// countRows asks for one figure, which the summary calls count.
func (c *client) countRows(ctx context.Context, w sources.Watcher, q query, summary step) (int64, error) {
	q.summary = summary
	object, err := c.summarize(ctx, w, q)
	if err != nil || object == nil {
		return 0, err
	}
	return figure(object, "count")
}
