package streams

import (
	"fmt"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

// otherAccount leaves out an account under a second name, which only the config can fix.
func otherAccount(s sync.StreamStatus) bool {
	return s.Failure != nil && s.Failure.OtherAccount && !s.Failure.BadChoice
}

// asksUser means that the stream waits for a decision that only the user can make.
func asksUser(s sync.StreamStatus) bool {
	return s.State != sync.Off && (otherAccount(s) || s.PendingDeletions.Rows > 0)
}

func acceptHint(s sync.StreamStatus) string {
	switch {
	case !asksUser(s):
		return ""
	case otherAccount(s):
		return "same account"
	default:
		return "accept deletions"
	}
}

// accept settles the account first: until then, what the source lacks means nothing.
func (v *view) accept(s sync.StreamStatus) {
	switch {
	case !asksUser(s):
		v.host.Say("%s has nothing to accept", s.Name)
	case otherAccount(s):
		v.host.Confirm("Same account? "+kit.Clip(s.Source, 14)+" will add to and delete stored rows.", func() {
			v.engine.SameAccount(s.Source)
			v.host.Say("Syncing %s as the same account", s.Source)
		})
	default:
		v.host.Confirm("Read again, and take "+show.Plural(s.PendingDeletions.Rows, "row")+" as deleted if still gone?", func() {
			v.engine.AcceptDeletions(s.Name)
			v.host.Say("Accepted; reading %s again", s.Name)
		})
	}
}

// caveat is what a stream's state alone would hide: a mark beside it, and a few words if there is room.
func caveat(s sync.StreamStatus) (mark, words string) {
	switch {
	case otherAccount(s):
		mark, words = "!", "other account"
	case s.PendingDeletions.Rows > 0:
		mark, words = "!", show.Count(s.PendingDeletions.Rows)+" to delete"
	case s.Edited != "":
		mark, words = "!", "edited"
	case differs(s):
		mark, words = "!", string(wording.Differs)
	case s.Verdict != nil:
		result, _ := wording.Verdict(s)
		words = string(result)
	case s.Selection != "":
		return "*", "narrowed"
	}
	if s.Selection != "" {
		mark = "*" + mark
	}
	return mark, words
}

// pendingDeletionText names the key before the reason, which may not fit.
func pendingDeletionText(w sync.PendingDeletions) string {
	return fmt.Sprintf("Deletion of %s is pending; A accepts it. %s", show.Plural(w.Rows, "row"), kit.Sentence(w.Reason))
}

func partlyExpiredText(t sync.Timeline) string {
	return "Older days (▄) have expired for " + t.ShortLived + "."
}

func nextStep(s sync.StreamStatus) string {
	if otherAccount(s) {
		return "If it is the same account, press A. If not, give the source another name."
	}
	return kit.Sentence(strings.Replace(s.Failure.Next, "retry", "retry (r)", 1))
}
