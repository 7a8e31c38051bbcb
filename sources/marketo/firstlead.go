package marketo

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const oldestLeadMemory = "oldest_lead"

// marketoLaunch is before any account's first lead.
var marketoLaunch = time.Date(2007, 1, 1, 0, 0, 0, 0, time.UTC)

// oldestLead finds and remembers how far back an account's leads go.
type oldestLead struct {
	client   *api.Client
	memory   sources.Memory
	endpoint string
	// lock guards the memory.
	lock *sync.Mutex
}

// withoutLeads is time in which no lead was created. It holds for one account only.
type withoutLeads struct {
	Endpoint string      `json:"endpoint"`
	Ranges   span.Ranges `json:"ranges"`
}

func (o oldestLead) recall() withoutLeads {
	known := sources.Recall(o.memory, oldestLeadMemory, withoutLeads{})
	if known.Endpoint != o.endpoint {
		return withoutLeads{Endpoint: o.endpoint}
	}
	return known
}

// noteNoLeads takes a window whose export was empty. The last months are left out: a visitor may yet become a lead.
func (o oldestLead) noteNoLeads(ctx context.Context, window span.Range) error {
	return o.remember(ctx, window.Until(o.client.Now().Add(-90*day).Truncate(day)))
}

func (o oldestLead) remember(ctx context.Context, window span.Range) error {
	o.lock.Lock()
	defer o.lock.Unlock()
	known := o.recall()
	ranges := known.Ranges.With(window)
	if ranges.Length() == known.Ranges.Length() {
		return nil
	}
	known.Ranges = ranges
	return sources.Remember(ctx, o.memory, oldestLeadMemory, known)
}

// firstLeadTime is before the oldest lead was created. Folders and lookups show only the role's workspaces, so
// it is Marketo's launch, unless the account's very first lead answers or exports have found the early years empty.
func (o oldestLead) firstLeadTime(ctx context.Context, w sources.Watcher) (time.Time, error) {
	if known := o.recall().Ranges; len(known) > 0 && !known[0].From.After(marketoLaunch) {
		return known[0].To, nil
	}
	sample, err := sampleLeads(ctx, o.client, w)
	if err != nil || len(sample) == 0 || sample[0].id != 1 || slices.ContainsFunc(sample, func(l sampledLead) bool { return l.created.Before(sample[0].created) }) {
		return marketoLaunch, err
	}
	first := sample[0].created.Truncate(day)
	return first, o.remember(ctx, span.Range{From: marketoLaunch, To: first})
}

// leadSample is some leads of all ages, in order of id. Ids count up from 1.
type leadSample []sampledLead

type sampledLead struct {
	id      int64
	created time.Time
}

// sampleLeads asks in one call for the lowest ids, and for others a tenth apart. It finds none if lookups fail.
func sampleLeads(ctx context.Context, c *api.Client, w sources.Watcher) (sample leadSample, err error) {
	ids := make([]string, valuesPerLookup)
	for i, id := 0, 0.0; i < len(ids); i++ {
		id++
		if i >= len(ids)/2 {
			id = math.Floor(id * 1.1)
		}
		ids[i] = strconv.FormatInt(int64(id), 10)
	}
	err = api.EachTokenPage(ctx, c, w, leadLookup(ids, []string{"id", "createdAt"}), func(found []record) error {
		for _, r := range found {
			id, _ := strconv.ParseInt(r.text("id"), 10, 64)
			if created, known := row.ParseTime([]byte(r.text("createdAt"))); known {
				sample = append(sample, sampledLead{id, created})
			}
		}
		return nil
	})
	if _, failed := errors.AsType[*problem.Problem](err); failed {
		return nil, nil
	}
	slices.SortFunc(sample, func(a, b sampledLead) int { return cmp.Compare(a.id, b.id) })
	return sample, err
}

// createdIn estimates how many leads were created in the ranges.
func (s leadSample) createdIn(ranges span.Ranges) (leads int64) {
	var before int64
	for _, lead := range s {
		if len(ranges.Within(span.Range{From: lead.created, To: lead.created.Add(time.Second)})) > 0 {
			leads += min(lead.id-before, lead.id/10+1) // A long gap is more likely deleted leads.
		}
		before = lead.id
	}
	return leads
}

// firstKeyTime is firstLeadTime, but never later than the start that the user has set.
func (o oldestLead) firstKeyTime(ctx context.Context, w sources.Watcher, start time.Time) (time.Time, error) {
	first, err := o.firstLeadTime(ctx, w)
	if start.Before(first) && start.After(marketoLaunch) {
		first = start.UTC().Truncate(day)
	}
	return first, err
}
