package streams

import (
	"context"

	"tapdeck/sync"
)

// pricer is an Engine that can say what a command would cost.
type pricer interface {
	Estimate(ctx context.Context, stream string, proposed sync.Proposal) (sync.Estimate, error)
}

var _ pricer = (*sync.Engine)(nil)

// offer asks before a command that spends. With an engine that knows no prices, only a restart needs a yes.
func (v *view) offer(question string, s sync.StreamStatus, proposed sync.Proposal, yes func()) {
	switch engine, prices := v.engine.(pricer); {
	case prices:
		v.host.Offer(question, func(ctx context.Context) (sync.Estimate, error) { return engine.Estimate(ctx, s.Name, proposed) }, yes)
	case proposed.Restart:
		v.host.Confirm(question, yes)
	default:
		yes()
	}
}
