package marketo

import (
	"context"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	// leadsPerPage are read from the file at once.
	leadsPerPage = 20 * valuesPerLookup
	// visitorsKept is how long after it was created a visitor may become a lead.
	visitorsKept = 90 * day
)

// storedLeads are the file's leads, as a source of keys. Only an export knows of those that are new or changed since.
type storedLeads struct {
	sources.Held
	// since is zero if the file cannot serve. byChange means that the export goes by updatedAt, and not by createdAt.
	since    time.Time
	byChange bool
}

func (k leadKeys) held() (sources.Held, error) {
	if k.env.Held == nil || k.env.Extract {
		return sources.Held{}, nil
	}
	return k.env.Held("leads")
}

// stored returns the file's leads if they are all there with the fields, and spare an export.
func (k leadKeys) stored(ctx context.Context, w sources.Watcher, held sources.Held, fields []string) (storedLeads, error) {
	if len(held.Covered) == 0 || len(held.Parts) == 0 || slices.ContainsFunc(fields, func(name string) bool { return !slices.Contains(held.Fields, name) }) {
		return storedLeads{}, nil
	}
	first, err := k.oldest.firstLeadTime(ctx, w)
	at := slices.IndexFunc(held.Covered, func(r span.Range) bool { return !r.From.After(first) && r.To.After(first) })
	if err != nil || at < 0 {
		return storedLeads{}, err
	}
	s := storedLeads{Held: held, byChange: strings.HasPrefix(held.Parts[0], byChange) && !k.changes.lacking()}
	late := k.attributionWindow
	if !s.byChange {
		// Nothing tells which of the older leads have changed, so only what cannot change is of use.
		if slices.ContainsFunc(fields, func(name string) bool { return name != "id" && name != "createdAt" }) {
			return storedLeads{}, nil
		}
		late = visitorsKept
	}
	s.since = held.Covered[at].To.Add(-late).Truncate(day)
	if k.exportsSince(s.since) >= k.exportsSince(first) {
		return storedLeads{}, nil
	}
	return s, nil
}

func (k leadKeys) exportsSince(from time.Time) int {
	return int(k.client.Now().Sub(from)/k.exports.Longest) + 1
}

func (s storedLeads) serves() bool { return !s.since.IsZero() }

// each passes on the leads a page at a time.
func (s storedLeads) each(ctx context.Context, page sources.HeldPage, see func(leads [][]string) error) error {
	for page.Most = leadsPerPage; ctx.Err() == nil; {
		leads, err := s.Page(page)
		if err != nil || len(leads) == 0 {
			return err
		}
		if err := see(leads); err != nil || len(leads) < page.Most {
			return err
		}
		page.After = leads[len(leads)-1][0]
	}
	return ctx.Err()
}
