package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// Defaults that no connector varies, and the limits of the shared keys.
const (
	defaultAge            = 90 * 24 * time.Hour
	defaultRequestTimeout = 5 * time.Minute
	defaultRetryDelay     = time.Second
	defaultMaxRetries     = 8

	mostRetries = 1000
)

// defaultsOf fills in what a connector has left out and could not run without.
func defaultsOf(connector sources.Connector) sources.Settings {
	s := connector.Defaults
	s.Concurrency, s.Interval = cmp.Or(s.Concurrency, 1), cmp.Or(s.Interval, time.Hour)
	if s.Streams == nil {
		s.Streams = []string{"*"}
	}
	return s
}

// readSettings reads the shared keys, except those that name streams.
func readSettings(keys *section, s sources.Settings, zone *time.Location) sources.Settings {
	s.Timezone, s.Start = zone, keys.start("start_date", zone)
	s.End = parsed(keys, "end_date", time.Time{}, func(text string) (time.Time, error) { return parse.End(text, zone) })
	keys.understood("end_date", s.End.In(zone))
	if !s.End.IsZero() && !s.End.After(s.Start.At) {
		keys.Reject("end_date", "lies before start_date; change one of the two")
	}
	s.RequestTimeout = keys.Duration("request_timeout", defaultRequestTimeout, time.Millisecond)
	s.RetryDelay = keys.Duration("retry_delay", defaultRetryDelay, time.Millisecond)
	s.MaxRetries = keys.Int("max_retries", defaultMaxRetries, 0, mostRetries)
	s.Concurrency = keys.Int("concurrency", s.Concurrency, 1, sources.MaxConcurrency)
	s.RateLimit = parsed(keys, "rate_limit", s.RateLimit, ParseRate)
	s.RateIsDefault = keys.get("rate_limit") == nil || keys.get("rate_limit") == ""
	s.Lag = keys.Duration("lag", s.Lag, 0)
	s.Interval = keys.Duration("interval", s.Interval, time.Millisecond)
	s.TLS = keys.certificates()
	return s
}

func (s *section) certificates() certs.Set {
	set, err := certs.Files{CAFile: s.Path(certs.CAFile), ClientCert: s.Path(certs.ClientCert), ClientKey: s.Path(certs.ClientKey)}.Load()
	if mistake, mistaken := errors.AsType[*certs.Error](err); mistaken {
		s.Reject(mistake.Key, mistake.Why)
	}
	return set
}

func (s *section) start(key string, zone *time.Location) sources.Start {
	start := parsed(s, key, sources.Start{Age: defaultAge}, func(text string) (sources.Start, error) { return ParseStart(text, zone) })
	if !start.At.IsZero() {
		s.understood(key, sources.Start{At: start.At.In(zone)})
	}
	return start
}

// ParseStart reads a date in the zone, or an age such as 30d.
func ParseStart(text string, zone *time.Location) (sources.Start, error) {
	if parse.IsAge(text) {
		age, err := parse.Age(text)
		if age.Months == 0 {
			return sources.Start{Age: age.Length}, err
		}
		return sources.Start{Age: age.Length, Months: age.Months, Zone: zone}, err
	}
	at, _, err := parse.Date(text, zone)
	if epoch := time.Unix(0, 0).UTC(); err == nil && at.Before(epoch) {
		// East of Greenwich, the first day of 1970 begins earlier.
		if at.In(zone).Year() < epoch.Year() {
			err = errors.New("lies before 1970; write a later date")
		}
		at = epoch
	}
	return sources.Start{At: at.Truncate(time.Second)}, err
}

// ParseRate reads calls per time, such as 100/20s or 10/s.
func ParseRate(text string) (sources.Rate, error) {
	count, length, _ := strings.Cut(text, "/")
	calls, countErr := strconv.Atoi(strings.TrimSpace(count))
	per, err := parse.Duration(length)
	if err != nil {
		per, err = parse.Duration("1" + length)
	}
	if countErr != nil || err != nil || calls < 1 || calls > sources.MaxCalls || per <= 0 {
		return sources.Rate{}, fmt.Errorf("%.40q is not a rate; write from 1 to %d calls per time, such as 100/20s", text, sources.MaxCalls)
	}
	return sources.Rate{Calls: calls, Per: per}, nil
}

func readStreams(keys *section, source string, streams []sources.Stream, defaults []string) []string {
	typed := keys.List("streams")
	if typed == nil {
		return defaults
	}
	patterns := make([]string, len(typed))
	for i, text := range typed {
		patterns[i] = streamPattern(keys, "streams", text, source, streams)
	}
	return patterns
}

func readStarts(keys *section, source string, streams []sources.Stream, zone *time.Location) map[string]sources.Start {
	starts := map[string]sources.Start{}
	for _, key := range keys.Keys() {
		name := streamPattern(keys, key, key, source, streams)
		if sources.IsGlob(name) {
			keys.Reject(key, "must name one stream, without a glob")
		}
		starts[name] = keys.start(key, zone)
	}
	return starts
}

func streamPattern(keys *section, key, typed, source string, streams []sources.Stream) string {
	pattern, found := StreamPattern(typed, source, streams)
	if !found {
		var names []string
		for _, stream := range streams {
			names = append(names, stream.Name)
		}
		keys.Reject(key, fmt.Sprintf("%.60q is not a stream; %s", typed, parse.Suggest(pattern, names)))
	}
	return pattern
}

// StreamPattern spells a stream's name or glob as sources.Select wants it,
// whatever its case, and with or without the source's prefix.
func StreamPattern(typed, source string, streams []sources.Stream) (pattern string, found bool) {
	pattern = strings.ToLower(strings.TrimSpace(typed))
	if !sources.IsGlob(pattern) {
		pattern = names.SnakeCase(typed)
	}
	pattern = strings.TrimPrefix(pattern, source+"_")
	for _, stream := range streams {
		if strings.ReplaceAll(stream.Name, "_", "") == strings.ReplaceAll(pattern, "_", "") {
			return stream.Name, true
		}
	}
	chosen, _ := sources.Select(streams, []string{pattern})
	return pattern, len(chosen) > 0
}

const excludeKey = "exclude_fields"

// sharedExclusion is `exclude_fields` at the top level.
type sharedExclusion struct {
	fields    []string
	oneSource bool
}

// readExclusion adds a source's excluded fields to those of all sources.
func readExclusion(keys *section, shared sharedExclusion) (all, own sources.Exclusion) {
	own = keys.List(excludeKey)
	all = slices.Concat(own, shared.fields)
	if shared.oneSource {
		return all, all
	}
	return all, own
}

func checkExclusion(keys *section, excluded sources.Exclusion, streams []sources.Stream, selection []string) {
	chosen, _ := sources.Select(streams, selection)
	for _, stream := range chosen {
		if err := excluded.Check(stream); err != nil {
			keys.Reject(excludeKey, err.Error())
			break
		}
	}
}
