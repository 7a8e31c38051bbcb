package sync

import (
	"fmt"
	"strings"
	"time"
)

// Incomplete is a run in which some streams did not finish their pass.
type Incomplete struct {
	// Failed streams met an error; Waiting ones a spent daily budget.
	Failed, Waiting []StreamStatus
}

func incomplete(snapshot Snapshot) error {
	var result Incomplete
	complete := true
	for _, s := range snapshot.Streams {
		complete = complete && s.State == Done
		switch s.State {
		case Failed:
			result.Failed = append(result.Failed, s)
		case Waiting:
			result.Waiting = append(result.Waiting, s)
		default:
		}
	}
	if complete {
		return nil
	}
	return &result
}

// Error names each cause once, with the streams that it stopped.
func (i *Incomplete) Error() string {
	var causes []string
	streams := map[string][]string{}
	add := func(stream, cause string) {
		if streams[cause] == nil {
			causes = append(causes, cause)
		}
		streams[cause] = append(streams[cause], stream)
	}
	for _, s := range i.Failed {
		add(s.Name, fmt.Sprintf("failed: %s; %s", s.Failure.What, s.Failure.Next))
	}
	for _, s := range i.Waiting {
		until := s.Wait.Until.Local().Truncate(time.Minute).Format("2006-01-02 15:04 MST")
		add(s.Name, fmt.Sprintf("stopped: %s; run again after %s, or use --wait", s.Wait.Reason, until))
	}
	for _, s := range i.Waiting {
		if s.Offer.Key != "" {
			add(s.Name, "need not wait: "+s.Offer.String())
		}
	}
	for n, cause := range causes {
		causes[n] = strings.Join(streams[cause], ", ") + " " + cause
	}
	return strings.Join(causes, ". ")
}
