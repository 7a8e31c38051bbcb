package demo

import (
	"fmt"
	"strings"
	"time"

	"tapdeck/internal/clock"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

// marketoStreams are the defaults but for activities, and the members that a ready-made query needs.
const marketoStreams = "leads, deleted_leads, activity_types, programs, campaigns, lists, program_members"

// Start serves the demo. If it is watched, it is paced to last about a minute,
// and one stream fails so that there is something to retry. First it calls syncEarlier for some past days.
func Start(clk clock.Clock, watched bool, syncEarlier SyncFunc) (*Servers, error) {
	a := storyAccount(clk.Now())
	a.Marketo, a.Pendo = marketosim.Options{Clock: clk, RateWindow: 100 * time.Millisecond}, pendosim.Options{Clock: clk}
	marketoRate, pendoRate, poll, delay := "100/100ms", "1000/1s", "10ms", "20ms"
	if watched {
		a.Marketo.RateLimit, a.Marketo.RateWindow = 40, 5*time.Second
		a.Marketo.JobTime, a.Marketo.Latency = 3*time.Second, 60*time.Millisecond
		a.Marketo.Neighbour = marketosim.Neighbour{Earlier: 11_200, Calls: 80, After: 14 * time.Second, For: 9 * time.Second}
		a.Pendo.Latency = 450 * time.Millisecond
		marketoRate, pendoRate, poll, delay = "35/5s", "10/1s", "1s", "1s"
	}
	marketoData, pendoData := a.generate()
	s, err := listen(a)
	if err != nil {
		return nil, err
	}
	changes, err := s.livePast(clk, marketoData, pendoData, syncEarlier)
	if err != nil {
		s.Close()
		return nil, err
	}
	marketo, pendo := marketosim.New(a.Marketo, marketoData), pendosim.New(a.Pendo, pendoData)
	marketo.Inject(marketosim.Fault{Match: "file.json", Kind: marketosim.Cut, Skip: 3})
	pendo.Inject(pendosim.Fault{Match: "aggregation", Kind: pendosim.ServerError, Skip: 12})
	if watched {
		pendo.Inject(pendosim.Fault{Match: "aggregation", Kind: pendosim.Throttled, Skip: 150, RetryAfter: 4 * time.Second})
		marketo.Inject(marketosim.Fault{Match: "activities/export/create", Kind: marketosim.APIError, Code: "603", Skip: 3})
	} else {
		marketo.Inject(marketosim.Fault{Match: "status.json", Kind: marketosim.APIError, Code: "606", Skip: 2})
	}
	s.answerWith(changing{marketo, changes, clk}, pendo)
	shared := "    rate_limit: %s\n    retry_delay: %s\n    interval: 45s\n    start_date: " + firstDay(a.Now).Format(time.DateOnly) + "\n"
	s.Config = s.config(
		fmt.Sprintf(shared+"    poll_interval: %s\n    max_export_days: 9\n    streams: [%s]", marketoRate, delay, poll,
			strings.Replace(marketoStreams, "leads,", "leads, activities,", 1)+", program_costs, opportunities, opportunity_roles"),
		fmt.Sprintf(shared, pendoRate, delay))
	return s, nil
}
