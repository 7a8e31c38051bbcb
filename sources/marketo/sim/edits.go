package sim

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Edit lets a test read or change the account while the server runs.
func (s *Server) Edit(edit func(*Data)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp() // Jobs that have started must not see the change.
	edit(s.data)
}

// SetCustomField changes a lead now, without moving its updatedAt column, as Marketo does.
func (s *Server) SetCustomField(id int64, field string, value any) {
	s.Edit(func(d *Data) {
		lead := &d.Leads[slices.IndexFunc(d.Leads, func(r Row) bool { return r.Record["id"] == id })]
		lead.Record[field], lead.Changed = value, s.now.Truncate(time.Second)
	})
}

// DeleteLead removes a lead now, and adds it to the feed.
func (s *Server) DeleteLead(id int64) {
	s.Edit(func(d *Data) {
		d.Leads = slices.DeleteFunc(d.Leads, func(r Row) bool { return r.Record["id"] == id })
		d.Activities = append(d.Activities, Activity{GUID: s.ids.next(), Lead: id, Type: deleteLead, At: s.now.Truncate(time.Second), Target: id})
	})
}

// MergeLeads removes the loser now, and leaves only an activity to tell of it.
func (s *Server) MergeLeads(winner, loser int64) { s.Edit(func(*Data) { s.merge(winner, loser) }) }

func (s *Server) merge(winner, loser int64) {
	d := s.data
	d.Leads = slices.DeleteFunc(d.Leads, func(r Row) bool { return r.Record["id"] == loser })
	if !slices.ContainsFunc(d.ActivityTypes, func(t ActivityType) bool { return t.ID == mergeLeads }) {
		d.ActivityTypes = append(slices.Clip(d.ActivityTypes), ActivityType{mergeLeads, "Merge Leads", []Field{{"Merge IDs", "array"}}})
	}
	lead, other := winner, loser
	if s.options.MergesOnLoser {
		lead, other = loser, winner
	}
	attributes, _ := json.Marshal(object{"Merge IDs": []int64{other}, "Master Updated": false})
	d.Activities = append(d.Activities, Activity{GUID: s.ids.next(), Lead: lead, Type: mergeLeads, At: s.now.Truncate(time.Second), Attributes: string(attributes)})
}

// Backdate commits an activity now, under a date that lies the given time back, and returns it.
func (s *Server) Backdate(lead int64, late time.Duration) (a Activity) {
	const fillOutForm = 2
	s.Edit(func(d *Data) {
		a = Activity{GUID: s.ids.next(), Lead: lead, Type: fillOutForm, At: s.now.Add(-late).Truncate(time.Second), Attributes: `{"Webpage ID":1}`}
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
