package marketo_test

import (
	"context"
	"fmt"
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// forgetting is the connector with its counts told of forgotten people.
func forgetting(forgotten func(field, value string) bool) sources.Connector {
	connector := marketo.Connector
	connector.Configure = func(keys sources.Options, settings sources.Settings) sources.Opener {
		open := marketo.Connector.Configure(keys, settings)
		return func(env sources.Env) sources.Source {
			source := open(env)
			for i, stream := range source.Streams {
				if stream.Count != nil {
					source.Streams[i].Count = func(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
						req.Forgotten = forgotten
						return stream.Count(ctx, req)
					}
				}
			}
			return source
		}
	}
	return connector
}

func TestForgottenPeopleAreNoDifference(t *testing.T) {
	t.Parallel()
	a := small(t, sim.Options{}, "leads")
	a.Harness = enginetest.New(t, a.clock, forgetting(func(field, value string) bool {
		return map[string]bool{"id 1": true, "leadId 1": true, "email gone@example.com": true}[fmt.Sprint(field, " ", value)]
	}))
	a.set("start_date: 6d, streams: [leads, activities, deleted_leads]")
	a.MustSync()
	whole, at := bytesOf(a.Stats().Exports), t0.Add(-2*day)
	a.Edit(func(d *sim.Data) {
		d.Leads = append(d.Leads, sim.Row{Record: sim.Record{"id": int64(1)}, Changed: at},
			sim.Row{Record: sim.Record{"id": int64(2), "email": "gone@example.com"}, Changed: at})
		d.Activities = append(d.Activities, sim.Activity{GUID: "a", Lead: 1, Type: 2, At: at}, sim.Activity{GUID: "b", Lead: 1, Type: 37, At: at})
	})
	a.wantAgreement(3)
	if bytes := bytesOf(a.Stats().Exports); bytes > whole/5 {
		t.Errorf("verifying cost %d bytes, and reading %d", bytes, whole)
	}
}
