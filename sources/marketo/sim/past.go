package sim

import (
	"maps"
	"slices"
	"time"
)

// Backdate commits an activity now, under a date that lies the given time back, and returns it.
func (s *Server) Backdate(lead int64, late time.Duration) (a Activity) {
	const fillOutForm = 2
	s.Edit(func(d *Data) {
		a = Activity{GUID: s.newID(), Lead: lead, Type: fillOutForm, At: s.now.Add(-late).Truncate(time.Second), Attributes: `{"Webpage ID":1}`}
		d.Activities = append(d.Activities, a)
	})
	return a
}

// LeadIDs lists the leads that exist now.
func (s *Server) LeadIDs() (ids []int64) {
	s.Edit(func(d *Data) {
		for _, lead := range d.Leads {
			if created, _ := lead.Record["createdAt"].(time.Time); !created.After(s.now) {
				id, _ := lead.Record["id"].(int64)
				ids = append(ids, id)
			}
		}
	})
	return ids
}

// Absorb is MergeLeads in which the winner also inherits the loser's activities, under their
// old keys and dates, and its memberships.
func (s *Server) Absorb(winner, loser int64) {
	s.Edit(func(d *Data) {
		for i := range d.Activities {
			if a := &d.Activities[i]; a.Lead == loser && a.Type != mergeLeads {
				a.Lead = winner
			}
		}
		d.inheritMemberships(winner, loser)
		s.merge(winner, loser)
	})
}

// inheritMemberships keeps the winner's own where both have one.
func (d *Data) inheritMemberships(winner, loser int64) {
	for list, ids := range d.ListMembers {
		if slices.Contains(ids, loser) {
			others := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return id == loser || id == winner })
			d.ListMembers[list] = append(others, winner)
		}
	}
	var members []Record
	for _, m := range d.ProgramMembers {
		if m["leadId"] == loser {
			if slices.ContainsFunc(d.ProgramMembers, func(o Record) bool { return o["leadId"] == winner && o["programId"] == m["programId"] }) {
				continue
			}
			m = maps.Clone(m)
			m["leadId"] = winner
		}
		members = append(members, m)
	}
	d.ProgramMembers = members
}
