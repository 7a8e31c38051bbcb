package sim

import "fmt"

// byList reports whether the order filters by a list.
func (o order) byList() bool { return o.Filter.StaticList != 0 || o.Filter.SmartList != 0 }

// checkList is checkFilter for an order by list, which takes no other filter.
func (x *exports) checkList(o *order, object string) string {
	f := o.Filter
	switch {
	case object == "activities" || object == "program/members" || (f.StaticList != 0 && f.SmartList != 0) ||
		o.window() != nil || f.Types != nil || f.ProgramID != 0 || f.ProgramIDs != nil:
		return "Invalid filter"
	case f.StaticList != 0 && !x.data.has("lists", f.StaticList):
		return fmt.Sprintf("Static list %d not found", f.StaticList)
	case f.SmartList != 0 && !x.data.has("smartLists", f.SmartList):
		return fmt.Sprintf("Smart list %d not found", f.SmartList)
	default:
		return ""
	}
}

// membersOf has the ids of the leads on an order's list.
func (x *exports) membersOf(o order) map[int64]bool {
	ids, members := x.data.ListMembers[o.Filter.StaticList], map[int64]bool{}
	if o.Filter.SmartList != 0 {
		ids = x.data.SmartMembers[o.Filter.SmartList]
	}
	for _, id := range ids {
		members[id] = true
	}
	return members
}

// onList passes on the leads of a job's list, or the custom object records that are linked to them.
func (x *exports) onList(j *job, rows []Row, yield func(Record) bool) {
	members, field := x.membersOf(j.order), "leadId"
	if j.object == "leads" {
		field = "id"
	}
	for _, row := range rows {
		if id, _ := row.Record[field].(int64); members[id] && !yield(row.Record) {
			return
		}
	}
}
