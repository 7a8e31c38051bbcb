package streams

import (
	"tapdeck/sources/config"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

func hasOffer(s sync.StreamStatus) bool { return s.State == sync.Waiting && s.Offer.Key != "" }

func offerHint(s sync.StreamStatus) string {
	if hasOffer(s) {
		return "use calls"
	}
	return ""
}

// offerText names the key before the cost, which may not fit.
func offerText(s sync.StreamStatus) string { return "F goes on now: " + s.Offer.Text + "." }

func (v *view) takeOffer(s sync.StreamStatus) {
	if !hasOffer(s) {
		v.host.Say("%s is not waiting for exports that calls could replace", s.Name)
		return
	}
	v.host.Confirm("Spend shared calls, now and whenever exports run out?", func() {
		if err := v.host.Change(s, config.Change{Key: s.Offer.Key, Values: []string{"true"}}); err != nil {
			kit.Explain(v.host, "Not turned on", err.Error())
			return
		}
		v.host.Say("Set %s: true; going on by calls", s.Offer.Key)
	})
}
