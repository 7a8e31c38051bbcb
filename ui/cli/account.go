package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/sources/config"
)

const sameAccountFlag = "same-account"

func (p *program) offerSameAccount(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&p.sameAccount, sameAccountFlag, nil,
		"take this `source` for the account that filled the file, however it differs; repeat it for more, or leave out the name of the only one")
}

// fillBareFlag gives --same-account an empty value if no name follows it. An optional value in pflag would need an equals sign.
func fillBareFlag(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--"+sameAccountFlag && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-")) {
			args[i] += "="
		}
	}
	return args
}

// vouchedFor returns the sources that --same-account names.
func (p *program) vouchedFor(cfg *config.Config) ([]string, error) {
	var known []string
	for _, s := range cfg.Sources {
		known = append(known, s.Name)
	}
	names := slices.Clone(p.sameAccount)
	for i, name := range names {
		switch {
		case name == "" && len(known) == 1:
			names[i] = known[0]
		case name == "":
			return nil, usagef("--%s needs the name of a source, as there are several: %s", sameAccountFlag, strings.Join(known, ", "))
		case !slices.Contains(known, name):
			return nil, usagef("--%s: %.60q is not a source; %s", sameAccountFlag, name, parse.Suggest(name, known))
		}
	}
	return names, nil
}
