package plan_test

import (
	"testing"

	"tapdeck/sources/row"
	"tapdeck/sync/internal/plan"
)

func TestALargeLossWaitsForTheUser(t *testing.T) {
	for name, c := range map[string]struct {
		losses   []int64
		removal  plan.Removal
		accepted bool
		waiting  int64
	}{
		"under a third":         {losses: []int64{9}, removal: plan.Removal{Live: 30}},
		"a third":               {losses: []int64{10}, removal: plan.Removal{Live: 30}, waiting: 10},
		"a third in pieces":     {losses: []int64{4, 3, 3}, removal: plan.Removal{Live: 30}, waiting: 10},
		"under five rows":       {losses: []int64{4}, removal: plan.Removal{Live: 5}},
		"all of a small table":  {losses: []int64{2}, removal: plan.Removal{Live: 2}, waiting: 2},
		"back under other keys": {losses: []int64{30}, removal: plan.Removal{Live: 30, Replaced: 25}},
		"rewritten":             {losses: []int64{30}, removal: plan.Removal{Live: 30, Rewritten: true}},
		"accepted":              {losses: []int64{30}, removal: plan.Removal{Live: 30}, accepted: true},
	} {
		var d plan.Deletions
		var all, going int64
		for _, rows := range c.losses {
			d.PendingDeletions, all = append(d.PendingDeletions, plan.PendingDeletion{Table: "t", Rows: rows, Due: &c.removal}), all+rows
		}
		for _, one := range d.TakeDue(c.accepted) {
			going += one.Rows
		}
		waiting, _ := d.AwaitingUser()
		want(t, name, []int64{waiting, going}, []int64{c.waiting, all - c.waiting})
	}
}

func TestASweepSettlesOnlyThePendingDeletionsInItsScope(t *testing.T) {
	only := func(values ...int64) row.Match { return row.Match{Column: "type", Values: values} }
	for name, c := range map[string]struct {
		table string
		scope row.Scope
		left  int
	}{
		"the same scope": {"t", row.Scope{Window: between(2, 4), Only: only(1, 2)}, 0},
		"the table":      {"t", row.Scope{}, 0},
		"another table":  {"u", row.Scope{}, 1},
		"one of 2 days":  {"t", row.Scope{Window: between(3, 4)}, 1},
		"one of 2 types": {"t", row.Scope{Only: only(1)}, 1},
		"some parents":   {"t", row.Scope{Parents: []string{"7"}, Rewritten: true}, 1},
	} {
		var b plan.Bookmark
		b.PendingDeletions = []plan.PendingDeletion{{Table: "t", Rows: 9, Ranges: days(2, 4), Only: only(1, 2)}}
		b.NoteAbsent(c.table, c.scope, nil)
		want(t, name, len(b.PendingDeletions), c.left)
	}
}

func TestRowsThatComeBackHaveAllLaterTimeReadAgain(t *testing.T) {
	s := newStream()
	s.run(10)
	s.book.PendingDeletions = []plan.PendingDeletion{{Table: "t", Rows: 9, Ranges: days(4, 5)}}
	want(t, "while they are missing", s.run(10), days(4, 5))
	s.book.NoteAbsent("t", row.Scope{Window: between(4, 5)}, nil)
	want(t, "once they are back", s.run(10), days(4, 10))
}

func TestAnAcceptedFinalLossGoesWithoutAnotherRead(t *testing.T) {
	var b plan.Bookmark
	b.PendingDeletions = []plan.PendingDeletion{{Table: "t", Rows: 9, Due: &plan.Removal{Live: 9, Final: true}}}
	want(t, "going unasked", b.TakeDue(false), nil)
	b.RecheckDeletions()
	want(t, "going once accepted", len(b.TakeDue(true)), 1)
	want(t, "left", b.PendingDeletions, nil)
}
