package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/sources/config"
)

const sameAccountFlag = "same-account"

// sameAccount is the flag by which a user confirms that a source still is the account that filled the file.
type sameAccount struct{ names []string }

func (a *sameAccount) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.names, sameAccountFlag, nil,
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

// sourcesIn returns the sources that the flag names.
func (a *sameAccount) sourcesIn(cfg *config.Config) ([]string, error) {
	var known []string
	for _, s := range cfg.Sources {
		known = append(known, s.Name)
	}
	names := slices.Clone(a.names)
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
