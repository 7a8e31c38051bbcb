package extract

import (
	"context"
	"errors"
	"os"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/selection"
	"tapdeck/ui/internal/wording"
)

// offer checks the form and shows its cost before anything is spent.
func (v *view) offer(s subject, fresh bool) {
	if v.running.Doing != "" {
		v.host.Say("An extract is under way; esc stops it")
		return
	}
	checked, err := v.form(s).Check(s.source, s.bare(), v.host.Frame().Now)
	checked.Fresh = fresh
	file, options, fileErr := export.Destination(v.output(s))
	err = errors.Join(err, fileErr)
	if err == nil {
		err = export.Writable(file, v.host.Inputs())
	}
	if err != nil {
		v.fail("Not extracted", err)
		return
	}
	ask := "Extract to "
	if _, err := os.Stat(file); err == nil {
		ask = "Extract, and replace "
	}
	v.offerProposal(checked.Table, sync.Proposal{Extract: &checked.Extract}, ask+kit.Clip(file, 40)+"?", func() { v.run(checked, file, options) })
}

func (v *view) offerProposal(stream string, proposed sync.Proposal, ask string, yes func()) {
	v.outcome = outcome{}
	v.host.Offer(ask, func(ctx context.Context) (sync.Estimate, error) { return v.engine.Estimate(ctx, stream, proposed) }, yes)
}

func (v *view) run(checked selection.Checked, file string, options export.Options) {
	type written struct {
		answer sync.Answer
		rows   int64
	}
	v.extracting = checked.Table
	kit.Start(v.host, &v.running, "Extracting", func(ctx context.Context) (written, error) {
		delivered := make(chan written, 1)
		checked.Deliver = func(ctx context.Context, a sync.Answer) error {
			sql, err := a.Rows.SQL(v.database)
			if err != nil {
				return err
			}
			return query.Read(ctx, v.database, query.Request{SQL: sql}, func(result *query.Result) error {
				rows, err := export.ToFile(file, v.host.Inputs(), result, options)
				if err == nil {
					delivered <- written{a, rows}
				}
				return err
			})
		}
		if err := v.engine.Extract(ctx, checked.Table, checked.Extract); err != nil {
			return written{}, err
		}
		return <-delivered, nil
	}, func(w written, err error) {
		if err != nil {
			v.fail("Nothing was written", err)
			v.host.Say("The extract failed; 5 says why")
			return
		}
		v.outcome = outcome{title: "Wrote " + file, text: wording.ExtractSummary(w.answer, w.rows, v.host.Frame().Now) + ".", warnings: wording.ExtractCaveats(w.answer, v.host.Frame().Now.Location())}
		v.host.Say("Wrote %s", file)
	})
}

// offerToSave makes one field a setting of the sync.
func (v *view) offerToSave(s subject, f field) {
	var change config.Change
	switch {
	case f.key == sinceKey && s.Kind == sources.Windowed:
		change = config.Change{Key: "start_dates." + s.bare(), Values: v.values[sinceKey]}
	case f.selector != nil && f.selector.Narrows(s.bare()):
		change = v.change(f)
	default:
		v.host.Say("The sync of this stream has no such setting; S saves a start or a selection")
		return
	}
	changed, err := s.source.With(change)
	if err != nil {
		v.fail("Not saved", err)
		return
	}
	ask, done := "Set "+change.Key+" for the sync?", change.Key+" is now "+strings.Join(change.Values, ", ")
	if len(change.Values) == 0 {
		ask, done = "Remove "+change.Key+" from the sync?", change.Key+" is removed"
	}
	proposed := sync.Proposal{Source: new(selection.ForEngine(changed))}
	v.offerProposal(s.Name, proposed, ask, func() {
		if err := v.host.Change(s.StreamStatus, change); err != nil {
			v.fail("Not saved", err)
			return
		}
		v.outcome = outcome{title: "Saved in " + v.host.ConfigPath(), text: done + ". Stored rows are kept."}
		if v.host.ConfigPath() == "" {
			v.outcome.title = "Changed until you quit"
		}
	})
}
