package pendo_test

import (
	"testing"
	"time"

	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	enginetest.Conform(t, enginetest.Subject{
		Connector: pendo.Connector,
		Keys:      "endpoint: $URL/api/v1/, integration_key: " + sim.IntegrationKey + ", rate_limit: 1000/s, concurrency: 1, start_date: 14h, lag: 6h, page_limit: 12",
		Now:       t0,
		Account: func(h *enginetest.Harness, stream string) enginetest.Account {
			spec := sim.Spec{From: t0.Add(-13 * time.Hour), To: t0.Add(-time.Hour), EventsPerDay: 10, Visitors: 6, TieSize: 3, Awkward: true}
			s := &subscription{Server: sim.New(sim.Options{Clock: h.Options.Clock}, sim.Generate(spec))}
			return enginetest.Account{
				Handler: s.Server,
				Rows:    func() []enginetest.Row { return storedRows(s.truth(stream)) },
				Delete:  func(row enginetest.Row) { s.delete(stream, row) },
			}
		},
	})
}

func (s *subscription) delete(stream string, row enginetest.Row) {
	if stream == "metadata_schemas" {
		source := map[any]string{"visitor": sim.VisitorSchema, "account": sim.AccountSchema}[row["kind"]]
		s.Update(source, sim.Where(nil), func(r sim.Record) { delete(r[row["group"].(string)].(sim.Record), row["field"].(string)) })
		return
	}
	s.Remove(simNames[stream], func(r sim.Record) bool {
		return enginetest.Difference(storedRows([]sim.Record{r}), []enginetest.Row{row}) == ""
	})
}
