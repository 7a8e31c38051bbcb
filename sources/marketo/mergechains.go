package marketo

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"tapdeck/sources/row"
)

// merge is one Merge Leads activity. Which of its leads survived is not documented.
type merge struct {
	at time.Time
	// leads has the activity's own lead first.
	leads []int64
}

var number = regexp.MustCompile(`\d+(\.\d+)?`)

// newMerge takes the ids in any spelling: an array of numbers or of strings, or one string.
func newMerge(at time.Time, lead, others []byte) *merge {
	m := &merge{at: at}
	for _, text := range append([][]byte{lead}, number.FindAll(others, -1)...) {
		if id, whole := row.ParseInteger(text); whole && (len(m.leads) == 0 || id != m.leads[0]) {
			m.leads = append(m.leads, id)
		}
	}
	return m
}

// mergeGraph has the merges that each lead took part in.
type mergeGraph map[int64][]*merge

// link adds merges, and returns them with all that share a lead with them, directly or not, newest first.
func (g mergeGraph) link(merges []*merge) (linked []*merge) {
	var queue []int64
	for _, m := range merges {
		same := func(other *merge) bool { return other.at.Equal(m.at) && slices.Equal(other.leads, m.leads) }
		if len(m.leads) < 2 || m.at.IsZero() {
			continue
		}
		queue = append(queue, m.leads[0])
		if slices.ContainsFunc(g[m.leads[1]], same) {
			continue
		}
		for _, id := range m.leads {
			g[id] = append(g[id], m)
		}
	}
	visited, taken := map[int64]bool{}, map[*merge]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if visited[queue[0]] {
			continue
		}
		visited[queue[0]] = true
		for _, m := range g[queue[0]] {
			if !taken[m] {
				taken[m], linked, queue = true, append(linked, m), append(queue, m.leads...)
			}
		}
	}
	slices.SortStableFunc(linked, func(a, b *merge) int { return b.at.Compare(a.at) })
	return linked
}

// mergedLead is where a lead went, and when.
type mergedLead struct {
	into int64
	at   time.Time
}

// followMerges finds the survivor of each lead that is gone, given merges newest first.
// It also returns the merges that lead to no living lead.
func followMerges(merges []*merge, alive map[int64]bool) (gone map[int64]mergedLead, open []*merge) {
	gone = map[int64]mergedLead{}
	survivorOf := func(id int64) int64 {
		if alive[id] {
			return id
		}
		return gone[id].into
	}
	// Merges within one second come in no order, so they can take several rounds.
	for {
		open = nil
		for _, m := range merges {
			var survivors []int64
			for _, id := range m.leads {
				if survivor := survivorOf(id); survivor != 0 {
					survivors = append(survivors, survivor)
				}
			}
			if len(survivors) == 0 {
				open = append(open, m)
			}
			survivor := survivorOf(m.leads[0])
			survivors = slices.Compact(survivors)
			if len(survivors) == 1 {
				survivor = cmp.Or(survivor, survivors[0])
			}
			for _, id := range m.leads {
				if survivor != 0 && survivorOf(id) == 0 {
					gone[id] = mergedLead{into: survivor, at: m.at}
				}
			}
		}
		if len(open) == len(merges) {
			return gone, open
		}
		merges = open
	}
}
