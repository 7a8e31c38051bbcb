package cli

import (
	"github.com/spf13/cobra"

	"tapdeck/sources"
	"tapdeck/sources/config"
)

// loadConfig finds and reads the config, with --db in place of its database.
func (p *program) loadConfig() (*config.Config, error) {
	path, err := config.Find(p.configFlag)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(path, connectors)
	if err == nil && p.dbFlag != "" {
		cfg.Database = p.dbFlag
	}
	return cfg, err
}

func (p *program) completeStreams(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, err := p.loadConfig(); err == nil {
		for _, s := range cfg.Sources {
			for _, stream := range s.Open(sources.Env{}).Streams {
				names = append(names, s.Name+"_"+stream.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// sourceNames are the usual ones and the config's, if there is one that can be read: an import needs none.
func (p *program) sourceNames() (names []string) {
	for _, connector := range connectors {
		names = append(names, connector.Type)
	}
	if path, err := config.Find(p.configFlag); err == nil {
		if cfg, err := config.Load(path, connectors); err == nil {
			for _, source := range cfg.Sources {
				names = append(names, source.Name)
			}
		}
	}
	return names
}
