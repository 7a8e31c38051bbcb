package cli

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/storage"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/report"
)

// settingsMemory lets a report be made from the file alone.
const settingsMemory = "_settings"

// notedSettings are those of a source's latest run.
type notedSettings struct {
	Version  string           `json:"version"`
	Type     string           `json:"type"`
	Settings []config.Setting `json:"settings"`
	// Config is the configMark of the config that it ran with.
	Config string `json:"config,omitempty"`
}

type reportOptions struct {
	output string
}

func newReportCommand(p *program) *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write a Markdown page on API usage and rate limits, for an admin or a bug",
		Long: `Write one Markdown page to send to an admin or attach to a bug: who used how many
calls on which day, our rejected calls with their request ids, versions and settings.

It names API users, and holds no credential, host, filter, message or value from a row.
It needs no network and no credentials, and works during a sync.`,
		Args: noArguments,
		RunE: func(_ *cobra.Command, _ []string) error {
			return runReport(p, o)
		},
	}
	cmd.Flags().StringVar(&o.output, "output", "", "write to this `file`, which appears only when it is complete")
	return cmd
}

func runReport(p *program, o reportOptions) error {
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	configPath, _ := config.Find(p.configFlag) // With --db there may be none.
	if !isStdout(o.output) {
		return saveReport(p, path, configPath, o.output)
	}
	page, err := reportPage(p, path, configPath)
	if err == nil {
		_, err = io.WriteString(p.Out, page)
	}
	return err
}

func saveReport(p *program, database, configPath, output string) error {
	page, err := reportPage(p, database, configPath)
	if err != nil {
		return err
	}
	err = export.TextToFile(output, p.inputs(database), page)
	if errors.Is(err, query.ErrInput) {
		return usageError{err}
	}
	return err
}

func reportPage(p *program, database, configPath string) (string, error) {
	evidence, err := storage.ReadEvidence(database)
	if err != nil {
		return "", fileError(err)
	}
	// A file whose bookmarks cannot be read is all the more worth reporting.
	snapshot, err := sync.Stored(evidence.Saved, p.Clock.Now())
	if err != nil {
		p.log.Warn("the report lists no streams", "error", err)
	}
	configured := map[string]config.Source{}
	if cfg, err := config.Describe(configPath, connectors); err == nil && sameFile(cfg.Database, database) {
		for _, s := range cfg.Sources {
			configured[s.Name] = s
		}
	}
	names := slices.Concat(slices.Collect(maps.Keys(configured)), slices.Collect(maps.Keys(evidence.Usage)))
	for _, b := range evidence.Bookmarks {
		names = append(names, b.Source)
	}
	for _, h := range evidence.Hours {
		names = append(names, h.Source)
	}
	slices.Sort(names)
	r := report.Report{Evidence: evidence, Now: p.Clock.Now(), Version: p.Version, Streams: snapshot.Streams}
	for _, name := range slices.Compact(names) {
		r.Sources = append(r.Sources, reportedSource(name, configured[name], sources.Recall(sources.NewScratch(evidence.Memory[name]), settingsMemory, notedSettings{})))
	}
	return r.Markdown(), nil
}

// reportedSource takes the settings from the config if that has the source, since they may be newer than the file's.
func reportedSource(name string, configured config.Source, noted notedSettings) report.Source {
	s := report.Source{Name: name, SettingsFrom: "As its latest run had them."}
	s.PrivatePaths = configured.Type == rest.Connector.Type || noted.Type == rest.Connector.Type
	switch {
	case configured.Type != "":
		noted.Type, noted.Settings, s.SettingsFrom = configured.Type, configured.Shown, "As the config has them now."
	case noted.Type == "":
		noted.Type, s.SettingsFrom = name, "Not known: the file is from an earlier version, and no config names it."
	}
	if noted.Version != "" {
		s.SettingsFrom += " The source was last run by tapdeck " + export.MarkdownText(noted.Version) + "."
	}
	for _, c := range connectors {
		if c.Type == noted.Type {
			s.Codes = c.Codes
		}
	}
	for _, setting := range noted.Settings {
		if setting.Default {
			setting.Value += " (default)"
		}
		s.Settings = append(s.Settings, []string{setting.Key, setting.Value})
	}
	return s
}
