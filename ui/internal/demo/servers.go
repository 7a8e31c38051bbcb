// Package demo serves the simulators on loopback, for `tapdeck demo` and `tapdeck sim`.
package demo

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

// Servers are both simulators, listening.
type Servers struct {
	// Config is a config whose sources are these servers.
	Config string

	marketoURL, pendoURL string
	marketo, pendo       atomic.Pointer[simulator]
	closers              []func()
}

// Account describes the simulated customer.
type Account struct {
	Marketo marketosim.Options
	Pendo   pendosim.Options
	// The data covers Days up to Now, with about RowsPerDay activities a day.
	Now              time.Time
	Days, RowsPerDay int
	Awkward          bool
	// Launch, if set, is the day of a launch that shows in both sources.
	Launch time.Time
	// A port of 0 is any free one.
	MarketoPort, PendoPort int
}

func (a Account) generate() (*marketosim.Data, *pendosim.Data) {
	// The data runs on past now, so that later passes find new rows.
	from, to := a.Now.AddDate(0, 0, -a.Days), a.Now.Add(24*time.Hour)
	marketo := marketosim.Generate(marketosim.Spec{
		Sales: true, Launch: a.Launch,
		From: from, To: to, LeadsPerDay: max(a.RowsPerDay/8, 1), ActivitiesPerDay: a.RowsPerDay, Programs: 24, Awkward: a.Awkward, Funnels: true,
	})
	pendo := pendosim.Generate(pendosim.Spec{
		From: from, To: to, EventsPerDay: max(a.RowsPerDay/8, 1), PerDay: map[string]int{pendosim.GuideEvents: a.RowsPerDay},
		Visitors: min(a.RowsPerDay, 2000), Awkward: a.Awkward, Habits: true, Launch: a.Launch,
	})
	return marketo, pendo
}

// simulator is either vendor's.
type simulator interface {
	http.Handler
	Close()
}

// answerWith puts simulators behind the addresses, in place of any before them.
func (s *Servers) answerWith(marketo, pendo simulator) {
	s.marketo.Store(&marketo)
	s.pendo.Store(&pendo)
	s.closers = append(s.closers, marketo.Close, pendo.Close)
}

func listen(a Account) (s *Servers, err error) {
	s = new(Servers)
	s.marketoURL, err = s.serve(&s.marketo, a.MarketoPort)
	if err == nil {
		s.pendoURL, err = s.serve(&s.pendo, a.PendoPort)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Servers) serve(current *atomic.Pointer[simulator], port int) (url string, err error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return "", fmt.Errorf("cannot serve the simulators: %w", err)
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if simulator := current.Load(); simulator != nil {
			(*simulator).ServeHTTP(w, r)
		} else {
			http.Error(w, "starting", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	s.closers = append(s.closers, func() { _ = server.Close() })
	return "http://" + listener.Addr().String(), nil
}

// Close stops the servers.
func (s *Servers) Close() {
	for _, stop := range s.closers {
		stop()
	}
}

// config completes each source's own keys with its address and credentials.
func (s *Servers) config(marketoKeys, pendoKeys string) string {
	return fmt.Sprintf(`sources:
  marketo:
    endpoint: %s
    client_id: %s
    client_secret: %q
%s
  pendo:
    endpoint: %s
    integration_key: %s
%s
`, s.marketoURL, marketosim.ClientID, marketosim.ClientSecret, marketoKeys, s.pendoURL, pendosim.IntegrationKey, pendoKeys)
}
