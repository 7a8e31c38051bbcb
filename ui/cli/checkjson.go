package cli

import (
	"context"
	"errors"
	"time"

	"tapdeck/sources/config"
)

// sourceReport is one source in `check --json`. Its keys, and those of its parts, are public.
type sourceReport struct {
	Source   string          `json:"source"`
	Type     string          `json:"type"`
	Host     string          `json:"host,omitempty"`
	OK       bool            `json:"ok"`
	Findings []findingReport `json:"findings"`
	Quota    []quotaEntry    `json:"quota"`
	Usage    []usageEntry    `json:"usage"`
	NoQuota  string          `json:"quota_note,omitempty"`
}

type findingReport struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Warning bool   `json:"warning,omitempty"`
	Detail  string `json:"detail"`
}

type quotaEntry struct {
	Name   string    `json:"name"`
	Used   int64     `json:"used"`
	Limit  int64     `json:"limit"`
	Bytes  bool      `json:"bytes"`
	Resets time.Time `json:"resets"`
}

type usageEntry struct {
	Tally string    `json:"tally"`
	Name  string    `json:"name"`
	Count int64     `json:"count"`
	AsOf  time.Time `json:"as_of"`
}

func (ch checker) writeJSON(ctx context.Context, cfg *config.Config) (failures error) {
	var report struct {
		OK      bool           `json:"ok"`
		Sources []sourceReport `json:"sources"`
	}
	for _, s := range cfg.Sources {
		c := ch.examine(ctx, cfg, s)
		report.Sources, failures = append(report.Sources, c.report()), errors.Join(failures, c.failures())
	}
	report.OK = failures == nil
	return errors.Join(writeJSON(ch.out, report), failures)
}

func (c checkup) report() sourceReport {
	r := sourceReport{
		Source: c.source.Name, Type: c.source.Type, Host: c.host, OK: c.failures() == nil, NoQuota: c.noUsage,
		Findings: []findingReport{}, Quota: []quotaEntry{}, Usage: []usageEntry{},
	}
	for _, f := range c.findings {
		if f.Err != nil {
			f.Detail = f.Err.Error()
		}
		r.Findings = append(r.Findings, findingReport{Subject: f.Subject, OK: f.Err == nil, Warning: f.Warning, Detail: f.Detail})
	}
	if c.usage == nil {
		return r
	}
	for _, g := range c.usage.Gauges {
		if g.Daily {
			r.Quota = append(r.Quota, quotaEntry{Name: g.Name, Used: g.Used, Limit: g.Limit, Bytes: g.Bytes, Resets: c.usage.Resets.UTC()})
		}
	}
	for _, tally := range c.usage.Tallies {
		for _, count := range tally.Counts {
			r.Usage = append(r.Usage, usageEntry{Tally: tally.Name, Name: count.Name, Count: count.Count, AsOf: tally.AsOf.UTC()})
		}
	}
	return r
}
